"""Gathers the licences of all that is linked into the programs and the extension.

Usage: licenses.py FOLDER CONDA_PREFIX
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path

LICENSE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# Each file to write, and the conda package whose static library it is for.
STATIC_LIBRARIES = {"LLVM": "llvmdev", "zlib": "zlib", "zstd": "zstd-static", "libstdc++": "libstdcxx"}


def write_crates(folder: Path) -> None:
    """Writes one file for all crates, in which each distinct text stands once."""
    version = subprocess.check_output(["rustc", "-vV"], text=True)
    host = version.partition("host: ")[2].split()[0]
    command = ["cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={host}"]
    users: dict[str, list[str]] = {}
    for crate in json.loads(subprocess.check_output(command))["packages"]:
        if crate["source"]:
            files = sorted(Path(crate["manifest_path"]).parent.iterdir())
            texts = [_read(file) for file in files if file.is_file() and LICENSE_FILE.match(file.name)]
            for text in texts or ["The crate holds no text of its licence."]:
                users.setdefault(text, []).append(f"{crate['name']} {crate['version']} ({crate['license']})")
    folder.mkdir(parents=True, exist_ok=True)
    sections = ("\n".join(["=" * 80, *crates, "", text]) for text, crates in users.items())
    heading = "Rust's standard library is under Apache-2.0 or MIT, whose texts are below. The crates follow.\n\n"
    (folder / "Rust-crates.txt").write_text(heading + "\n".join(sections), encoding="utf-8")


def write_static_libraries(folder: Path, prefix: Path) -> None:
    records = [json.loads(_read(file)) for file in prefix.glob("conda-meta/*.json")]
    packages = {record["name"]: Path(record["extracted_package_dir"]) for record in records}
    for name, package in STATIC_LIBRARIES.items():
        texts = [_read(file) for file in sorted(packages[package].glob("*/licenses/**/*")) if file.is_file()]
        if not texts:
            raise SystemExit(f"licenses: {packages[package]} holds no licence; remove {prefix} and try again")
        (folder / f"{name}.txt").write_text("\n".join(texts), encoding="utf-8")


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")


if __name__ == "__main__":
    write_crates(Path(sys.argv[1]))
    write_static_libraries(Path(sys.argv[1]), Path(sys.argv[2]))
