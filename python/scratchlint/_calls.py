"""From a function's keywords to a call of the native library, and from its answer to a result."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from ._engine import engine
from ._inputs import Side
from .entries import Problem
from .options import Options
from .results import Error, Result

_FILES = {"config", "build", "toolchain", "llc", "output"}
_FLAGS = {"all", "notes", "functions", "pressure", "deny_warnings", "update", "ratchet", "deny_new_scratch"}
# These may be lists, or one text with commas.
_LISTS = {"target", "allow", "warn", "deny", "also", "ignore"}
_INCOMPLETE = 2

R = TypeVar("R", bound=Result)


class Call(NamedTuple):
    command: str
    subject: Side
    other: Side | None
    shared: list[tuple[str, str]]
    own: dict[str, list[str]]
    files: dict[str, str]
    time_limit: float | None


def check_keywords(command: str, known: type, options: Mapping[str, object]) -> None:
    for name, value in options.items():
        if name not in known.__annotations__:
            from difflib import get_close_matches

            close = get_close_matches(name, known.__annotations__, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"It takes: {', '.join(known.__annotations__)}"
            raise TypeError(f"{command}() got an unexpected keyword argument {name!r}. {hint}")
        if name in _FLAGS and not isinstance(value, (bool, type(None))):
            raise TypeError(f"{name} must be True or False, not {value!r}")


def run(command: str, kind: type[R], options: Mapping[str, Any], subject: Side, other: Side | None = None) -> R:
    given = {name: value for name, value in options.items() if value is not None}
    files = {name: os.fsdecode(given.pop(name)) for name in _FILES & given.keys()}
    time_limit = given.pop("time_limit", None)
    if time_limit is not None and time_limit < 0:
        raise Error.of("time_limit", "it cannot be negative", kind="setting")
    texts = {name: _as_typed(command, name, value) for name, value in given.items()}
    shared = [(name, text) for name in texts if name in Options.__annotations__ for text in texts[name]]

    status, document, table = engine().run(Call(command, subject, other, shared, texts, files, time_limit))
    if table is None:
        raise Error([Problem(problem) for problem in json.loads(document)["errors"]])
    result = kind(json.loads(document), status == 0, table)
    if status == _INCOMPLETE:
        raise Error(result.errors, result)
    return result


def _as_typed(command: str, name: str, value: object) -> list[str]:
    """An option's values as they would be typed on the command line."""
    is_gate_tolerance = (command, name) == ("gate", "tolerance")
    if is_gate_tolerance and isinstance(value, Mapping):
        return [f"{metric}={amount}" for metric, amount in value.items()]
    if isinstance(value, (str, bytes)) or not isinstance(value, Iterable):
        values = [_text(name, value)]
    elif name == "block_size":
        values = ["x".join(_text(name, threads) for threads in value)]
    elif name in _LISTS or name == "kernel" or is_gate_tolerance:
        values = [_text(name, each) for each in value]
    else:
        raise TypeError(f"{name} takes one value, not a {type(value).__name__}")
    return [part.strip() for text in values for part in text.split(",")] if name in _LISTS else values


def _text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    # NumPy's integers are not ints.
    if isinstance(value, (str, float)) or hasattr(value, "__index__"):
        return str(value)
    raise TypeError(f"{name} cannot be a {type(value).__name__}")
