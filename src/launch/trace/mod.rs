//! The launches that a program really made, from rocprofv3's records or HIP's log.
//!
//! Each reader streams its file and keeps only a summary for each kernel.

mod agents;
mod database;
mod hip_log;
mod launches;
mod matching;
mod rocprof_csv;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use launches::Packet;
pub use launches::{LaunchSummary, Launches};
use matching::NameIndex;
use rustc_hash::FxBuildHasher;

use super::device::Device;
use crate::containers::TraceForm;
use crate::support::problem::Problem;
use crate::target::Target;

/// How the names of the kernels begin that HIP launches by itself, to copy or fill memory.
const RUNTIME_PREFIX: &str = "__amd_rocclr_";
const BUFFER_BYTES: usize = 1 << 16;

#[derive(Debug, Default)]
pub struct Trace {
    /// By the name that the trace gives.
    kernels: IndexMap<String, Launches, FxBuildHasher>,
    /// Of all kernels together. `None` if no launch was timed.
    total_ns: Option<u64>,
    /// Those that ran the kernels, or all that the machine has where the trace does not say.
    gpus: Vec<Gpu>,
    names: NameIndex,
}

/// A GPU, as far as the trace describes it.
#[derive(Debug, Clone, PartialEq)]
struct Gpu {
    target: Target,
    device: Option<Device>,
}

impl Trace {
    pub fn read(paths: &[PathBuf]) -> Result<Self, Problem> {
        let mut trace = Self::default();
        for path in paths {
            trace.add_file(path).map_err(|problem| problem.at(path.display()))?;
        }
        if let (true, Some(path)) = (trace.kernels.is_empty(), paths.first()) {
            return Err(no_launch().at(path.display()));
        }
        trace.total_ns =
            trace.kernels.values().filter_map(|kernel| kernel.total_ns).reduce(u64::saturating_add);
        trace.names = NameIndex::of(trace.kernels.keys());
        Ok(trace)
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Problem> {
        if path.is_dir() {
            return Err(Problem::input(
                "it is a folder; give --trace the `kernel_trace.csv` or the database in it",
            ));
        }
        let mut input = BufReader::with_capacity(BUFFER_BYTES, File::open(path).map_err(unreadable)?);
        let launches_before = self.launches_in_all();
        match TraceForm::of(input.fill_buf().map_err(unreadable)?) {
            Some(TraceForm::Agents) => {
                self.gpus.extend(agents::read_csv(input)?.into_iter().map(|agent| agent.gpu));
                return Ok(());
            }
            Some(TraceForm::Csv) => rocprof_csv::read(input, path, self)?,
            Some(TraceForm::Database) => database::read(path, self)?,
            // A program's own output can come long before HIP's first line.
            Some(TraceForm::Log) | None => hip_log::read(input, self)?,
        }
        if self.launches_in_all() == launches_before { Err(no_launch()) } else { Ok(()) }
    }

    fn launches_in_all(&self) -> u64 {
        self.kernels.values().map(|kernel| kernel.count).sum()
    }

    /// The position of the kernel with this name, which is added if it is new.
    fn position_of(&mut self, name: &str) -> usize {
        match self.kernels.get_index_of(name) {
            Some(position) => position,
            None => self.kernels.insert_full(name.to_owned(), Launches::default()).0,
        }
    }

    fn add_launch(&mut self, name: &str, packet: Packet, duration_ns: u64) {
        let position = self.position_of(name);
        let launches = &mut self.kernels[position];
        launches.count += 1;
        launches.add_time(duration_ns);
        launches.add_packet(packet);
    }

    /// The processor that it ran on, if there is just one.
    pub fn target(&self) -> Option<&Target> {
        let first = &self.gpus.first()?.target;
        self.gpus.iter().all(|gpu| gpu.target == *first).then_some(first)
    }

    /// The GPU that it ran on, if there is just one kind and the trace says enough of it.
    pub fn device(&self) -> Option<Device> {
        self.target()?;
        let mut devices = self.gpus.iter().filter_map(|gpu| gpu.device);
        let first = devices.next()?;
        devices.all(|device| device == first).then_some(first)
    }

    /// For each of `symbols`, the positions of the traced names that stand for it and for none of the others.
    pub fn assign(&self, symbols: &[&str]) -> Vec<Vec<usize>> {
        self.names.assign(symbols)
    }

    /// The launches of the kernels at these positions, together.
    pub fn launches(&self, positions: &[usize]) -> Launches {
        let mut all = Launches::default();
        for &position in positions {
            all.absorb(&self.kernels[position]);
        }
        if let Some(whole_ns) = self.total_ns {
            let own_ns = *all.total_ns.get_or_insert(0);
            all.time_share = Some(own_ns as f64 / whole_ns.max(1) as f64);
        }
        all
    }

    /// The program's kernels, each with its position and its name in the trace.
    pub fn own_kernels(&self) -> impl Iterator<Item = (usize, &str, &Launches)> {
        let all =
            self.kernels.iter().enumerate().map(|(position, (name, launches))| (position, &**name, launches));
        all.filter(|(_, name, _)| !name.starts_with(RUNTIME_PREFIX))
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    Problem::input(format!("cannot read the trace: {cause}"))
}

fn no_launch() -> Problem {
    Problem::input(
        "it records no launch; --trace takes the CSV or the database of `rocprofv3 --kernel-trace`, or HIP's log \
         under AMD_LOG_LEVEL=5",
    )
}
