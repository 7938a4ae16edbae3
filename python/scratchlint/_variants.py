"""Has Triton compile the variants of a kernel that `advise` asks for."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from ._calls import Variant, run
from ._inputs import side
from .results import Advice

is_trial: ContextVar[bool] = ContextVar("is_trial", default=False)


@contextlib.contextmanager
def trial() -> Iterator[None]:
    """What is compiled within is only tried, so watches leave it alone unless it is launched."""
    token = is_trial.set(True)
    try:
        yield
    finally:
        is_trial.reset(token)


def advise_on_triton(kernels: Sequence[Any], options: Mapping[str, Any]) -> Advice:
    start = time.monotonic()
    subject = side(kernels)
    variants: list[Variant] = []
    while True:
        advice = run("advise", Advice, options, subject, tried=(variants, time.monotonic() - start))
        wanted = advice.to_dict().pop("next")
        if not wanted:
            return advice
        variants += [_compile(kernels[position], position, changes) for position, changes in wanted]


def _compile(kernel: Any, position: int, changes: dict[str, int]) -> Variant:
    import triton  # Optional, and slow to import.

    settings = kernel.metadata._asdict()
    source = getattr(kernel.src, "path", kernel.src)
    try:
        with trial():
            compiled = triton.compile(source, target=settings["target"], options={**settings, **changes})
    except Exception as error:  # Triton's passes raise several kinds.
        return Variant(position, changes, None, str(error).strip() or type(error).__name__)
    _, code, metadata = side(compiled).buffers[0]
    return Variant(position, changes, code, metadata or "")
