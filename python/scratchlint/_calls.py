"""From a function's keywords to a call of the native library, and from its answer to a result."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from ._engine import engine
from ._inputs import Side
from .entries import Problem
from .results import Error, Result

_INCOMPLETE = 2
_NOTHING = Side([], [])

R = TypeVar("R", bound=Result)


class Variant(NamedTuple):
    """What Triton made of a kernel with other options."""

    kernel: int
    changes: dict[str, int]
    code: bytes | None
    metadata_or_error: str


class Call(NamedTuple):
    command: str
    keywords: list[tuple[str, bool | list[str]]]
    subject: Side
    other: Side
    tried: tuple[list[Variant], float] | None


def run(
    command: str,
    kind: type[R],
    options: Mapping[str, Any],
    subject: Side,
    other: Side = _NOTHING,
    tried: tuple[list[Variant], float] | None = None,
) -> R:
    keywords = [(name, _value(name, value)) for name, value in options.items() if value is not None]
    status, document, table = engine().run(Call(command, keywords, subject, other, tried))
    if table is None:
        raise Error([Problem(problem) for problem in json.loads(document)["errors"]])
    result = kind(json.loads(document), status == 0, table)
    if status == _INCOMPLETE:
        raise Error(result.errors, result)
    return result


def check_keywords(command: str, options: Mapping[str, Any]) -> None:
    """Raises `TypeError` for a wrong keyword, before there is anything to read."""
    with contextlib.suppress(Error):
        run(command, Result, options, _NOTHING)


def _value(name: str, value: object) -> bool | list[str]:
    if isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return [f"{key}={each}" for key, each in value.items()]
    if isinstance(value, (str, bytes)) or not isinstance(value, Iterable):
        return [_word(name, value)]
    words = [_word(name, each) for each in value]
    # The dimensions of a block are one value.
    return ["x".join(words)] if name == "block_size" else words


def _word(name: str, value: object) -> str:
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    # NumPy's integers are not ints.
    if isinstance(value, float) or hasattr(value, "__index__"):
        return str(value)
    raise TypeError(f"{name} cannot be a {type(value).__name__}")
