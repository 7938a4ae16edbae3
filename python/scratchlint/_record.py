"""A JSON object with its keys as typed attributes."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, get_args, get_type_hints


class Record(Mapping[str, Any]):
    """A subclass lists its keys as annotations. `record.key` is typed, and `record["key"]` is plain JSON."""

    # What `repr` shows. Unset, it shows all.
    _HEADLINE: tuple[str, ...] = ()

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def to_dict(self) -> dict[str, Any]:
        """The JSON, as dicts and lists."""
        return self._fields

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        shown = [f"{key}={_SHORT.repr(getattr(self, key))}" for key in self._HEADLINE or self._fields]
        return f"{type(self).__name__}({', '.join(shown)}{', ...' if self._HEADLINE else ''})"

    if not TYPE_CHECKING:  # A type checker would take any name for an attribute.

        def __getattr__(self, name: str) -> Any:
            key = name.rstrip("_")  # `from_` stands for the key `from`.
            types = _record_types(type(self))
            if name.startswith("_") or (name not in types and key not in self._fields):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            # Nested records are made on first use, as a library can have 100,000 kernels.
            value = self.__dict__[name] = _wrap(self._fields.get(key), types.get(name))
            return value


_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200


@cache
def _record_types(owner: type) -> dict[str, type[Record] | None]:
    return {name: _record_within(hint) for name, hint in get_type_hints(owner, localns={}).items()}


def _record_within(hint: object) -> type[Record] | None:
    if get_args(hint):
        return next(filter(None, map(_record_within, get_args(hint))), None)
    return hint if isinstance(hint, type) and issubclass(hint, Record) else None


def _wrap(value: Any, kind: type[Record] | None) -> Any:
    if kind is None or value is None:
        return value
    return [kind(each) for each in value] if isinstance(value, list) else kind(value)
