//! The *granted* figure, device-wide scratch and occupancy.

mod device;
mod kernel;
mod next_wave;
mod occupancy;
mod runtime;
mod settings;
mod trace;

pub use device::DeviceScratch;
pub use kernel::Launch;
pub use next_wave::{Need, NextOccupancy};
pub use occupancy::{BlockOccupancy, Limiter, Occupancy, largest_block, vgpr_budget};
pub use runtime::{Decider, Grant, Runtime};
pub use settings::Settings;
pub use trace::{LaunchSummary, Launches, Trace};
