"""Has Triton show each kernel before its first launch, by whichever hooks its release has."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any, Callable

import triton
from triton.compiler import CompiledKernel

from .._variants import is_trial
from ._version import VERSION

_STATIC_LAUNCHER = "TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER"

Observer = Callable[[str, Callable[[], Any]], None]
"""Takes a kernel's hash, and what gives the kernel."""


@contextlib.contextmanager
def observed(observer: Observer) -> Iterator[None]:
    def show_files(key: str, files: Mapping[str, str]) -> None:
        if any(name.endswith(".hsaco") for name in files):
            observer(key, lambda: CompiledKernel(None, files, key))

    with contextlib.ExitStack() as hooks:
        if VERSION >= (3, 4):
            hooks.enter_context(_on_compile(show_files))
        # This catches what was compiled earlier, as a trial, or in one of Inductor's processes.
        hooks.enter_context(_on_load(show_files) if VERSION >= (3, 5) else _on_load_without_hook(observer))
        hooks.enter_context(_inductor_loading_through_triton())
        yield


@contextlib.contextmanager
def _on_compile(show: Callable[[str, Mapping[str, str]], None]) -> Iterator[None]:
    settings = triton.knobs.compilation
    earlier = settings.listener

    # Triton has room for one listener, so this calls the one that it replaces.
    def listener(**event: Any) -> None:
        if earlier:
            earlier(**event)
        if not is_trial.get():
            show(event["metadata"]["hash"], event["metadata_group"])

    settings.listener = listener
    try:
        yield
    finally:
        if settings.listener is listener:
            settings.listener = earlier


@contextlib.contextmanager
def _on_load(show: Callable[[str, Mapping[str, str]], None]) -> Iterator[None]:
    def hook(module: object, function: object, name: str, files: Mapping[str, str], key: str) -> None:
        show(key, files)

    triton.knobs.runtime.kernel_load_start_hook.add(hook)
    try:
        yield
    finally:
        triton.knobs.runtime.kernel_load_start_hook.remove(hook)


@contextlib.contextmanager
def _on_load_without_hook(observer: Observer) -> Iterator[None]:
    load = CompiledKernel._init_handles

    def show_and_load(kernel: Any) -> None:
        if kernel.module is None and kernel.metadata.target.backend == "hip":
            observer(kernel.hash, lambda: kernel)
        load(kernel)

    CompiledKernel._init_handles = show_and_load
    try:
        yield
    finally:
        CompiledKernel._init_handles = load


@contextlib.contextmanager
def _inductor_loading_through_triton() -> Iterator[None]:
    """Inductor's static launcher loads code by itself, past all of Triton's hooks."""
    with contextlib.ExitStack() as changes:
        # It reads this as it is imported, which may be yet to come.
        changes.callback(_set_variable, _set_variable("0"))
        config: Any = sys.modules.get("torch._inductor.config")
        if hasattr(config, "use_static_cuda_launcher"):
            changes.callback(setattr, config, "use_static_cuda_launcher", config.use_static_cuda_launcher)
            config.use_static_cuda_launcher = False
        yield


def _set_variable(value: str | None) -> str | None:
    """Gives the earlier value."""
    earlier = os.environ.pop(_STATIC_LAUNCHER, None)
    if value is not None:
        os.environ[_STATIC_LAUNCHER] = value
    return earlier
