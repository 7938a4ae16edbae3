"""The measurements of bench/python."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import scratchlint
from compile import compiled

SHARE_OF_PROGRAM: float = 0.5


def milliseconds(job: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    job()
    return 1000 * statistics.median(once() for _ in range(30))


def run(*command: str) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def main() -> int:
    bare, importing = (milliseconds(partial(run, sys.executable, "-c", code)) for code in ("", "import scratchlint"))
    print(f"import scratchlint: {importing - bare:.1f} ms, on top of {bare:.1f} ms to start Python")
    shares = []
    for what, block_size in [("a small kernel", 4096), ("one that spills", 131072)]:
        kernel = compiled(block_size)
        own = milliseconds(partial(scratchlint.lint, kernel))
        program = milliseconds(partial(run, os.environ["SCRATCHLINT"], "lint", kernel.metadata_group["softmax.hsaco"]))
        shares.append(own / program)
        print(f"lint on {what}: {own:.2f} ms, the program {program:.2f} ms: {own / program:.2f} of it")
    print(f"the goal is {SHARE_OF_PROGRAM}")
    return int(max(shares) > SHARE_OF_PROGRAM)


if __name__ == "__main__":
    sys.exit(main())
