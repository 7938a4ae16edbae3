"""What the tests share: the program, and kernels that a real compiler built."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "corpus/programs/demo.ll"
PROGRAM = Path(os.environ["SCRATCHLINT_WORKER"]).with_name("scratchlint")


def tool(name):
    assert shutil.which(name), f"{name} is missing: run `scripts/setup test`"
    return name


def program(*arguments):
    """The command line's exit status and JSON."""
    done = subprocess.run([PROGRAM, *map(str, arguments), "--format=json"], capture_output=True)
    return done.returncode, json.loads(done.stdout)


def build_hip(source, output, *options):
    command = "-x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx90a --offload-device-only --no-gpu-bundle-output"
    subprocess.run([tool("clang-22"), *command.split(), *options, source, "-o", output], check=True)
    return output


@pytest.fixture(scope="session")
def demo_object(tmp_path_factory):
    return build_hip(DEMO.with_suffix(".hip"), tmp_path_factory.mktemp("built") / "demo.hsaco", "-g")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
