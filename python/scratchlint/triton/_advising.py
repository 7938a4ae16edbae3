"""Has Triton compile a kernel with other options, and lists those that help."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import triton

from .._calls import check_keywords
from .._commands import report, why
from .._inputs import TritonKernel, is_triton_kernel, listed
from ..entries import Kernel
from ..options import AdviseOptions, Options
from ..results import Advice
from ._assessing import FIGURE_TITLES, Assessment, assess, table
from ._watching import trial

if TYPE_CHECKING:
    from typing_extensions import Unpack

USUAL_TIME_LIMIT = 300
MOST_THREADS = 1024
MOST_COMPILES = 12
# A kernel that is this near to another wave is asked to fit it.
FEW_REGISTERS = 16


@dataclass(frozen=True)
class _Variant:
    changes: dict[str, int]
    found: Assessment

    @property
    def burden(self) -> tuple[bool, int, int]:
        """Lower is better in each part, and the first matters most."""
        figures = self.found.figures
        return bool(self.found.obstacles), figures.scratch_bytes, -(figures.occupancy or 0)

    @property
    def is_healthy(self) -> bool:
        return not self.found.obstacles and not self.found.figures.scratch_bytes

    @property
    def how(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.changes.items())

    def beats(self, other: _Variant) -> bool:
        """Of two that give the same, the one with fewer changes wins."""
        if self.burden == other.burden:
            return len(self.changes) < len(other.changes)
        return all(own <= theirs for own, theirs in zip(self.burden, other.burden))


def advise(kernel: TritonKernel | Iterable[TritonKernel], /, **options: Unpack[AdviseOptions]) -> Advice:
    """Compiles a kernel with other `num_warps`, `num_stages` and `waves_per_eu`, and lists those that help.

    Only options that no other beats are listed. They are resources that the compiler gave: nothing is timed.
    No compile is begun after `time_limit` seconds, 300 if unset.
    """
    check_keywords("advise", AdviseOptions, options)
    kernels = listed(kernel)
    if not all(map(is_triton_kernel, kernels)):
        raise TypeError("expected compiled Triton kernels, as `kernel.warmup(..., grid=...)` returns")
    limit = options.pop("time_limit", None)
    deadline = time.monotonic() + (USUAL_TIME_LIMIT if limit is None else limit)
    shared = cast(Options, options)

    document = {key: value for key, value in report(kernels, **shared).items() if key != "runtime"}
    searches = [_Search(each, shared, deadline) for each in kernels]
    for search in searches:
        search.run()
    document.update(kernels=[search.entry() for search in searches], kernels_checked=len(kernels))
    lines = [line for search in searches for line in search.lines()]
    lines.append("These are resources that the compiler gave. Nothing was timed on a GPU.")
    return Advice(document, True, "\n".join(lines))


class _Search:
    """Tries each change alone, then builds on the best until nothing more is gained."""

    def __init__(self, kernel: Any, options: Options, deadline: float) -> None:
        self.kernel = kernel
        self.options = options
        self.deadline = deadline
        self.settings: dict[str, Any] = kernel.metadata._asdict()
        self.before = _Variant({}, assess(kernel, options))
        self.variants: list[_Variant] = []
        self.tried: list[dict[str, int]] = []
        self.notes: list[str] = []

    def run(self) -> None:
        base = self.before
        while True:
            for change in self._ideas(base):
                changes = {**base.changes, **change}
                changes = {name: value for name, value in changes.items() if value != self.settings[name]}
                if time.monotonic() > self.deadline or len(self.tried) >= MOST_COMPILES:
                    self.notes.append("not every change was tried, as time or the number of compiles ran out")
                    return
                if changes and changes not in self.tried:
                    self._try(changes)
            best = min([base, *self.variants], key=lambda variant: (*variant.burden[:2], variant.found.lds_bytes))
            if best is base or best.is_healthy:
                return
            base = best

    def _ideas(self, base: _Variant) -> list[dict[str, int]]:
        now = {**self.settings, **base.changes}
        warps, stages, waves = now["num_warps"], now["num_stages"], now["waves_per_eu"]
        figures = base.found.figures
        if base.is_healthy:
            wanted = figures.next_occupancy
            is_near = wanted and all(
                need.resource == "vgprs" and (figures.vgprs or 0) - need.at_most <= FEW_REGISTERS
                for need in wanted.needs
            )
            return [{"waves_per_eu": wanted.waves}] if wanted and is_near else []
        # More warps share a tile among more lanes. Fewer give each lane more registers.
        counts = [count for count in (warps * 2, warps // 2) if 0 < count * now["warp_size"] <= MOST_THREADS]
        return [
            *({"waves_per_eu": fewer} for fewer in sorted({0, waves - 1}) if 0 <= fewer < waves),
            *({"num_stages": fewer} for fewer in sorted({1, stages - 1}, reverse=True) if 0 < fewer < stages),
            *({"num_warps": count} for count in counts),
        ]

    def _try(self, changes: dict[str, int]) -> None:
        self.tried.append(changes)
        source = getattr(self.kernel.src, "path", self.kernel.src)
        try:
            with trial():
                compiled = triton.compile(source, target=self.settings["target"], options={**self.settings, **changes})
        except Exception as error:  # Triton's passes raise several kinds.
            self.notes.append(f"{changes} does not compile: {str(error).strip() or type(error).__name__}")
            return
        self.variants.append(_Variant(changes, assess(compiled, self.options)))

    def _choices(self) -> list[_Variant]:
        helpful = [each for each in self.variants if not each.found.obstacles and each.burden < self.before.burden]
        unbeaten = [each for each in helpful if not any(other.beats(each) for other in helpful)]
        return sorted(unbeaten, key=lambda variant: (variant.burden, len(self._costs(variant))))

    def _costs(self, variant: _Variant) -> list[str]:
        before, after = self.before.found, variant.found
        costs = []
        if (after.figures.occupancy or 0) < (before.figures.occupancy or 0):
            costs.append(f"{after.figures.occupancy} waves in place of {before.figures.occupancy}")
        if after.lds_bytes > before.lds_bytes:
            costs.append(f"{after.lds_bytes - before.lds_bytes} bytes more LDS")
        if "num_stages" in variant.changes:
            costs.append("loads overlap less with arithmetic")
        return costs

    @cached_property
    def _peak(self) -> dict[str, Any]:
        lines = why(self.kernel, pressure=True, **self.options).kernels[0]["pressure"] or []
        placed = (line for line in lines if line["location"])
        return max(placed, key=lambda line: line["live_vgprs"], default={"location": None, "live_vgprs": None})

    def entry(self) -> dict[str, Any]:
        """An entry of `kernels` in the JSON of `advise`."""
        before, peak = self.before.found.figures, self._peak
        return {
            "name": before.name,
            "target": before.target,
            "language": "triton",
            "before": _as_in_report(self.before),
            "options": [self._option(choice) for choice in self._choices()],
            "peak_location": peak["location"],
            "peak_live_vgprs": peak["live_vgprs"],
            "compiles": len(self.tried),
            "notes": self.notes,
            "note_kinds": ["passed_over"] * len(self.notes),
        }

    def _option(self, variant: _Variant) -> dict[str, Any]:
        edits = [
            {"kind": name, "value": value, "how": f"{name}={value}", "location": None}
            for name, value in variant.changes.items()
        ]
        combined = {"kind": "combined", "value": None, "how": variant.how, "location": None}
        whole = edits[0] if len(edits) == 1 else combined
        return {**whole, "after": _as_in_report(variant), "costs": self._costs(variant), "changes": edits}

    def lines(self) -> list[str]:
        before, choices = self.before.found, self._choices()
        settings = ", ".join(f"{name}={value}" for name, value in (before.figures.configuration or {}).items())
        rows = [
            ["Change", *FIGURE_TITLES, ""],
            [f"as it is ({settings})", *before.cells(), "; ".join(before.obstacles)],
        ]
        rows += [[choice.how, *choice.found.cells(), "; ".join(self._costs(choice))] for choice in choices]
        remarks = [f"note: {note}" for note in self.notes]
        if not choices and not self.before.is_healthy:
            place = self._peak["location"]
            peak = f" Most registers are live at {place['file']}:{place['line']}." if place else ""
            remarks.append(f"None of the options that were tried helps, so the tiles must shrink.{peak}")
        elif not choices:
            remarks.append("Nothing to gain.")
        return [f"{before.figures.name}  {before.figures.target}", *table(rows), *remarks, ""]


def _as_in_report(variant: _Variant) -> dict[str, Any]:
    return {key: value for key, value in variant.found.figures.items() if key in Kernel.__annotations__}
