"""Each function gives what its command gives, for every kind of input."""

import pickle
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest
import scratchlint
from conftest import DEMO, PROGRAM, ROOT, program, tool
from scratchlint import options
from scratchlint._record import Record

OVERFLOW = ROOT / "rules/lints/stack-overflow/bad.ll"
SPILLING = ROOT / "rules/lints/likely-spill/bad.ll"


def test_sizes_are_llcs(demo_object):
    assembly = subprocess.check_output([tool("llc-22"), DEMO, "-o", "-"], text=True)
    sizes = re.findall(r"\.amdhsa_kernel (\S+).*?\.amdhsa_private_segment_fixed_size (\d+)", assembly, re.DOTALL)
    measured = scratchlint.report(DEMO, measure=True).kernels
    assert {kernel.name: kernel.scratch_bytes for kernel in measured} == {name: int(size) for name, size in sizes}
    assert len(measured) == 4


CALLS = [
    ("report", DEMO, {"functions": True, "sort": "name", "llvm": 19}, "--functions --sort name --llvm 19"),
    ("report", DEMO, {"device": "MI210", "block_size": (16, 4)}, "--device MI210 --block-size 16x4"),
    (
        "report",
        DEMO,
        {"kernel": ["saxpy", "hist*"], "measure": "risky"},
        "--kernel saxpy --kernel hist* --measure=risky",
    ),
    ("why", DEMO, {"pressure": True, "measure": True, "cpu": None}, "--pressure --measure"),
    ("why", SPILLING, {}, ""),
    ("lint", OVERFLOW, {}, ""),
    ("lint", OVERFLOW, {"stack_limit": "64KiB"}, "--stack-limit 64KiB"),
    ("lint", DEMO, {"deny": "recursion", "allow": ["array-in-scratch"]}, "-D recursion -A array-in-scratch"),
    ("lint", DEMO, {"deny_warnings": True}, "--deny-warnings"),
    ("advise", SPILLING, {"time_limit": 100}, "--time-limit 100"),
    ("compare", DEMO, {}, ""),
    ("compare", DEMO, {"tolerance": 0}, "--tolerance 0"),
]


@pytest.mark.parametrize(("command", "path", "keywords", "words"), CALLS)
def test_a_function_is_its_command(command, path, keywords, words):
    result = getattr(scratchlint, command)(path, **keywords)
    status, document = program(command, path, *words.split())
    assert (result.ok, bool(result), result.to_dict()) == (status == 0, status == 0, document)
    assert_typed(result)
    assert result.records() or not document.get("kernels", document.get("findings"))


def assert_typed(record):
    """Every key is an annotated attribute, whose value is of that type."""
    hints = typing.get_type_hints(type(record))
    for key in record:
        name = key if key in hints else f"{key}_"
        assert fits(getattr(record, name), hints[name]), f"{type(record).__name__}.{key} is {record[key]!r}"
    for name in hints.keys() - record.keys() - {"from_", "_HEADLINE", "_ROWS"}:
        assert fits(None, hints[name]), f"{type(record).__name__}.{name} is missing"


def fits(value, hint):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        return any(fits(value, choice) for choice in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin is list:
        return isinstance(value, list) and all(fits(each, arguments[0]) for each in value)
    if isinstance(value, Record):
        assert_typed(value)
    return hint is typing.Any or isinstance(value, origin or hint)


def test_the_type_hints_are_those_of_the_programs_options():
    expected = subprocess.check_output([sys.executable, ROOT / "scripts/python-hints", PROGRAM], text=True)
    assert Path(options.__file__).read_text() == expected, "write it again with scripts/python-hints"


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"notes": True}, "--notes"),
        ({"all": True}, "--all"),
        ({"deny": "recursion", "allow": "recursion"}, "--deny recursion --allow recursion"),
        ({"allow": "recursion", "deny": "recursion"}, "--allow recursion --deny recursion"),
    ],
)
def test_a_result_prints_as_the_command_does(keywords, flags):
    printed = subprocess.run([PROGRAM, "lint", DEMO, *flags.split()], text=True, capture_output=True, check=False)
    lints = scratchlint.lint(DEMO, **keywords)
    assert (f"{lints}\n", lints.ok) == (printed.stdout, printed.returncode == 0)


def test_every_shared_keyword_reaches_the_library():
    # These take any text, or none.
    unchecked = {"verbose", "source_root", "compiler", "compiler_arg", "arguments"}
    for name in options.Options.__annotations__.keys() - unchecked:
        with pytest.raises(scratchlint.Error) as raised:
            scratchlint.report(DEMO, **{name: "[ nonsense"})
        assert "nonsense" in str(raised.value), name


def test_bytes_paths_and_lists_give_the_same(demo_object):
    def sizes(source):
        return [kernel.scratch_bytes for kernel in scratchlint.report(source).kernels]

    code, expected = demo_object.read_bytes(), sizes(demo_object)
    assert 1040 in expected
    assert sizes(code) == sizes(bytearray(code)) == sizes(memoryview(code)) == sizes(str(demo_object)) == expected
    assert sizes([demo_object, code]) == sizes(each for each in (code, code)) == expected * 2


def test_a_path_need_not_be_utf8():
    path = Path("caf\udce9.ll")
    path.write_bytes(DEMO.read_bytes())
    assert len(scratchlint.report(path).kernels) == 4


def test_why_names_the_array_in_compiled_code(demo_object):
    why = scratchlint.why(demo_object, kernel="histogram", pressure=True)
    assert_typed(why)
    array = why.kernels[0].deepest_path[0].objects[0]
    assert array.bytes == 1024
    assert f" {array.name}[" in DEMO.with_suffix(".hip").read_text().splitlines()[array.location.line - 1]
    assert scratchlint.compare(DEMO, demo_object).ok


def test_diff_has_the_old_side_first():
    grown = DEMO.read_text().replace("[256 x i32]", "[512 x i32]").encode()
    result = scratchlint.diff(DEMO, grown)
    assert_typed(result)
    assert [(row.trend, row.new["scratch_bytes"] - row.old["scratch_bytes"]) for row in result.kernels] == [
        ("worse", 1024)
    ]


def test_the_gate_takes_a_file_a_baseline_or_a_build():
    grown = DEMO.read_text().replace("[256 x i32]", "[512 x i32]").encode()
    recorded = scratchlint.baseline(DEMO, output="demo.baseline", also="lds")
    assert_typed(recorded)
    assert recorded.text == Path("demo.baseline").read_text()
    for old in ("demo.baseline", recorded, DEMO):
        assert scratchlint.gate(DEMO, against=old).ok
        gate = scratchlint.gate(grown, against=old)
        assert_typed(gate)
        assert not gate.ok
        assert [(change.kind, change.new - change.old) for change in gate.changes] == [("regression", 1024)]
    assert scratchlint.gate(grown, recorded, tolerance={"scratch": "2KiB"}).ok


def test_the_nearest_settings_are_read():
    Path("scratchlint.toml").write_text("[launch]\nstack-limit = 65536\n")
    assert scratchlint.lint(OVERFLOW).ok
    assert not scratchlint.lint(OVERFLOW, stack_limit=16).ok


def test_bad_input_raises_and_loses_nothing():
    Path("broken.ll").write_text("define nonsense")
    with pytest.raises(scratchlint.Error) as raised:
        scratchlint.report([DEMO, "broken.ll", "missing.so"])
    error = pickle.loads(pickle.dumps(raised.value))
    assert [problem.source for problem in error.errors] == ["broken.ll", "missing.so"]
    assert "missing.so: " in str(error)
    assert len(error.result.kernels) == 4
    assert not error.result.ok


@pytest.mark.parametrize("source", [[], b"", b"BC\xc0\xde" + bytes(64), DEMO.read_text(), "-"], ids=range(5))
def test_nothing_passes_for_an_input(source):
    with pytest.raises(scratchlint.Error):
        scratchlint.lint(source)


@pytest.mark.parametrize(
    ("source", "keywords", "words"),
    [
        (DEMO, {"devcie": "MI210"}, "Did you mean 'device'?"),
        (DEMO, {"pressure": True}, "'pressure'"),
        (DEMO, {"deny_warnings": "no"}, "True or False"),
        (DEMO, {"device": ["MI210", "MI250"]}, "one value"),
        (42, {}, "not int"),
    ],
)
def test_a_wrong_argument_is_a_type_error(source, keywords, words):
    with pytest.raises(TypeError, match=re.escape(words)):
        scratchlint.lint(source, **keywords)


def test_results_print_as_tables_and_flatten_to_rows():
    report = pickle.loads(pickle.dumps(scratchlint.report(DEMO)))
    assert re.search(r"^histogram +~?1040", repr(report), re.MULTILINE)
    assert "\x1b" not in repr(report)
    assert repr(report.kernels[0]).startswith("Kernel(name=")
    assert all("needed_bytes" in row and "needed" not in row for row in report.records())
    with pytest.raises(AttributeError):
        _ = report.kernels[0].scratch


def test_importing_loads_neither_triton_nor_llvm():
    script = (
        "import sys, scratchlint; scratchlint.report(sys.argv[1]);"
        "print('triton' in sys.modules, 'LLVM' in open('/proc/self/maps').read())"
    )
    assert subprocess.check_output([sys.executable, "-c", script, DEMO], text=True) == "False False\n"


def test_arguments_reach_the_compiler():
    Path("k.cl").write_text("kernel void k(global int *p) { volatile int a[N]; a[p[0]] = 1; p[1] = a[p[2]]; }")
    arguments = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-DN=1000"]
    kernel = scratchlint.report("k.cl", compiler=tool("clang-22"), arguments=arguments).kernels[0]
    assert 4000 <= kernel.scratch_bytes < 4100
