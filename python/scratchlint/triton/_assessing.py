"""What pruning needs to know of a compiled kernel, and the table that shows it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from .._commands import lint, why
from .._inputs import TritonKernel
from ..explanations import Explanation

FIGURE_TITLES = ("LDS", "Scratch", "Spills", "VGPRs", "Waves")


@dataclass(frozen=True)
class Assessment:
    figures: Explanation
    obstacles: list[str]
    """Why it cannot launch."""
    spills_in_loops: int
    spills_elsewhere: int
    """These two count the instructions that store a register to memory or load it back."""

    @property
    def lds_bytes(self) -> int:
        return self.figures.lds_bytes + (self.figures.launch_lds_bytes or 0)

    def cells(self) -> list[str]:
        figures = self.figures
        values = (self.lds_bytes, figures.scratch_bytes, spills(figures), figures.arch_vgprs, figures.occupancy)
        return ["-" if value is None else str(value) for value in values]


def spills(figures: Explanation) -> int:
    return (figures.vgpr_spills or 0) + (figures.callee_vgpr_spills or 0)


def assess(kernel: TritonKernel) -> Assessment:
    # Settings can make any lint an error. Without them, an error means that the launch fails.
    obstacles = [finding.summary for finding in lint(kernel, config=os.devnull).findings if finding.level == "error"]
    figures = why(kernel, config=os.devnull).kernels[0]

    # Spills that fit in AGPRs are counted too, and cost no memory.
    spilled = spills(figures)
    if not spilled or not figures.scratch_bytes:
        return Assessment(figures, obstacles, 0, 0)
    if figures.scratch_accesses is None:
        # Where the machine code cannot be read, each may be stored and loaded in a loop.
        return Assessment(figures, obstacles, 2 * spilled, 0)
    in_loops = sum(access.loads + access.stores for access in figures.scratch_accesses if access.loop_depth)
    elsewhere = sum(access.loads + access.stores for access in figures.scratch_accesses if not access.loop_depth)
    return Assessment(figures, obstacles, in_loops, elsewhere)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines of a label, the figures, and a remark."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = []
    for label, *figures, remark in rows:
        cells = [figure.rjust(width) for figure, width in zip(figures, widths[1:])]
        lines.append("  ".join([label.ljust(widths[0]), *cells, remark]).rstrip())
    return lines
