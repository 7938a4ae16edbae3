//! An explanation in words. The terminal and the page lay these rows out, and word nothing themselves.
//!
//! Where a list is cut, its smallest entries go, and a last row stands for them.

use std::cmp::Reverse;

use super::frames::{PathFrame, static_bytes};
use super::machine::{limiter, next_wave, waves_by_block_size};
use super::registers::RegisterLimits;
use super::runtimes::RuntimeFrame;
use super::spills::meaning_of_count;
use super::words::{device_total, peak_in_words, traced_use};
use super::{Explanation, lds, objects};
use crate::names::display_name;
use crate::program::{FrameSize, Location, Placement, StackObject};
use crate::support::phrase::{abridged, count, list};

/// How many entries of each list an output has room for.
pub struct Room {
    pub frames: usize,
    pub objects: usize,
    /// Of causes of one kind, of variables in LDS, and of places that touch scratch.
    pub entries: usize,
    /// Of a longer call path, this many calls at each end are shown.
    pub path_ends: usize,
    /// What follows a row that stands for several.
    pub hint: &'static str,
}

impl Room {
    /// The entries to show, and the others. A row for the rest never stands for just one.
    fn split<T>(entries: &[T], most: usize) -> (&[T], &[T]) {
        entries.split_at(if entries.len() - entries.len().min(most) <= 1 { entries.len() } else { most })
    }

    pub fn call_path<'a>(&self, symbols: impl Iterator<Item = &'a str>, omitted: usize) -> Option<String> {
        let names = Vec::from_iter(symbols.map(display_name));
        (names.len() > 1).then(|| abridged(names, self.path_ends, omitted).join(" → "))
    }
}

/// Something that takes memory.
#[derive(Default)]
pub struct Part<'a> {
    /// `None` if only the run knows.
    pub bytes: Option<u64>,
    /// The variable, if it has a name.
    pub name: Option<String>,
    /// What it is, or what follows its name.
    pub words: String,
    pub location: Option<&'a Location>,
    /// How it is divided among the threads, for a stack object in LDS.
    pub share: Option<String>,
    /// Why it is in memory.
    pub reason: Option<String>,
}

/// One frame of the deepest path, or what stands for several.
#[derive(Default)]
pub struct Step<'a> {
    pub name: String,
    /// `None` for a row that is not one function's frame.
    pub size: Option<FrameSize>,
    pub bytes: u64,
    pub is_size_known: bool,
    /// The bytes of a recursion's further levels, and the words for them.
    pub further_levels: Option<(u64, &'static str)>,
    pub remarks: Vec<String>,
    pub location: Option<&'a Location>,
    pub objects: Vec<Part<'a>>,
    /// What the frame holds beside its objects.
    pub overhead: Vec<(u64, &'static str)>,
    /// What the function takes beyond its frame.
    pub beyond: Option<String>,
}

/// A cause of a dynamic stack. A remark on the list has only a message.
#[derive(Default)]
pub struct CauseRow<'a> {
    pub label: Option<&'static str>,
    pub message: String,
    pub path: Option<String>,
    pub location: Option<&'a Location>,
}

/// The instructions of one place that touch scratch.
pub struct AccessRow {
    /// `None` for the row that stands for the rest.
    pub loop_depth: Option<u32>,
    pub stores: u32,
    pub loads: u32,
    pub purpose: &'static str,
    pub place: String,
}

impl<'a> Explanation<'a> {
    /// What qualifies the reported size.
    pub fn scratch_remarks(&self) -> Vec<String> {
        let range = self.kernel.reported.scratch_range;
        let mut remarks = Vec::new();
        if range.most != Some(range.least) {
            remarks.push(format!("the compiler will give {range}"));
        }
        for (bytes, what) in &self.assumed {
            remarks.push(format!("{bytes} of them are the compiler's guess for {what}"));
        }
        if self.counts_freed_frames {
            remarks.push("that includes frames which a tail call has freed".into());
        }
        if let Some((program, id)) = self.unit.program.as_ref().zip(self.kernel.function) {
            remarks.extend(RuntimeFrame::of(program, id).map(|frame| frame.in_words()));
        }
        remarks
    }

    /// Why a launch gets what it gets, where that is not simply its scratch.
    pub fn grant_reason(&self) -> Option<String> {
        let kernel = self.kernel;
        if kernel.has_one_stack_size() {
            return None;
        }
        Some(kernel.launch.grant(&kernel.reported, self.unit.target.hardware()).reason(kernel.launch.runtime))
    }

    /// What a trace has on it.
    pub fn launch_remarks(&self) -> Vec<String> {
        let Some(launches) = self.kernel.launches.as_deref() else { return Vec::new() };
        let sizes = launches.lds_by_block_size.keys();
        let mut remarks = vec![traced_use(launches)];
        if sizes.len() > 0 {
            let total = sizes.len();
            remarks.push(format!("its blocks had {} threads", list(sizes.map(u32::to_string), total, 6)));
        }
        remarks
    }

    pub fn device_remark(&self) -> Option<String> {
        let total =
            self.kernel.launch.device_scratch(self.kernel.granted_bytes, self.kernel.reported.wave_size)?;
        (total.bytes > 0).then(|| device_total(&total))
    }

    /// What it spills or, for a prediction, how likely that is and where.
    pub fn spill_remark(&self) -> Option<(String, Option<&'a Location>)> {
        if let Some((function, peak)) = self.predicted_peak {
            return Some((
                format!("{}: {}", peak.risk.word(), peak_in_words(function, peak)),
                peak.location.as_ref(),
            ));
        }
        let counts =
            [(self.kernel.reported.vgpr_spills, ""), (self.kernel.callee_vgpr_spills, " in its callees")];
        let mut parts = Vec::new();
        for (spills, whose) in counts {
            if let Some(spills @ 1..) = spills {
                parts.push(format!("{}{whose}", count(spills as usize, "VGPR")));
            }
        }
        if let Some(spills @ 1..) = self.kernel.reported.sgpr_spills {
            parts.push(format!("{} to the lanes of VGPRs", count(spills as usize, "SGPR")));
        }
        (!parts.is_empty()).then(|| (parts.join(", and "), None))
    }

    pub fn spill_count_remark(&self) -> Option<String> {
        meaning_of_count(&self.kernel.reported, self.unit.target.hardware(), self.inspected.as_ref())
    }

    /// For a kernel that spills to memory, the registers that it may have, and why.
    pub fn budget_remark(&self) -> Option<String> {
        self.spills_to_memory().then(|| RegisterLimits::of(self.unit, self.kernel).budget())
    }

    fn spills_to_memory(&self) -> bool {
        self.kernel.spills_vgprs() && self.kernel.reported.scratch_bytes > 0
    }

    pub fn occupancy_remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if let Some(occupancy) = &self.occupancy {
            let most = self.unit.target.hardware().waves_per_simd;
            let limit =
                limiter(occupancy, &self.kernel.reported).map(|limit| format!(", limited by {limit}"));
            remarks.push(format!(
                "{} of {most} waves per SIMD{}",
                occupancy.waves,
                limit.unwrap_or_default()
            ));
        }
        // Fewer registers are no way forward for a kernel that has too few.
        if !self.spills_to_memory() {
            remarks.extend(self.next_occupancy.as_ref().map(next_wave));
        }
        remarks.extend(self.occupancy_by_block_size.as_deref().and_then(waves_by_block_size));
        remarks
    }

    /// The deepest path, whose rows add up to what the kernel needs.
    pub fn steps(&self, room: &Room) -> Vec<Step<'a>> {
        let path = &self.deepest_path;
        let mut by_size = Vec::from_iter(0..path.len());
        by_size.sort_by_key(|&depth| {
            Reverse((depth == 0 || depth + 1 == path.len(), path[depth].total_bytes()))
        });
        let mut is_kept = vec![false; path.len()];
        by_size.iter().take(room.frames).for_each(|&depth| is_kept[depth] = true);

        let frames = Vec::from_iter(is_kept.into_iter().zip(path));
        let mut steps = Vec::new();
        for run in frames.chunk_by(|one, next| !one.0 && !next.0) {
            steps.push(match run {
                [(_, frame)] => step(frame, room),
                _ => {
                    let bytes = run.iter().map(|(_, frame)| frame.total_bytes()).fold(0, u64::saturating_add);
                    other_step(bytes, count(run.len(), "smaller frame") + room.hint)
                }
            });
        }
        if self.omitted_bytes > 0 {
            steps.push(other_step(
                self.omitted_bytes,
                "the rest of the path, which is too long to list".into(),
            ));
        }
        let hidden_bytes = self.unlisted_bytes().saturating_sub(self.omitted_bytes);
        if hidden_bytes > 0 {
            let words = if path.is_empty() {
                "the descriptor gives only the total"
            } else {
                "in frames whose size the machine code does not show"
            };
            steps.push(other_step(hidden_bytes, words.into()));
        }
        steps
    }

    pub fn causes_title(&self) -> &'static str {
        if self.kernel.reported.has_dynamic_stack() {
            "Why the stack is dynamic"
        } else {
            "What the compiler could not count"
        }
    }

    pub fn cause_rows(&self, room: &Room) -> Vec<CauseRow<'a>> {
        let mut rows = Vec::new();
        for of_kind in self.causes.chunk_by(|one, next| one.kind == next.kind) {
            let label = Some(of_kind[0].kind.label());
            let (shown, others) = Room::split(of_kind, room.entries);
            for cause in shown {
                let path = room.call_path(cause.path.iter().copied(), cause.path_omits);
                rows.push(CauseRow { label, message: cause.message.clone(), path, location: cause.location });
            }
            if !others.is_empty() {
                rows.push(CauseRow {
                    label,
                    message: format!("{} more{}", others.len(), room.hint),
                    ..CauseRow::default()
                });
            }
        }
        let cut_short = "There are more than can be listed for so many kernels; choose one with `--kernel`.";
        let remarks = self.caveat.into_iter().chain(self.are_causes_cut_short.then_some(cut_short));
        rows.extend(remarks.map(|remark| CauseRow { message: remark.into(), ..CauseRow::default() }));
        rows
    }

    /// They add up to its LDS.
    pub fn lds_rows(&self, room: &Room) -> Vec<Part<'a>> {
        let sum = |parts: &[lds::Part<'_>]| parts.iter().map(|part| part.bytes).fold(0, u64::saturating_add);
        let own = self.kernel.reported.lds_bytes;
        let total = self.kernel.lds_bytes();
        let (shown, others) = Room::split(&self.lds, room.entries);
        let unnamed = if self.lds.is_empty() { "in variables whose names are not kept" } else { "padding" };
        let rests = [
            (sum(others), count(others.len(), "smaller variable")),
            (own.saturating_sub(sum(&self.lds)), unnamed.into()),
            (total - own, "added by the launch".into()),
        ];
        let telling = rests.into_iter().filter(|&(bytes, _)| bytes > 0);
        shown.iter().map(lds_row).chain(telling.map(|(bytes, words)| other_part(bytes, words))).collect()
    }

    /// Deepest loops first.
    pub fn access_rows(&self, room: &Room) -> Vec<AccessRow> {
        let spots = self.inspected.as_ref().map(|inspected| inspected.spots()).unwrap_or_default();
        let (shown, others) = Room::split(&spots, room.entries);
        let mut rows = Vec::new();
        for spot in shown {
            let mut place = spot.place();
            if !spot.function.is_kernel {
                place += &format!(" in {}", display_name(&spot.function.name));
            }
            let loop_depth = Some(spot.first.loop_depth);
            rows.push(AccessRow {
                loop_depth,
                stores: spot.stores,
                loads: spot.loads,
                purpose: spot.first.kind.word(),
                place,
            });
        }
        if !others.is_empty() {
            rows.push(AccessRow {
                loop_depth: None,
                stores: others.iter().map(|spot| spot.stores).sum(),
                loads: others.iter().map(|spot| spot.loads).sum(),
                purpose: "",
                place: count(others.len(), "more place") + room.hint,
            });
        }
        rows
    }
}

fn step<'a>(frame: &PathFrame<'a>, room: &Room) -> Step<'a> {
    let repeated = frame.step.repeated_bytes;
    let mut step = Step {
        name: display_name(&frame.function.name),
        size: Some(frame.function.frame.size),
        bytes: frame.step.bytes,
        is_size_known: frame.is_size_known,
        further_levels: (repeated > 0)
            .then_some((repeated, "its further levels, to the depth in your facts")),
        remarks: frame.remarks.clone(),
        location: frame.called_at.or(frame.function.location.as_ref()),
        ..Step::default()
    };
    if !frame.step.leaves_by_tail_call {
        let objects = frame.objects();
        let (shown, others) = Room::split(&objects, room.objects);
        step.objects.extend(shown.iter().map(|object| object_row(object)));
        if !others.is_empty() {
            step.objects.push(other_part(static_bytes(others), count(others.len(), "smaller object")));
        }
        step.overhead = frame.overhead();
        step.beyond = frame.beyond_frame();
    }
    step
}

fn other_step<'a>(bytes: u64, name: String) -> Step<'a> {
    Step { name, bytes, is_size_known: true, ..Step::default() }
}

fn other_part<'a>(bytes: u64, words: String) -> Part<'a> {
    Part { bytes: Some(bytes), words, ..Part::default() }
}

fn object_row(object: &StackObject) -> Part<'_> {
    let mut words = match (object.name.as_str(), &object.type_name) {
        ("", Some(type_name)) => format!("(unnamed {type_name})"),
        ("", None) => "(unnamed)".into(),
        _ => String::new(),
    };
    match (object.placement, object.rounds) {
        (Placement::Dynamic { in_loop: true }, Some(rounds)) => {
            words += &format!(" (allocated {rounds} times in a loop)")
        }
        (Placement::Dynamic { in_loop: true }, None) => words += " (allocated in a loop)",
        (Placement::Dynamic { .. }, _) => words += " (allocated at run time)",
        _ => {}
    }
    Part {
        bytes: object.total_bytes(),
        name: Some(object.name.clone()).filter(|name| !name.is_empty()),
        words,
        location: object.location.as_ref(),
        share: None,
        reason: reason(object),
    }
}

fn lds_row<'a>(variable: &lds::Part<'a>) -> Part<'a> {
    let each = variable.promoted.and_then(|object| object.bytes);
    Part {
        bytes: Some(variable.bytes),
        name: Some(variable.name.clone()),
        words: variable.remark.map(|remark| format!(" ({remark})")).unwrap_or_default(),
        location: variable.location,
        share: each.map(|each| format!("{each} bytes for each of {} threads", variable.bytes / each.max(1))),
        reason: variable.promoted.and_then(reason),
    }
}

fn reason(object: &StackObject) -> Option<String> {
    objects::reason(object).map(|reason| format!("it {reason}"))
}
