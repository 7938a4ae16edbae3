//! The *granted* figure, device-wide scratch and occupancy.

mod device;
mod next_wave;
mod occupancy;
mod runtime;
mod settings;

pub use device::DeviceScratch;
pub use next_wave::{Need, NextOccupancy};
pub use occupancy::{BlockOccupancy, Limiter, Occupancy, largest_block, vgpr_budget};
pub use runtime::{Grant, Runtime};
pub use settings::{Launch, Settings};
