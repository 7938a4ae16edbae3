//! How many more registers a function may hold once its arithmetic has moved down to where it is used.
//!
//! Upstream: `SinkingPass`, which moves a result that only later blocks use, and leaves behind the loads that it is made of.
//!
//! This is only a quick bound, which decides whether running that pass is worth its time.

use super::code::{Code, Effect};

pub fn most_left_behind(code: &Code<'_>) -> u32 {
    let mut is_used_in_place = vec![false; code.files.len()];
    let mut is_used_by_sunk = vec![false; code.files.len()];
    for &(value, _) in code.blocks.iter().flat_map(|block| &block.handed_on) {
        is_used_in_place[value as usize] = true;
    }
    let mut left_behind = 0;
    for (number, block) in code.blocks.iter().enumerate() {
        for step in code.steps[block.steps.clone()].iter().rev() {
            let stays = step.effect != Effect::None
                || step.writes.clone().any(|register| is_used_in_place[register as usize]);
            if stays {
                let kept = step.writes.clone().filter(|&register| is_used_by_sunk[register as usize]);
                left_behind += kept.filter(|&register| code.is_vector(register)).count() as u32;
            }
            let marks = if stays { &mut is_used_in_place } else { &mut is_used_by_sunk };
            for &read in code.reads(step).iter().filter(|&&read| code.homes[read as usize] as usize == number)
            {
                marks[read as usize] = true;
            }
        }
    }
    left_behind
}
