"""The build backend: maturin, once the two programs and the licences are staged for it.

Maturin builds either an extension or programs, and the wheel has both.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin
from licenses import write_crates

STAGED = Path("python/staged")
PROGRAMS = ("scratchlint", "scratchlint-llvm")


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    _require_cargo()
    _stage(_programs())
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))


def build_sdist(sdist_directory: str, config_settings: dict[str, Any] | None = None) -> str:
    _require_cargo()
    _stage([])
    return str(maturin.build_sdist(sdist_directory, config_settings))


def _programs() -> list[Path]:
    """Those of the portable build if there is one, else new ones for this machine's LLVM."""
    if portable := os.environ.get("SCRATCHLINT_PORTABLE"):
        return [Path(portable, "bin", name) for name in PROGRAMS]
    command = ["cargo", "build", "--release", "--locked", "--package", "scratchlint"]
    built = subprocess.run([*command, "--message-format=json-render-diagnostics"], stdout=subprocess.PIPE, text=True)
    if built.returncode:
        raise SystemExit("Building scratchlint needs LLVM 22's development files (Debian: llvm-22-dev). Wheels do not.")
    messages = map(json.loads, built.stdout.splitlines())
    return [Path(message["executable"]) for message in messages if message.get("executable")]


def _require_cargo() -> None:
    if not shutil.which("cargo"):
        raise SystemExit("Building scratchlint needs Rust 1.88 or later: https://rustup.rs. Wheels do not.")


def _stage(programs: list[Path]) -> None:
    shutil.rmtree(STAGED, ignore_errors=True)
    scripts = STAGED / "data/scripts"
    scripts.mkdir(parents=True)
    for program in programs:
        shutil.copy(program, scripts)
    if portable := os.environ.get("SCRATCHLINT_PORTABLE"):
        shutil.copytree(Path(portable, "licenses"), STAGED / "licenses")
    else:
        write_crates(STAGED / "licenses")
