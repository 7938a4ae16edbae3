"""What `why` adds to a kernel. The attributes are the keys of the JSON."""

# These annotations are evaluated, so they must be valid in Python 3.9.
from typing import Literal, Optional

from ._record import Record
from .entries import FrameParts, Kernel, Location


class Cause(Record):
    """One reason for a dynamic stack. The last six attributes are None unless they fit its kind."""

    _HEADLINE = ("kind", "path", "message")
    kind: str
    path: list[str]
    path_omits: int
    certain: bool
    message: str
    location: Optional[Location]
    cycle: Optional[list[str]]
    bytes_per_level: Optional[int]
    levels_that_fit: Optional[int]
    targets: Optional[list[str]]
    target_count: Optional[int]
    targets_from: Optional[str]


class Variable(Record):
    """An object on the stack or in LDS, and why it is in memory."""

    _HEADLINE = ("name", "bytes", "reason")
    name: str
    bytes: Optional[int]
    location: Optional[Location]
    type: Optional[str]
    reason: Optional[str]
    reason_location: Optional[Location]
    explanation: Optional[str]


class Frame(Record):
    """One function on the deepest call path."""

    _HEADLINE = ("name", "bytes", "objects")
    name: str
    bytes: int
    repeated_bytes: int
    frame_exact: bool
    frame_parts: Optional[FrameParts]
    leaves_by_tail_call: bool
    guessed: bool
    called_at: Optional[Location]
    objects: list[Variable]


class ScratchAccess(Record):
    """The instructions of one line and loop depth that touch scratch."""

    function: str
    location: Optional[Location]
    loop_depth: int
    loads: int
    stores: int
    kind: Literal["spill", "object", "saved_register", "unknown"]
    near: Optional[Location]
    inlined_at: Optional[Location]
    offset: Optional[int]


class SpilledValues(Record):
    """The spilled registers whose values are of one kind, and live long for one reason."""

    function: str
    registers: int
    holds: Literal["constant", "address", "loaded", "computed", "unknown"]
    kept: Literal["hoisted", "across_call", "loop_carried", "until_later_use", "unknown"]
    location: Optional[Location]


class LinePressure(Record):
    """The most vector registers that are live at one line."""

    function: str
    location: Optional[Location]
    live_vgprs: int


class PredictedPeak(Record):
    """Where IR holds most values at once."""

    function: str
    location: Optional[Location]
    live_vgprs: Optional[int]
    budget: int


class Need(Record):
    """How much of a resource leaves room for one more wave."""

    resource: str
    at_most: int


class NextOccupancy(Record):
    """What one more wave takes."""

    waves: int
    needs: list[Need]


class BlockOccupancy(Record):
    """The waves per SIMD with blocks of one size."""

    threads: int
    waves: int


class Explanation(Kernel):
    """A kernel's figures, and what lies behind them."""

    causes: list[Cause]
    causes_cut_short: bool
    caveat: Optional[str]
    deepest_path: list[Frame]
    unlisted_bytes: int
    assumed_bytes: int
    lds_variables: list[Variable]
    occupancy_limited_by: Optional[str]
    next_occupancy: Optional[NextOccupancy]
    occupancy_by_block_size: Optional[list[BlockOccupancy]]
    scratch_accesses: Optional[list[ScratchAccess]]
    spilled_values: Optional[list[SpilledValues]]
    spilled_scalars: Optional[list[SpilledValues]]
    pressure: Optional[list[LinePressure]]
    predicted_peak: Optional[PredictedPeak]
