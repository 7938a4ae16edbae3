//! The most registers that are live within one block.
//!
//! Upstream: `GCNUpwardRPTracker`.

use super::code::{Code, Effect, Register, Step};

#[derive(Default)]
pub struct Peaks {
    pub vector: u32,
    /// How many steps follow that peak.
    pub steps_after: usize,
    /// `None` if it makes no call.
    pub vector_across_calls: Option<u32>,
    /// Those of them that belong to wide tuples.
    pub tuples_across_calls: u32,
    pub vector_at_end: u32,
    pub scalar_at_end: u32,
}

pub struct Walk<'a, 'm> {
    code: &'a Code<'m>,
    /// By register, the last walk in which it is live. Numbering the walks saves clearing this.
    live_in: Vec<u32>,
    number: u32,
}

impl<'a, 'm> Walk<'a, 'm> {
    pub fn new(code: &'a Code<'m>) -> Self {
        Self { code, live_in: vec![0; code.files.len()], number: 0 }
    }

    /// `steps` come last first. `end` holds the registers that outlive them.
    pub fn backwards(&mut self, steps: impl Iterator<Item = &'a Step<'m>>, end: &[Register]) -> Peaks {
        self.number += 1;
        let mut live = self.revive(end);
        let scalar_at_end = end.len() as u32 - live;
        let mut peaks = Peaks { vector: live, vector_at_end: live, scalar_at_end, ..Peaks::default() };
        for (steps_after, step) in steps.enumerate() {
            let while_running = live + step.temporaries;
            for written in step.writes.clone() {
                live -= u32::from(std::mem::take(&mut self.live_in[written as usize]) == self.number);
            }
            if step.effect == Effect::Wall && step.source.is_real_call() {
                peaks.vector_across_calls = peaks.vector_across_calls.max(Some(live));
                peaks.tuples_across_calls = peaks.tuples_across_calls.max(self.live_in_tuples());
            }
            live += self.revive(self.code.reads(step));
            if live.max(while_running) > peaks.vector {
                peaks.vector = live.max(while_running);
                peaks.steps_after = steps_after;
            }
        }
        peaks
    }

    fn live_in_tuples(&self) -> u32 {
        /// Limit: it keeps the work for each call constant.
        const MOST_TUPLES: usize = 256;
        let registers = self.code.wide_tuples.iter().take(MOST_TUPLES).cloned().flatten();
        registers.filter(|&register| self.live_in[register as usize] == self.number).count() as u32
    }

    /// Marks the vector registers among these as live, and counts those that were not.
    fn revive(&mut self, registers: &[Register]) -> u32 {
        let vectors = registers.iter().filter(|&&register| self.code.is_vector(register));
        let revived = vectors.filter(|&&register| {
            std::mem::replace(&mut self.live_in[register as usize], self.number) != self.number
        });
        revived.count() as u32
    }
}
