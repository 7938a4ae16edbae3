"""Lints kernels as Triton compiles them."""

from __future__ import annotations

import contextlib
import warnings
from typing import TYPE_CHECKING, Callable, Literal

from triton.runtime.errors import OutOfResources

from .._calls import check_keywords
from .._commands import lint
from .._inputs import TritonKernel
from ..options import LintOptions
from ..results import Error, Lints
from ._hooks import observed

if TYPE_CHECKING:
    from typing_extensions import Unpack

_watches: list[Watch] = []
_hooks = contextlib.ExitStack()


class KernelWarning(UserWarning):
    """A watched kernel has a finding, or could not be checked."""

    __module__ = "scratchlint.triton"


class KernelRefused(OutOfResources):  # type: ignore[misc]
    """A watched kernel fails `lint`, whose result is `lints`.

    An autotuner passes over such a configuration, as it does for any `OutOfResources`.
    """

    __module__ = "scratchlint.triton"

    def __init__(self, lints: Lints) -> None:
        super().__init__(None, None, "scratchlint")
        self.lints = lints

    def __str__(self) -> str:
        return str(self.lints)

    def __reduce__(self) -> tuple[type[KernelRefused], tuple[Lints]]:
        return type(self), (self.lints,)


def check(kernel: TritonKernel, /, **options: Unpack[LintOptions]) -> Lints:
    """Lints one compiled kernel, with the LDS and block size that Triton will launch it with."""
    return lint(kernel, **options)


def watch(action: Literal["warn", "raise"] = "warn", **options: Unpack[LintOptions]) -> Watch:
    """Lints each kernel that Triton compiles, takes from its cache or first launches from now on, Inductor's too.

    Warnings and errors become a `KernelWarning`. With "raise", a kernel that fails `lint` raises `KernelRefused`
    and is not launched. The options are `lint`'s, such as `deny="register-spill"`.
    The watch lasts until its `stop()`, or to the end of a `with` block.
    """
    if action not in ("warn", "raise"):
        raise ValueError(f'action must be "warn" or "raise", not {action!r}')
    check_keywords("lint", options)
    return Watch(action == "raise", options)


class Watch:
    """A running watch. `results` has the lints of each kernel that it has seen, by Triton's hash."""

    def __init__(self, raises: bool, options: LintOptions) -> None:
        self.results: dict[str, Lints] = {}
        self._raises = raises
        self._options = options
        if not _watches:
            _hooks.enter_context(observed(_show_to_watches))
        _watches.append(self)

    def stop(self) -> None:
        """Ends the watch."""
        with contextlib.suppress(ValueError):
            _watches.remove(self)
        if not _watches:
            _hooks.close()

    def __enter__(self) -> Watch:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _see(self, key: str, kernel: Callable[[], TritonKernel]) -> None:
        is_new = key not in self.results
        if is_new:
            try:
                self.results[key] = lint(kernel(), **self._options)
            except Error as error:
                if self._raises:
                    raise
                warnings.warn(f"a kernel could not be checked: {error}", KernelWarning, stacklevel=2)
                return
        lints = self.results[key]
        if self._raises and not lints.ok:
            raise KernelRefused(lints)
        if is_new and any(finding.level != "note" for finding in lints.findings):
            warnings.warn(f"\n{lints}", KernelWarning, stacklevel=2)


def _show_to_watches(key: str, kernel: Callable[[], TritonKernel]) -> None:
    for each in list(_watches):
        each._see(key, kernel)
