//! A kernel's source lines, each with its live registers, its scratch instructions and its variables in memory.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::shared::text;
use crate::analysis::explain::machine::register_budget;
use crate::analysis::explain::{Explanation, objects};
use crate::output::excerpt::{Sources, Withheld};
use crate::program::{Location, StackObject};

const MOST_LINES: usize = 400;
/// A gap of up to this many lines is filled, so that the rest reads as source.
const SHORT_GAP: u32 = 3;
const LONGEST_LINE: usize = 400;

#[derive(Serialize)]
pub struct Listing {
    budget: u32,
    files: Vec<(String, Vec<Row>)>,
    /// The lines with fewest live registers, which were left out.
    more: usize,
}

/// A line's number, text, live registers, stores, loads and remarks.
type Row = (u32, String, Option<u32>, u32, u32, Vec<String>);

#[derive(Default)]
struct Line {
    live: Option<u32>,
    stores: u32,
    loads: u32,
    remarks: Vec<String>,
}

#[derive(Default)]
struct Lines(BTreeMap<Location, Line>);

impl Listing {
    /// `None` without debug information. Without `sources`, lines have no text.
    pub fn of(explanation: &Explanation<'_>, mut sources: Option<&mut Sources>) -> Option<Self> {
        let mut lines = Lines::of(explanation);
        let more = lines.keep_most_telling();
        if let Some(sources) = &mut sources {
            lines.fill_gaps(sources);
        }
        let mut files: Vec<(String, Vec<Row>)> = Vec::new();
        for (place, mut line) in lines.0 {
            let source = sources.as_mut().and_then(|sources| sources.line(&place)).unwrap_or_default();
            if files.last().is_none_or(|(file, _)| *file != text(&place.file)) {
                let withheld = sources.as_mut().and_then(|sources| sources.withheld(&place));
                line.remarks.extend(withheld.and_then(Withheld::remark).map(text));
            }
            let row = (place.line, shown(&source), line.live, line.stores, line.loads, line.remarks);
            match files.last_mut().filter(|(file, _)| *file == text(&place.file)) {
                Some((_, rows)) => rows.push(row),
                None => files.push((text(&place.file), vec![row])),
            }
        }
        let measured = register_budget(&explanation.kernel.reported, explanation.unit.target.hardware());
        let budget = explanation.predicted_peak.map_or(measured, |(_, peak)| peak.budget);
        (!files.is_empty()).then_some(Self { budget, files, more })
    }
}

fn shown(source: &str) -> String {
    let start: String = source.chars().take(LONGEST_LINE).collect();
    let cut = if start.len() < source.len() { "…" } else { "" };
    text(start.trim_end().replace('\t', "  ") + cut)
}

impl Lines {
    fn of(explanation: &Explanation<'_>) -> Self {
        let mut lines = Self::default();
        if let Some(inspected) = &explanation.inspected {
            for pressure in inspected.pressure().into_iter().flatten().flat_map(|(_, lines)| lines) {
                lines.at(pressure.location.as_ref(), |line| {
                    line.live = line.live.max(Some(pressure.live_vgprs))
                });
            }
            for spot in inspected.spots() {
                lines.at(spot.line.as_ref(), |line| {
                    line.stores += spot.stores;
                    line.loads += spot.loads;
                });
            }
        }
        if let Some((_, peak)) = explanation.predicted_peak {
            lines.at(peak.location.as_ref(), |line| {
                line.live = peak.live_vgprs;
                line.remarks.push("registers are predicted to peak here".into());
            });
        }
        for object in explanation.deepest_path.iter().flat_map(|frame| frame.objects()) {
            lines.add_object(object, "scratch");
        }
        for part in &explanation.lds {
            match part.promoted {
                Some(object) => lines.add_object(object, "LDS for each thread"),
                None => {
                    lines.remark(part.location, format!("`{}` takes {} bytes of LDS", part.name, part.bytes))
                }
            }
        }
        lines
    }

    fn add_object(&mut self, object: &StackObject, memory: &str) {
        let name = objects::name(object);
        let size = object.bytes.map_or("an unknown amount".into(), |bytes| format!("{bytes} bytes"));
        self.remark(object.location.as_ref(), format!("{name} takes {size} of {memory}"));
        if let Some((reason, words)) = object.reason.as_ref().zip(objects::reason(object)) {
            self.remark(reason.location.as_ref(), format!("{name} {words}"));
        }
    }

    fn remark(&mut self, place: Option<&Location>, remark: String) {
        self.at(place, |line| line.remarks.push(text(remark)));
    }

    fn at(&mut self, place: Option<&Location>, change: impl FnOnce(&mut Line)) {
        if let Some(place) = place.filter(|place| place.line > 0) {
            change(self.0.entry(place.whole_line()).or_default());
        }
    }

    /// Gives how many were left out.
    fn keep_most_telling(&mut self) -> usize {
        let mut lines = Vec::from_iter(std::mem::take(&mut self.0));
        let more = lines.len().saturating_sub(MOST_LINES);
        lines.sort_by_key(|(_, line)| {
            Reverse((!line.remarks.is_empty(), line.stores + line.loads, line.live))
        });
        self.0.extend(lines.into_iter().take(MOST_LINES));
        more
    }

    fn fill_gaps(&mut self, sources: &mut Sources) {
        let places = Vec::from_iter(self.0.keys().cloned());
        for (one, next) in places.iter().zip(places.iter().skip(1)) {
            let is_short = one.file == next.file && next.line.saturating_sub(one.line) <= SHORT_GAP + 1;
            if is_short && sources.line(one).is_some() {
                for line in one.line.saturating_add(1)..next.line {
                    self.0.entry(Location { line, ..one.clone() }).or_default();
                }
            }
        }
    }
}
