"""The commands, as functions."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ._calls import run
from ._inputs import Source, is_triton_kernel, listed, side
from ._variants import advise_on_triton
from .options import (
    AdviseOptions,
    BaselineOptions,
    CompareOptions,
    DiffOptions,
    GateOptions,
    LintOptions,
    ReportOptions,
    WhyOptions,
)
from .results import Advice, Baseline, Comparison, Diff, Gate, Lints, Report, Why

if TYPE_CHECKING:
    from typing_extensions import Unpack


def report(source: Source = (), **options: Unpack[ReportOptions]) -> Report:
    """Each kernel's figures: predicted for IR, actual for compiled code.

    `source` is a path, bytes, a compiled Triton kernel, or a list of those. With `build`, it names source files,
    and may be left out. Raises `Error` if anything could not be read.
    """
    return run("report", Report, options, side(source))


def why(source: Source = (), **options: Unpack[WhyOptions]) -> Why:
    """The causes of each kernel's scratch, dynamic stack and LDS. `pressure=True` adds live registers by line."""
    return run("why", Why, options, side(source))


def lint(source: Source = (), **options: Unpack[LintOptions]) -> Lints:
    """Findings, each with a remedy. `ok` is false if one is an error, or with `deny_warnings=True` a warning."""
    return run("lint", Lints, options, side(source))


def advise(source: Source = (), **options: Unpack[AdviseOptions]) -> Advice:
    """Tries changes on a real back end, and lists those that help. It takes IR, or sources with `build`.

    For a compiled Triton kernel, Triton itself compiles the variants.
    """
    items = listed(source)
    if items and all(map(is_triton_kernel, items)):
        return advise_on_triton(items, options)
    return run("advise", Advice, options, side(items, "llir"))


def compare(ir: Source = (), compiled: Source | None = None, **options: Unpack[CompareOptions]) -> Comparison:
    """Predicted figures beside actual ones. `ok` is false if they disagree.

    With nothing `compiled`, the IR is compiled. A Triton kernel is held against its own code object.
    """
    items = listed(ir)
    if compiled is None and items and all(map(is_triton_kernel, items)):
        compiled = items
    return run("compare", Comparison, options, side(items, "llir"), side(() if compiled is None else compiled))


def diff(old: Source, new: Source, **options: Unpack[DiffOptions]) -> Diff:
    """Every kernel whose figures differ. Each side is a build, a baseline's file or what `baseline` returned."""
    return run("diff", Diff, options, side(new), side(old))


def baseline(source: Source = (), **options: Unpack[BaselineOptions]) -> Baseline:
    """Records today's figures for `gate`, in the result's `text` and in the file `output` if that is given."""
    result = run("baseline", Baseline, options, side(source))
    result.to_dict()["text"] = Path(result.written).read_text("utf-8") if result.written else f"{result}\n"
    return result


def gate(source: Source = (), against: Source = (), **options: Unpack[GateOptions]) -> Gate:
    """Whether any kernel got worse. `against` is a baseline's file, what `baseline` returned, or another build."""
    return run("gate", Gate, options, side(source), side(against))
