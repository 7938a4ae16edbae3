//! What is kept of one kernel's launches.

use std::collections::BTreeMap;

use serde::Serialize;

/// What one dispatch packet asks for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Packet {
    pub threads: u32,
    /// The kernel's own and the launch's together. Not every trace has that.
    pub lds_bytes: Option<u64>,
    /// Per lane.
    pub granted_bytes: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Launches {
    pub count: u64,
    pub total_ns: Option<u64>,
    /// Its part of the time of all traced kernels, from 0 to 1.
    pub time_share: Option<f64>,
    /// For each block size, the most LDS that such a launch had, if that is known.
    pub lds_by_block_size: BTreeMap<u32, Option<u64>>,
    /// The least stack that a launch got.
    pub granted_bytes: Option<u64>,
}

/// A kernel's launches in a trace.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LaunchSummary {
    /// 0 for a kernel that the trace does not have.
    pub count: u64,
    /// Their time together. `None` for a log.
    pub total_ns: Option<u64>,
    /// That as a part of the time of all traced kernels, from 0 to 1.
    pub time_share: Option<f64>,
    /// The threads of their blocks, in rising order.
    pub block_sizes: Vec<u32>,
    /// The most LDS that one had, the kernel's own included. `None` if the trace does not say.
    pub lds_bytes: Option<u64>,
    /// The least stack that one got, per lane.
    pub granted_bytes: Option<u64>,
}

impl Launches {
    pub fn summary(&self) -> LaunchSummary {
        LaunchSummary {
            count: self.count,
            total_ns: self.total_ns,
            time_share: self.time_share,
            block_sizes: self.lds_by_block_size.keys().copied().collect(),
            lds_bytes: self.lds_bytes(),
            granted_bytes: self.granted_bytes,
        }
    }

    pub fn time_percent(&self) -> Option<u64> {
        self.time_share.map(|share| (share * 100.0).round() as u64)
    }

    /// The most that a launch had, the kernel's own included.
    pub fn lds_bytes(&self) -> Option<u64> {
        self.lds_by_block_size.values().copied().max().flatten()
    }

    /// Whether it was launched, and the trace does not say how.
    pub fn lacks_packets(&self) -> bool {
        self.count > 0 && self.granted_bytes.is_none()
    }

    /// Larger for a kernel that takes more time, or without times for one that is launched more often.
    pub fn weight(&self) -> (u64, u64) {
        (self.total_ns.unwrap_or(0), self.count)
    }

    pub(super) fn add_time(&mut self, duration_ns: u64) {
        self.total_ns = Some(self.total_ns.unwrap_or(0).saturating_add(duration_ns));
    }

    pub(super) fn add_packet(&mut self, packet: Packet) {
        self.add_block(packet.threads, packet.lds_bytes);
        self.add_grant(packet.granted_bytes);
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.count += other.count;
        if let Some(duration_ns) = other.total_ns {
            self.add_time(duration_ns);
        }
        if let Some(bytes) = other.granted_bytes {
            self.add_grant(bytes);
        }
        for (&threads, &lds_bytes) in &other.lds_by_block_size {
            self.add_block(threads, lds_bytes);
        }
    }

    fn add_block(&mut self, threads: u32, lds_bytes: Option<u64>) {
        let most = self.lds_by_block_size.entry(threads).or_default();
        *most = lds_bytes.max(*most);
    }

    fn add_grant(&mut self, bytes: u64) {
        self.granted_bytes = Some(self.granted_bytes.map_or(bytes, |least| least.min(bytes)));
    }
}

/// The threads of a block with these sides.
pub(super) fn threads_of(sides: [u64; 3]) -> Option<u32> {
    let threads = sides.into_iter().try_fold(1, u64::checked_mul)?;
    u16::try_from(threads).ok().filter(|&threads| threads > 0).map(u32::from)
}
