"""The two browsers, and pages of kernels that a real compiler built."""

import functools
import json
import subprocess
from pathlib import Path

import pytest
from browser import Browser, installed

ROOT = Path(__file__).resolve().parents[2]
HIP = "-x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx90a --offload-device-only --no-gpu-bundle-output"


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    running = Browser(request.param, tmp_path_factory.mktemp(request.param))
    yield running
    running.close()


class Folder:
    def __init__(self, path):
        self.path = path

    def run(self, program, arguments):
        subprocess.run([installed(program), *arguments.split()], cwd=self.path, check=True)

    def hip(self, source, output, options="-g"):
        self.run("clang-22", f"{HIP} {options} {ROOT / source} -o {output}")

    def ir(self, name, *functions, processor="gfx900", features=""):
        """Writes NAME.ll, and compiles it to NAME.o."""
        (self.path / f"{name}.ll").write_text("\n".join(['target triple = "amdgcn-amd-amdhsa"', *functions]))
        self.run("llc-22", f"-mcpu={processor} -mattr={features} -filetype=obj {name}.ll -o {name}.o")

    def output(self, arguments, form):
        command = [ROOT / "target/debug/scratchlint", *arguments.split(), f"--format={form}", f"--source-root={ROOT}"]
        done = subprocess.run(command, cwd=self.path, capture_output=True, text=True)
        assert done.returncode < 2, done.stderr
        return done.stdout

    def json(self, arguments):
        return json.loads(self.output(arguments, "json"))

    def page(self, arguments):
        """Its file:// address."""
        return _page(self, arguments).as_uri()


@functools.cache
def _page(folder, arguments):
    file = folder.path / f"page{abs(hash(arguments))}.html"
    file.write_text(folder.output(arguments, "html"))
    return file


def array(size, name="a"):
    return f"%{name} = alloca [{size} x i8], align 4, addrspace(5)\nstore volatile i8 1, ptr addrspace(5) %{name}"


def kernel(name, size=0, body=""):
    return f'define amdgpu_kernel void @"{name}"(i32 %n) {{\n{array(size) if size else ""}\n{body}\nret void\n}}'


def function(name, size, body=""):
    return f"define void @{name}() norecurse {{\n{array(size)}\n{body}\nret void\n}}"


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """`a.o` has k000 to k299, ever larger. `b.o` and `c.o` have k007 for two variants of gfx90a."""
    made = Folder(tmp_path_factory.mktemp("pages"))
    made.ir("a", *(kernel(f"k{number:03}", number * 4) for number in range(300)))
    made.ir("b", kernel("k007", 8), processor="gfx90a", features="+xnack")
    made.ir("c", kernel("k007", 8), processor="gfx90a", features="-xnack")
    made.hip("examples/walk.hip", "walk.o")
    made.hip("examples/walk.hip", "walk.ll", "-g -S -emit-llvm")
    made.hip("examples/spill.hip", "spill.o")
    made.hip("examples/spill.hip", "spill.ll", "-g -S -emit-llvm")
    return made
