"""The helpers, on real Triton with a stand-in for its driver. Expected values are read from what Triton wrote."""

import doctest
import itertools
import os
import re
import warnings

import pytest
import scratchlint
import triton
import triton.language as tl
from conftest import ROOT
from matmul import matmul
from scratchlint.triton import Tensor, without_gpu
from test_commands import assert_typed

LDS_BYTES = 65536
ARGUMENTS = (Tensor(), Tensor(), Tensor(tl.float32), 4096)


def fresh():
    """The example's kernel, with nothing compiled yet."""
    return triton.jit(matmul.fn)


def config(m, n, k, warps, stages=2, waves=0):
    return triton.Config({"M": m, "N": n, "K": k, "waves_per_eu": waves}, num_warps=warps, num_stages=stages)


HEALTHY = config(64, 64, 32, 4)
SPILLS = config(128, 128, 32, 4, waves=4)
SPILLS_MORE = config(128, 128, 32, 4, waves=8)
TOO_MUCH_LDS = config(128, 128, 128, 8, stages=3)
SIXTEEN = [
    config(tile, tile, depth, 8 if depth == 128 else 4, stages, waves)
    for tile, depth, stages, waves in itertools.product((64, 128), (32, 128), (2, 3), (0, 4))
]


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    os.environ["TRITON_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    # Triton 3.9 warns unless this is chosen.
    os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")


@pytest.fixture(autouse=True)
def driver():
    with without_gpu("MI300X") as gpu:
        yield gpu


def compiled(configuration, **changes):
    return fresh().warmup(*ARGUMENTS, grid=(1,), **{**configuration.all_kwargs(), **changes})


def launch(configuration):
    fresh()[(1,)](*ARGUMENTS, **configuration.all_kwargs())


def tuned(configurations, **options):
    return triton.autotune(configurations, key=["size"], **options)(fresh())


def scratch_bytes(kernel):
    return int(re.search(r"\.private_segment_fixed_size: +(\d+)", kernel.asm["amdgcn"])[1])


def spill_instructions(kernel):
    return len(re.findall(r"^\s+scratch_(?:load|store)", kernel.asm["amdgcn"], re.MULTILINE))


def fits(kernel):
    return kernel.metadata.shared <= LDS_BYTES


def test_a_kernel_is_checked_with_its_lds_and_block():
    kernel = compiled(TOO_MUCH_LDS)
    figures = scratchlint.report(kernel).kernels[0]
    assert figures.launch_lds_bytes == kernel.metadata.shared > LDS_BYTES
    assert figures.configuration.num_warps == 8
    lints = scratchlint.triton.check(kernel)
    assert not lints.ok
    assert lints.findings[0].rule == "lds-limit"
    assert scratchlint.triton.check(compiled(HEALTHY)).ok
    assert scratchlint.compare(compiled(HEALTHY)).ok
    assert not scratchlint.gate(compiled(SPILLS_MORE), against=compiled(SPILLS)).ok


@pytest.mark.parametrize(
    ("device", "processor", "lanes", "lds_bytes"),
    [("MI355X", "gfx950", 64, 160 << 10), ("gfx1100", "gfx1100", 32, 65536)],
)
def test_one_function_is_compiled_for_each_absent_gpu(driver, device, processor, lanes, lds_bytes):
    kernel = fresh()
    kernel.warmup(*ARGUMENTS, grid=(1,), **HEALTHY.all_kwargs())
    with without_gpu(device) as gpu:
        assembly = kernel.warmup(*ARGUMENTS, grid=(1,), **HEALTHY.all_kwargs()).asm["amdgcn"]
        assert gpu.utils.get_device_properties(0)["max_shared_mem"] == lds_bytes
    assert processor in assembly
    assert re.search(rf"\.wavefront_size: +{lanes}", assembly)
    assert triton.runtime.driver.active is driver
    with pytest.raises(scratchlint.Error, match="unknown device"):
        without_gpu("MI9000")


def test_both_caches_are_found_once(tmp_path, monkeypatch):
    own = tmp_path / ".triton/cache"
    inductors = tmp_path / "inductor/triton"
    own.mkdir(parents=True)
    (inductors / "0").mkdir(parents=True)
    monkeypatch.setenv("TRITON_HOME", str(tmp_path))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", "inductor")
    monkeypatch.setenv("TRITON_CACHE_DIR", str(inductors / "0"))
    assert scratchlint.triton.caches() == [inductors]
    monkeypatch.delenv("TRITON_CACHE_DIR")
    assert scratchlint.triton.caches() == [own, inductors]


def test_a_function_that_is_not_compiled_is_told_so():
    with pytest.raises(TypeError, match="warmup"):
        scratchlint.lint(fresh())
    with pytest.raises(TypeError, match="above @triton.autotune"):
        scratchlint.triton.prune(fresh())


def test_no_allowance_keeps_exactly_what_fits_and_does_not_spill(driver, capsys):
    kernel = scratchlint.triton.prune(allowance=0)(tuned(SIXTEEN))
    kernel[(1,)](*ARGUMENTS)

    kernels = [compiled(each) for each in SIXTEEN]
    expected = [each for each, made in zip(SIXTEEN, kernels) if fits(made) and not spill_instructions(made)]
    assert any(not fits(made) for made in kernels)
    assert any(fits(made) and spill_instructions(made) for made in kernels)
    assert kernel.pruning.kept == list(kernel.configs_timings) == expected
    assert len(driver.launched) == len(expected) + 1
    table = capsys.readouterr().err
    assert f"kept {len(expected)} of 16" in table
    assert table.count("dropped: ") == 16 - len(expected)
    assert [row["kept"] for row in kernel.pruning.records()] == [each in expected for each in SIXTEEN]


def pruning_of(configurations, **options):
    kernel = scratchlint.triton.prune(tuned(configurations), quiet=True, **options)
    kernel.warmup(*ARGUMENTS, grid=(1,))
    return kernel.pruning


def test_the_allowance_counts_instructions_and_those_outside_loops_for_less():
    count = spill_instructions(compiled(SPILLS))
    assert pruning_of([HEALTHY, SPILLS], allowance=count, outside_loops=1).kept == [HEALTHY, SPILLS]
    assert pruning_of([HEALTHY, SPILLS], allowance=count - 1, outside_loops=1).kept == [HEALTHY]
    assert pruning_of([HEALTHY, SPILLS], allowance=count - 0.5).kept == [HEALTHY, SPILLS]


def test_the_least_bad_is_kept_while_any_can_launch():
    assert 0 < spill_instructions(compiled(SPILLS)) < spill_instructions(compiled(SPILLS_MORE))
    pruning = pruning_of([TOO_MUCH_LDS, config(8, 64, 32, 4), SPILLS_MORE, SPILLS], allowance=0)
    assert pruning.kept == [SPILLS]
    assert "tiles are too small" in pruning.dropped[1].reason


def test_triton_raises_its_own_error_when_none_can_launch():
    kernel = scratchlint.triton.prune(tuned([TOO_MUCH_LDS, config(128, 128, 128, 8, 3, 4)]), quiet=True)
    with pytest.raises(triton.OutOfResources, match="shared memory"):
        kernel[(1,)](*ARGUMENTS)


def test_the_users_own_pruning_goes_first():
    kernel = tuned([HEALTHY, SPILLS, TOO_MUCH_LDS], prune_configs_by={"early_config_prune": lambda c, a, **k: c[1:]})
    scratchlint.triton.prune(kernel, quiet=True)[(1,)](*ARGUMENTS[:3], size=4096)
    assert kernel.best_config == SPILLS


def test_a_watch_warns_once_and_only_while_it_lasts(driver):
    heard = []
    triton.knobs.compilation.listener = listener = lambda **event: heard.append(event)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with scratchlint.triton.watch():
            launch(HEALTHY)
            launch(SPILLS)
        launch(SPILLS_MORE)
    assert triton.knobs.compilation.listener is listener
    triton.knobs.compilation.listener = None
    assert [each.category for each in caught] == [scratchlint.triton.KernelWarning]
    assert "register-spill" in str(caught[0].message)
    assert len(driver.launched) == len(heard) == 3


def test_a_refused_kernel_never_launches(driver):
    earlier = fresh()
    earlier.warmup(*ARGUMENTS, grid=(1,), **SPILLS.all_kwargs())
    with scratchlint.triton.watch("raise", deny="register-spill"):
        for kernel in (fresh(), earlier) * 2:
            with pytest.raises(scratchlint.triton.KernelRefused, match="register-spill"):
                kernel[(1,)](*ARGUMENTS, **SPILLS.all_kwargs())
        assert driver.launched == []
        kernel = tuned([SPILLS, HEALTHY])
        kernel[(1,)](*ARGUMENTS)
    assert kernel.best_config == HEALTHY


@pytest.mark.parametrize("configuration", [SPILLS, TOO_MUCH_LDS], ids=["spills", "lds"])
def test_advice_gives_what_it_promises(configuration):
    advice = scratchlint.advise(compiled(configuration))
    assert_typed(advice)
    options = advice.kernels[0].options
    assert options[0].how.replace("`", "") in repr(advice)
    for option in options:
        again = compiled(configuration, **{change.kind: change.value for change in option.changes})
        assert (scratch_bytes(again), fits(again)) == (option.after.scratch_bytes, True)
    assert options[0].after.scratch_bytes == 0


def test_advice_out_of_time_says_so():
    advice = scratchlint.triton.advise(compiled(SPILLS), time_limit=0).kernels[0]
    assert (advice.compiles, len(advice.notes)) == (0, 1)


@pytest.mark.parametrize("page", ["docs/guides/triton.md", "docs/python.md"])
def test_the_manual_shows_real_output(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples)
    assert tried > 3
    assert not failed
