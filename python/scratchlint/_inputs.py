"""What the commands can be given to read."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol, Union

from .results import Baseline, Error


class TritonKernel(Protocol):
    """What `triton.compile`, `kernel.warmup` and a launch return."""

    @property
    def asm(self) -> Mapping[str, Any]: ...

    @property
    def metadata(self) -> Any: ...


Path = Union[str, os.PathLike[str]]
Item = Union[Path, bytes, bytearray, memoryview, TritonKernel, Baseline]
Source = Union[Item, Iterable[Item]]


class Side(NamedTuple):
    paths: list[str]
    buffers: list[tuple[str, bytes, str | None]]


def is_triton_kernel(item: object) -> bool:
    return hasattr(item, "asm") and hasattr(item, "metadata")


def listed(source: Source) -> list[Any]:
    if isinstance(source, (str, bytes, bytearray, memoryview, Mapping)) or not isinstance(source, Iterable):
        return [source]
    return list(source)


def side(source: Source, triton_stage: str = "hsaco") -> Side:
    items = listed(source)
    found = Side([], [])
    for number, item in enumerate(items, 1):
        suffix = f" {number}" if len(items) > 1 else ""
        if isinstance(item, (str, os.PathLike)):
            found.paths.append(_path(item))
        elif isinstance(item, (bytes, bytearray, memoryview)):
            found.buffers.append((f"<bytes{suffix}>", bytes(item), None))
        elif isinstance(item, Baseline):
            found.buffers.append((f"<baseline{suffix}>", (item.text or "").encode(), None))
        elif is_triton_kernel(item):
            found.buffers.append(_stage_of(item, triton_stage))
        else:
            raise TypeError(_not_an_input(item))
    return found


def _path(item: Path) -> str:
    path = os.fsdecode(item)
    if "\n" in path and not os.path.exists(path):
        raise Error.of("<text>", "a str is taken for a path; give IR or assembly itself as bytes, with .encode()")
    # To the program, `-` is standard input.
    return os.path.join(os.curdir, path) if path == "-" else path


def _stage_of(kernel: TritonKernel, stage: str) -> tuple[str, bytes, str]:
    metadata = kernel.metadata._asdict()
    name = f"{metadata['name']}.{stage}"
    if metadata["target"].backend != "hip":
        raise Error.of(metadata["name"], f"Triton compiled it for {metadata['target'].backend}, not for an AMD GPU")
    if stage not in kernel.asm:
        raise Error.of(name, "Triton did not keep this stage; unset TRITON_STORE_BINARY_ONLY")
    code = kernel.asm[stage]
    metadata["target"] = vars(metadata["target"])
    # Gluon's kernels begin at the stage after this one.
    metadata["has_fixed_layouts"] = "source" in kernel.asm and "ttir" not in kernel.asm
    return name, code.encode() if isinstance(code, str) else code, json.dumps(metadata, default=str)


def _not_an_input(item: object) -> str:
    if hasattr(item, "warmup"):
        return "this Triton function is not compiled yet; give what `kernel.warmup(..., grid=...)` returns"
    return f"expected a path, bytes or a compiled Triton kernel, not {type(item).__name__}"
