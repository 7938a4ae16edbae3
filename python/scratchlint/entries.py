"""What results are made of. The attributes are the keys of the JSON, which the manual's page on formats describes.

Sizes are in bytes, per lane for scratch and per work-group for LDS. None means unknown, never zero or no.
"""

# These annotations are evaluated, so they must be valid in Python 3.9.
from typing import Any, Literal, Optional

from ._record import Record


class Problem(Record):
    """Why an input gave no result. Go by `kind`, as the words may change."""

    source: str
    message: str
    kind: str


class Location(Record):
    """A place in a source file. It needs debug information."""

    file: str
    directory: Optional[str]
    line: int
    column: Optional[int]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")


class Chosen(Record):
    """A setting, and where it came from."""

    value: Any
    from_: str


class Assumed(Record):
    """The compiler and settings that a prediction is for."""

    llvm: Chosen
    rocm: Optional[str]
    cpu: Chosen
    cov: Chosen
    opt_level: Chosen
    wave_size: Chosen
    external_call_bytes: int
    dynamic_alloca_bytes: int
    spill_cfi_saved_regs: bool
    optimized_at_link: bool
    stands_in_for: Optional[str]
    is_approximate: bool


class Input(Record):
    """One module or code object."""

    _HEADLINE = ("source", "target", "origin", "kernel_count")
    source: str
    target: str
    origin: str
    producer: Optional[str]
    code_object_version: int
    kernel_count: int
    assumed: Optional[Assumed]
    notes: list[str]
    note_kinds: list[str]


class Needed(Record):
    """How deep the stack can really get."""

    bytes: int
    bound: Literal["exact", "estimate", "at_least"]


class Configuration(Record):
    """The options that Triton compiled a kernel with."""

    num_warps: Optional[int]
    num_stages: Optional[int]
    waves_per_eu: Optional[int]


class Launches(Record):
    """A kernel's launches in a trace. A log has no times."""

    count: int
    total_ns: Optional[int]
    time_share: Optional[float]
    block_sizes: list[int]
    lds_bytes: Optional[int]
    granted_bytes: Optional[int]


class Kernel(Record):
    """A kernel's figures."""

    _HEADLINE = ("name", "target", "scratch_bytes", "dynamic_stack", "lds_bytes", "vgprs")
    name: str
    demangled: str
    label: str
    source: str
    target: str
    origin: Literal["predicted", "measured", "compiled"]
    scratch_bytes: int
    scratch_exact: bool
    scratch_least_bytes: int
    scratch_most_bytes: Optional[int]
    spill_risk: Optional[Literal["none", "possible", "likely"]]
    dynamic_stack: Optional[bool]
    private_segment_enabled: bool
    flat_scratch_init: bool
    lds_bytes: int
    takes_dynamic_lds: bool
    launch_lds_bytes: Optional[int]
    needs_hostcall: Optional[bool]
    vgprs: Optional[int]
    arch_vgprs: Optional[int]
    agprs: Optional[int]
    sgprs: Optional[int]
    vgpr_spills: Optional[int]
    sgpr_spills: Optional[int]
    callee_vgpr_spills: Optional[int]
    wave_size: int
    max_block_size: Optional[int]
    occupancy: Optional[int]
    needed: Needed
    granted_bytes: int
    runtime: str
    launches: Optional[Launches]
    device_scratch_bytes: Optional[int]
    configuration: Optional[Configuration]
    notes: list[str]
    note_kinds: list[str]


class FrameParts(Record):
    """What a frame is made of."""

    allocas: int
    stack_arguments: int
    saved_registers: int
    spills: int
    emergency_slot: int


class Function(Record):
    """A function's frame and flags."""

    _HEADLINE = ("name", "target", "frame_bytes")
    name: str
    demangled: str
    source: str
    target: str
    is_kernel: bool
    location: Optional[Location]
    frame_bytes: Optional[int]
    frame_exact: bool
    frame_least_bytes: int
    frame_most_bytes: Optional[int]
    frame_parts: Optional[FrameParts]
    total_bytes: Optional[int]
    vgprs: Optional[int]
    agprs: Optional[int]
    vgprs_from: Optional[str]
    has_recursion: Optional[bool]
    has_dyn_sized_stack: Optional[bool]
    has_indirect_call: Optional[bool]
    set_by: dict[str, Any]
    calls: list[Optional[str]]
    attributes: dict[str, Any]


class Finding(Record):
    """What one lint says about one kernel."""

    _HEADLINE = ("level", "rule", "name", "summary")
    rule: str
    level: Literal["error", "warning", "note"]
    name: str
    demangled: str
    target: str
    source: str
    message: str
    summary: str
    notes: list[str]
    remedy: str
    location: Optional[Location]
    path: list[str]


class Edit(Record):
    """One change that `advise` tried. `how` is the edit in the kernel's language."""

    kind: str
    value: Any
    how: str
    location: Optional[Location]


class Effect(Record):
    """A kernel whose figures an option changes."""

    _HEADLINE = ("name", "target")
    name: str
    target: str
    before: Kernel
    after: Kernel


class Option(Edit):
    """One or more changes that help, and the kernel that they give."""

    _HEADLINE = ("how", "after")
    after: Kernel
    costs: list[str]
    changes: list[Edit]
    tried_on: str
    patch: Optional[str]
    arguments: list[str]
    effects: list[Effect]


class KernelAdvice(Record):
    """The options for one kernel, best first."""

    _HEADLINE = ("name", "target", "options")
    name: str
    target: str
    language: str
    before: Kernel
    options: list[Option]
    peak_location: Optional[Location]
    peak_live_vgprs: Optional[int]
    compiles: int
    notes: list[str]
    note_kinds: list[str]


class Difference(Record):
    """A figure that was not as predicted."""

    field: str
    predicted: Any
    actual: Any
    tolerated: bool


class Pair(Record):
    """One kernel as predicted and as compiled."""

    _HEADLINE = ("name", "target", "agrees", "differences")
    name: str
    target: str
    predicted: Optional[Kernel]
    actual: Optional[Kernel]
    agrees: bool
    differences: list[Difference]
    breakdown: Optional[dict[str, Any]]


class ChangeCause(Record):
    """What brought a regression about."""

    kind: Optional[str]
    message: str
    path: list[str]
    location: Optional[Location]


class Change(Record):
    """How one figure of one kernel differs between two builds."""

    _HEADLINE = ("kind", "name", "target", "message")
    kind: str
    name: str
    demangled: str
    target: str
    metric: str
    old: Optional[int]
    new: Optional[int]
    message: str
    budget: Optional[int]
    source: Optional[str]
    location: Optional[Location]
    cause: Optional[ChangeCause]


class Rename(Record):
    """A kernel that the gate followed to a new name."""

    name: str
    old_name: str
    target: str
    reason: str


class ChangedKernel(Record):
    """A kernel whose figures differ between two builds. Each side has a kernel's keys, as far as it knows them."""

    _HEADLINE = ("trend", "name", "target")
    name: str
    old_name: Optional[str]
    target: str
    trend: Literal["worse", "better", "resized", "added", "removed"]
    old: Any
    new: Any
    inside: Optional[list[Any]]
