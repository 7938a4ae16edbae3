"""The keywords of each function, for type checkers. They are the command's options, with `_` for `-`.

A size is bytes, or text such as "4KiB". None leaves an option unset. scripts/python-hints writes this file.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Literal, TypedDict


class Options(TypedDict, total=False):
    kernel: str | Iterable[str] | None
    target: str | Iterable[str] | None
    config: str | os.PathLike[str] | None
    verbose: bool | None
    source_root: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None
    trace: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None
    build: str | os.PathLike[str] | None
    compiler: str | os.PathLike[str] | None
    compiler_arg: str | Iterable[str] | None
    toolchain: str | os.PathLike[str] | None
    llc: str | os.PathLike[str] | None
    llvm: int | str | None
    cpu: str | None
    cov: int | str | None
    opt_level: int | str | None
    wave_size: int | str | None
    assume_external_call_stack_size: int | str | None
    assume_dynamic_stack_object_size: int | str | None
    spill_cfi_saved_regs: bool | None
    measure: bool | Literal["risky"] | None
    link: bool | None
    runtime: str | None
    device: str | None
    stack_limit: int | str | None
    block_size: int | str | tuple[int, ...] | None
    dynamic_lds: int | str | None
    arguments: Iterable[str] | None


class ReportOptions(Options, total=False):
    all: bool | None
    functions: bool | None
    sort: str | None


class WhyOptions(Options, total=False):
    all: bool | None
    pressure: bool | None


class LintOptions(Options, total=False):
    deny_warnings: bool | None
    allow: str | Iterable[str] | None
    warn: str | Iterable[str] | None
    deny: str | Iterable[str] | None
    notes: bool | None
    all: bool | None


class AdviseOptions(Options, total=False):
    time_limit: float | None


class CompareOptions(Options, total=False):
    tolerance: int | str | None
    all: bool | None


class DiffOptions(Options, total=False):
    all: bool | None


class BaselineOptions(Options, total=False):
    output: str | os.PathLike[str] | None
    also: str | Iterable[str] | None


class GateOptions(Options, total=False):
    update: bool | None
    ratchet: bool | None
    deny_new_scratch: bool | None
    tolerance: int | str | Mapping[str, int | str] | Iterable[str] | None
    also: str | Iterable[str] | None
    ignore: str | Iterable[str] | None
    all: bool | None
