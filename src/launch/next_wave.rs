//! What a kernel would have to give up for more waves.

use serde::Serialize;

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

const RESOURCES: [Limiter; 3] = [Limiter::Vgprs, Limiter::Sgprs, Limiter::Lds];

impl NextOccupancy {
    /// `None` if using less of those resources would not give more waves.
    pub fn of(figures: &Figures, launch: &Launch, hardware: &'static Hardware) -> Option<Self> {
        let now = launch.occupancy(figures, hardware)?;
        let has = [figures.vgprs?.into(), figures.sgprs.unwrap_or(0).into(), launch.lds_bytes(figures)];
        let waves_with = |[vgprs, sgprs, lds_bytes]: [u64; 3]| {
            let (vgprs, sgprs) = (vgprs.try_into().ok(), sgprs.try_into().ok());
            let figures =
                Figures { vgprs, sgprs, reserved_vgprs: None, reserved_sgprs: None, ..figures.clone() };
            Occupancy::of(&figures, hardware, lds_bytes, launch.block_size).map_or(0, |found| found.waves)
        };
        if now.limited_by == Limiter::WavesPerEu || waves_with([0; 3]) <= now.waves {
            return None;
        }
        let most_of = |resource: usize| {
            let (mut enough, mut too_much) = (0, has[resource] + 1);
            while too_much - enough > 1 {
                let (middle, mut amounts) = (enough.midpoint(too_much), [0; 3]);
                amounts[resource] = middle;
                *if waves_with(amounts) > now.waves { &mut enough } else { &mut too_much } = middle;
            }
            enough
        };
        let most: [u64; 3] = std::array::from_fn(most_of);
        let need = |index: usize| Need { resource: RESOURCES[index], at_most: most[index], has: has[index] };
        let needs: Vec<Need> = (0..3).map(need).filter(|need| need.at_most < need.has).collect();
        (!needs.is_empty()).then(|| Self { waves: waves_with(most), needs })
    }
}
