"""The keywords of each function. They are the command's options, with `_` for `-`. None leaves one unset."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Literal, TypedDict


class Options(TypedDict, total=False):
    """What all commands take. A size is bytes, or text such as "4KiB"."""

    kernel: str | Iterable[str] | None
    target: str | Iterable[str] | None
    config: str | os.PathLike[str] | None
    trace: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None
    build: str | os.PathLike[str] | None
    toolchain: str | os.PathLike[str] | None
    llc: str | os.PathLike[str] | None
    llvm: int | str | None
    cpu: str | None
    cov: int | str | None
    opt_level: int | str | None
    wave_size: int | None
    assume_external_call_stack_size: int | str | None
    assume_dynamic_stack_object_size: int | str | None
    spill_cfi_saved_regs: bool | None
    measure: bool | Literal["risky"] | None
    link: bool | None
    compiler: str | os.PathLike[str] | None
    compiler_arg: str | Iterable[str] | None
    runtime: str | None
    device: str | None
    stack_limit: int | str | None
    block_size: int | str | tuple[int, ...] | None
    dynamic_lds: int | str | None


class ReportOptions(Options, total=False):
    all: bool
    functions: bool
    sort: str | None


class WhyOptions(Options, total=False):
    all: bool
    pressure: bool


class LintOptions(Options, total=False):
    all: bool
    notes: bool
    deny_warnings: bool
    allow: str | Iterable[str] | None
    warn: str | Iterable[str] | None
    deny: str | Iterable[str] | None


class AdviseOptions(Options, total=False):
    time_limit: float | None


class CompareOptions(Options, total=False):
    all: bool
    tolerance: int | str | None


class BaselineOptions(Options, total=False):
    output: str | os.PathLike[str] | None
    also: str | Iterable[str] | None


class GateOptions(Options, total=False):
    all: bool
    update: bool
    ratchet: bool
    deny_new_scratch: bool
    tolerance: int | str | Mapping[str, int | str] | Iterable[str] | None
    also: str | Iterable[str] | None
    ignore: str | Iterable[str] | None
