"""Drops an autotuner's configurations that do not fit or that spill much, before any is timed."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from typing import Any, Callable, TypeVar, overload

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.errors import OutOfResources

from .._variants import trial
from ..explanations import Explanation
from ..results import Error
from ._assessing import FIGURE_TITLES, Assessment, assess, table

K = TypeVar("K")

USUAL_ALLOWANCE = 16
USUAL_WEIGHT_OUTSIDE_LOOPS = 0.25


@dataclass(frozen=True)
class Candidate:
    """One configuration, and what became of it."""

    config: Any
    kept: bool
    reason: str
    """Why it was dropped, or kept in spite of something. Empty if it simply passed."""
    spill_cost: float | None = None
    """Its spill instructions, with those outside loops weighted. None if it cannot launch or was not checked."""
    _assessment: Assessment | None = None

    @property
    def kernel(self) -> Explanation | None:
        """Its figures, if it was compiled and read."""
        return self._assessment.figures if self._assessment else None


@dataclass(frozen=True, repr=False)
class Pruning:
    """What one tuning kept and dropped. It prints as a table."""

    name: str
    candidates: list[Candidate]

    @property
    def kept(self) -> list[Any]:
        """The configurations that go on to be timed."""
        return [candidate.config for candidate in self.candidates if candidate.kept]

    @property
    def dropped(self) -> list[Candidate]:
        """The others, each with its reason."""
        return [candidate for candidate in self.candidates if not candidate.kept]

    def records(self) -> list[dict[str, Any]]:
        """A flat row for each configuration: `pandas.DataFrame(pruning.records())`."""
        keys = ("launch_lds_bytes", "scratch_bytes", "vgpr_spills", "vgprs", "occupancy")
        return [
            {
                **each.config.all_kwargs(),
                **{key: each.kernel[key] if each.kernel else None for key in keys},
                **{"spill_cost": each.spill_cost, "kept": each.kept, "reason": each.reason},
            }
            for each in self.candidates
        ]

    def __repr__(self) -> str:
        rows = [["Configuration", *FIGURE_TITLES, "Verdict"]]
        settings = [each.config.all_kwargs() for each in self.candidates]
        varied = {key for one in settings for key in one if any(other.get(key) != one[key] for other in settings)}
        for each, setting in zip(self.candidates, settings):
            label = " ".join(f"{key}={value}" for key, value in setting.items() if key in varied or not varied)
            cells = each._assessment.cells() if each._assessment else ["-"] * len(FIGURE_TITLES)
            verdict = "kept" if each.kept else "dropped"
            rows.append([label, *cells, f"{verdict}: {each.reason}" if each.reason else verdict])
        heading = f"{self.name}: kept {len(self.kept)} of {len(self.candidates)} configurations"
        return "\n".join([heading, *table(rows)])


@overload
def prune(kernel: K, *, allowance: float = ..., outside_loops: float = ..., quiet: bool = ...) -> K: ...
@overload
def prune(*, allowance: float = ..., outside_loops: float = ..., quiet: bool = ...) -> Callable[[K], K]: ...
def prune(
    kernel: Any = None,
    *,
    allowance: float = USUAL_ALLOWANCE,
    outside_loops: float = USUAL_WEIGHT_OUTSIDE_LOOPS,
    quiet: bool = False,
) -> Any:
    """Makes an autotuned kernel time only the configurations that can launch and do not spill much.

    Write `@scratchlint.triton.prune` above `@triton.autotune`, or call it on the kernel.

    `allowance` is how many instructions may store or reload a spilled register. One outside all loops counts for
    `outside_loops` of one. If every configuration that can launch is over the allowance, the least bad are kept.

    Under `torch.compile`, Inductor does the tuning, and nothing is dropped here.

    When any is dropped, a table goes to standard error unless `quiet`. The latest is the autotuner's `pruning`.
    """
    if allowance < 0 or not 0 <= outside_loops <= 1:
        raise ValueError("allowance cannot be negative, and outside_loops must be from 0 to 1")
    if kernel is None:
        return lambda kernel: prune(kernel, allowance=allowance, outside_loops=outside_loops, quiet=quiet)
    tuner = kernel
    while not isinstance(tuner, Autotuner):
        if not hasattr(tuner, "fn"):
            raise TypeError("prune takes an autotuned kernel: put it above @triton.autotune")
        tuner = tuner.fn
    earlier = tuner.early_config_prune
    if isinstance(earlier, _Pruner):
        earlier = earlier.earlier
    tuner.early_config_prune = _Pruner(tuner, earlier, allowance, outside_loops, quiet)
    tuner.pruning = None
    return kernel


@dataclass
class _Pruner:
    """An autotuner's `early_config_prune`."""

    tuner: Any
    earlier: Any
    """The user's own, which goes first."""
    allowance: float
    outside_loops: float
    quiet: bool

    def __call__(self, configs: list[Any], named_args: dict[str, Any], /, **kwargs: Any) -> list[Any]:
        if self.earlier:
            configs = self.earlier(configs, named_args, **kwargs)
        if _is_traced_by_pytorch():
            return configs
        candidates = _never_none([self._judge(config, named_args, kwargs) for config in configs])
        pruning = self.tuner.pruning = Pruning(self.tuner.base_fn.__name__, candidates)
        if not self.quiet and any(candidate.reason for candidate in candidates):
            print(pruning, file=sys.stderr)
        # If none can launch, Triton raises its own error, which callers may expect.
        return pruning.kept or configs

    def _judge(self, config: Any, named_args: dict[str, Any], kwargs: dict[str, Any]) -> Candidate:
        try:
            compiled = self._compile(config, named_args, kwargs)
        except (OutOfResources, CompileTimeAssertionFailure) as error:
            last_line = str(error).strip().rpartition("\n")[2].strip(" ^")
            return Candidate(config, False, f"it does not compile: {last_line or type(error).__name__}")
        # The same code may run on another maker's GPU, or in Triton's interpreter.
        if compiled is None or compiled.metadata.target.backend != "hip":
            return Candidate(config, True, "")
        try:
            found = assess(compiled)
        except Error as error:
            return Candidate(config, True, f"it could not be checked: {error}")
        if found.obstacles:
            return Candidate(config, False, found.obstacles[0], None, found)
        cost = found.spills_in_loops + found.spills_elsewhere * self.outside_loops
        if cost <= self.allowance:
            return Candidate(config, True, "", cost, found)
        counts = f"{found.spills_in_loops} spill instructions in loops and {found.spills_elsewhere} outside"
        return Candidate(config, False, f"{counts} cost {cost:g}, over {self.allowance:g}", cost, found)

    def _compile(self, config: Any, named_args: dict[str, Any], kwargs: dict[str, Any]) -> Any:
        """Compiles as the autotuner would, so that it finds the kernel in Triton's cache."""
        settings = {**kwargs, **config.all_kwargs()}
        is_launch = not settings.pop("warmup", True)
        # Such a hook can set the shapes of tensor descriptors. `warmup` does not call it.
        if config.pre_hook and is_launch:
            config.pre_hook({**named_args, **settings})
        with trial():
            return self.tuner.fn.warmup(*named_args.values(), **{"grid": (1,), **settings})


def _is_traced_by_pytorch() -> bool:
    """`torch.compile` traces a pruner with tensors that hold nothing, and cannot follow it into a compiler."""
    return "torch" in sys.modules and sys.modules["torch"].compiler.is_compiling()


def _never_none(candidates: list[Candidate]) -> list[Candidate]:
    """If all were dropped, keeps those that can launch and spill least."""
    costs = [each.spill_cost for each in candidates if each.spill_cost is not None]
    if not costs or any(each.kept for each in candidates):
        return candidates
    return [
        replace(each, kept=True, reason=f"{each.reason}, but none costs less")
        if each.spill_cost == min(costs)
        else each
        for each in candidates
    ]
