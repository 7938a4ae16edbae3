"""Lints kernels as Triton compiles them."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from triton import knobs
from triton.compiler import CompiledKernel
from triton.runtime.errors import OutOfResources

from .._calls import check_keywords
from .._commands import lint
from .._inputs import TritonKernel
from .._variants import is_trial
from ..options import LintOptions
from ..results import Error, Lints

if TYPE_CHECKING:
    from typing_extensions import Unpack

_watches: list[Watch] = []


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
    """Lints each kernel that Triton compiles, takes from its cache or first launches from now on.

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
        _watches.append(self)
        if not isinstance(knobs.compilation.listener, _Listener):
            knobs.compilation.listener = _Listener(knobs.compilation.listener)
        knobs.runtime.kernel_load_start_hook.add(_before_first_launch)

    def stop(self) -> None:
        """Ends the watch."""
        with contextlib.suppress(ValueError):
            _watches.remove(self)
        if not _watches:
            knobs.runtime.kernel_load_start_hook.remove(_before_first_launch)
            if isinstance(knobs.compilation.listener, _Listener):
                knobs.compilation.listener = knobs.compilation.listener.earlier

    def __enter__(self) -> Watch:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _see(self, key: str, files: Mapping[str, str]) -> None:
        is_new = key not in self.results
        if is_new:
            try:
                self.results[key] = lint(CompiledKernel(None, files, key), **self._options)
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


class _Listener:
    """Triton has room for one listener, so this calls the one that it replaces."""

    def __init__(self, earlier: Any) -> None:
        self.earlier = earlier

    def __call__(self, **event: Any) -> None:
        if self.earlier:
            self.earlier(**event)
        if not is_trial.get():
            _show_to_watches(event["metadata"]["hash"], event["metadata_group"])


def _before_first_launch(module: object, function: object, name: str, files: Mapping[str, str], key: str) -> None:
    """Catches what was compiled before the watch began, or as a trial."""
    _show_to_watches(key, files)


def _show_to_watches(key: str, files: Mapping[str, str]) -> None:
    if any(name.endswith(".hsaco") for name in files):
        for each in list(_watches):
            each._see(key, files)
