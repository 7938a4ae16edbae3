"""What the commands return and raise."""

# These annotations are evaluated, so they must be valid in Python 3.9.
from typing import Any, ClassVar, Optional

from ._record import Record
from .entries import Change, ChangedKernel, Finding, Function, Input, Kernel, KernelAdvice, Pair, Problem, Rename
from .explanations import Explanation


class Result(Record):
    """The document of `--format json`, with its keys as attributes. It prints as the command's table.

    `ok` is true where the command would exit 0, and so is the result itself.
    """

    _ROWS: ClassVar[str] = "kernels"
    format_version: int
    errors: list[Problem]

    def __init__(self, document: dict[str, Any], ok: bool, table: str) -> None:
        super().__init__(document)
        self.ok = ok
        self._table = table

    def records(self) -> list[dict[str, Any]]:
        """A flat row for each kernel, finding, option or change: `pandas.DataFrame(result.records())`."""
        return [_flat(row) for row in self[self._ROWS]]

    def __bool__(self) -> bool:
        # Otherwise `assert scratchlint.lint(...)` could never fail.
        return self.ok

    def __repr__(self) -> str:
        return self._table.rstrip("\n")


def _flat(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"needed": {"bytes": 8}}` becomes `{"needed_bytes": 8}`."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat.update(_flat(value, f"{prefix}{key}_") if isinstance(value, dict) else {prefix + key: value})
    return flat


class _OfInputs(Result):
    inputs: list[Input]
    config: Optional[str]
    notes: list[str]
    note_kinds: list[str]


class Report(_OfInputs):
    """The result of `report`. `functions` is None unless it was asked for."""

    kernels: list[Kernel]
    functions: Optional[list[Function]]
    runtime: str


class Why(_OfInputs):
    """The result of `why`."""

    kernels: list[Explanation]


class Lints(_OfInputs):
    """The result of `lint`."""

    _ROWS = "findings"
    findings: list[Finding]
    kernels_checked: int


class Advice(_OfInputs):
    """The result of `advise`."""

    kernels: list[KernelAdvice]
    kernels_checked: int

    def records(self) -> list[dict[str, Any]]:
        """A row for each kernel as it is, and one for each of its options."""
        rows = []
        for kernel in self["kernels"]:
            rows.append({"how": "as it is", **_flat(kernel["before"])})
            rows += [{"how": option["how"], **_flat(option["after"])} for option in kernel["options"]]
        return rows


class Comparison(_OfInputs):
    """The result of `compare`."""

    kernels: list[Pair]


class Baseline(Result):
    """The result of `baseline`. `text` is the content of a baseline file."""

    text: Optional[str]
    written: Optional[str]
    kernel_count: int
    targets: list[str]

    def records(self) -> list[dict[str, Any]]:
        """One row, which sums the baseline up."""
        return [{key: self[key] for key in ("written", "kernel_count", "targets")}]


class Diff(_OfInputs):
    """The result of `diff`."""

    _ROWS = "kernels"
    kernels: list[ChangedKernel]
    compared: int
    renamed: int


class Gate(_OfInputs):
    """The result of `gate`."""

    _ROWS = "changes"
    passed: bool
    compared: int
    gated: list[str]
    changes: list[Change]
    renames: list[Rename]
    updated: Optional[str]


class Error(Exception):
    """The job could not be done in full, where the command would exit 2.

    `errors` names each file and cause. `result` has what could be read, or is None if the command could not begin.
    """

    __module__ = "scratchlint"

    def __init__(self, errors: list[Problem], result: Optional[Result] = None) -> None:
        super().__init__(errors, result)
        self.errors = errors
        self.result = result

    @classmethod
    def of(cls, source: str, message: str, kind: str = "input") -> "Error":
        """An error with one cause."""
        return cls([Problem({"source": source, "message": message, "kind": kind})])

    def __str__(self) -> str:
        return "\n".join(": ".join(filter(None, (problem.source, problem.message))) for problem in self.errors)
