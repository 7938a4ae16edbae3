//! What a kernel would have to give up for more waves.

use serde::Serialize;

use super::kernel::Block;
use super::{Launch, Limiter, Occupancy};
use crate::program::Figures;
use crate::target::Hardware;

#[derive(Debug, Clone, Serialize)]
pub struct NextOccupancy {
    pub waves: u32,
    pub needs: Vec<Need>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Need {
    pub resource: Limiter,
    pub at_most: u64,
    #[serde(skip)]
    pub has: u64,
}

impl NextOccupancy {
    /// `None` if using fewer registers and less LDS would not give more waves.
    pub fn of(figures: &Figures, launch: &Launch, hardware: &'static Hardware) -> Option<Self> {
        let now = launch.occupancy(figures, hardware)?;
        let block = launch.block(figures);
        let trial = Trial { figures, hardware, block_size: block.threads };
        if now.limited_by == Limiter::WavesPerEu || trial.waves_with(&[]) <= now.waves {
            return None;
        }
        let used = [
            (Limiter::Vgprs, figures.vgprs?.into()),
            (Limiter::Sgprs, figures.sgprs.unwrap_or(0).into()),
            (Limiter::Lds, block.lds_bytes),
        ];
        let limits = used.map(|(resource, has)| trial.most_that_beats(now.waves, resource, has));
        let needs: Vec<Need> = limits.into_iter().filter(|need| need.at_most < need.has).collect();
        if needs.is_empty() {
            return None;
        }
        Some(Self { waves: trial.waves_with(&limits), needs })
    }
}

/// A kernel whose registers and LDS can be varied.
struct Trial<'a> {
    figures: &'a Figures,
    hardware: &'static Hardware,
    block_size: Option<u32>,
}

impl Trial<'_> {
    /// Its waves if it used all that `limits` allow, and nothing of the resources that they leave out.
    fn waves_with(&self, limits: &[Need]) -> u32 {
        let amount =
            |resource| limits.iter().find(|need| need.resource == resource).map_or(0, |need| need.at_most);
        let figures = Figures {
            vgprs: amount(Limiter::Vgprs).try_into().ok(),
            sgprs: amount(Limiter::Sgprs).try_into().ok(),
            reserved_vgprs: None,
            reserved_sgprs: None,
            ..self.figures.clone()
        };
        let block = Block { threads: self.block_size, lds_bytes: amount(Limiter::Lds) };
        let occupancy = Occupancy::of(&figures, self.hardware, block);
        occupancy.map_or(0, |occupancy| occupancy.waves)
    }

    /// Bisects for the most of one resource, up to what the kernel `has`, that allows more than `waves`.
    fn most_that_beats(&self, waves: u32, resource: Limiter, has: u64) -> Need {
        let mut best = Need { resource, at_most: 0, has };
        let mut too_much = has.saturating_add(1);
        while too_much - best.at_most > 1 {
            let middle = Need { at_most: best.at_most.midpoint(too_much), ..best };
            if self.waves_with(&[middle]) > waves {
                best = middle;
            } else {
                too_much = middle.at_most;
            }
        }
        best
    }
}
