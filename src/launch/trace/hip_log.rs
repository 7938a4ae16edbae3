//! HIP's log, and the packet that it prints after a fault.
//!
//! One line names a kernel, and a later one has its packet but no name. HIP's own kernels can come between the two,
//! so names wait on a stack.

use std::io::{BufRead, Read};

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::launches::threads_of;
use super::{Gpu, Packet, RUNTIME_PREFIX, Trace, unreadable};
use crate::support::problem::Problem;

/// The rest of a longer line counts as another.
const LONGEST_LINE: u64 = 1 << 20;
/// Below level 4 or 5 no packet ever comes.
const MOST_WAITING: usize = 16;
/// A line that has none of these is passed over undecoded.
const MARKERS: [&str; 6] = ["Name", "workgroup=", "_seg_size=", "VGPU", "kernel: ", "Stepping: "];

pub(super) fn read(mut input: impl BufRead, trace: &mut Trace) -> Result<(), Problem> {
    let markers = MARKERS.map(Finder::new);
    let mut log = Log {
        trace,
        waiting: FxHashMap::default(),
        by_address: FxHashMap::default(),
        fault: Fault::default(),
    };
    let mut line = Vec::new();
    while input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).map_err(unreadable)? > 0 {
        if markers.iter().any(|marker| marker.find(&line).is_some()) {
            log.add_line(String::from_utf8_lossy(&line).trim_end());
        }
        line.clear();
    }
    Ok(())
}

struct Log<'a> {
    trace: &'a mut Trace,
    /// The kernels whose packets are still to come, by the thread that launches them if the log says.
    waiting: FxHashMap<u64, Vec<usize>>,
    /// The kernel at each address, as far as packets have shown that beyond doubt.
    by_address: FxHashMap<u64, usize>,
    fault: Fault,
}

/// The parts of a fault's report that have come. Its packet takes several lines, and its name comes before or after.
#[derive(Default)]
struct Fault {
    kernel: Option<usize>,
    threads: Option<u32>,
    packet: Option<Packet>,
}

impl Log<'_> {
    fn add_line(&mut self, line: &str) {
        if let Some(name) = after(line, "ShaderName : ") {
            self.add_name(name.split(", device id").next().unwrap_or(name), line);
        } else if let Some(name) = after(line, "Kernel Name: ") {
            self.fault = Fault { kernel: Some(self.trace.position_of(name)), ..Fault::default() };
        } else if let Some(name) = faulting_kernel(line) {
            if self.fault.packet.is_some() {
                self.fault.kernel = Some(self.trace.position_of(name));
            }
        } else if let Some(version) = after(line, "Gfx Major/Minor/Stepping: ") {
            self.trace.gpus.extend(gpu_of_version(version));
        } else {
            self.add_packet_line(line);
        }
        self.settle_fault();
    }

    fn add_name(&mut self, name: &str, line: &str) {
        let kernel = self.trace.position_of(name);
        self.trace.kernels[kernel].count += 1;
        let waiting = self.waiting.entry(thread_of(line)).or_default();
        if waiting.len() == MOST_WAITING {
            waiting.remove(0);
        }
        waiting.push(kernel);
    }

    fn add_packet_line(&mut self, line: &str) {
        let threads = block_in(line);
        let sizes = number_after(line, "private_seg_size=").zip(number_after(line, "group_seg_size="));
        let packet = |threads, (granted_bytes, lds_bytes)| Packet {
            threads,
            lds_bytes: Some(lds_bytes),
            granted_bytes,
        };
        match (threads, sizes) {
            (Some(threads), Some(sizes)) if self.fault.kernel.is_none() && !line.contains("VGPU") => {
                if let Some(kernel) = self.owner_of_packet(line) {
                    self.trace.kernels[kernel].add_packet(packet(threads, sizes));
                }
            }
            (_, Some(sizes)) => {
                self.fault.packet =
                    threads.or(self.fault.threads.take()).map(|threads| packet(threads, sizes));
            }
            (Some(threads), None) => self.fault.threads = Some(threads),
            (None, None) => {}
        }
    }

    /// The last name that waits, unless the packet's address shows it to be an earlier one, from another thread.
    fn owner_of_packet(&mut self, line: &str) -> Option<usize> {
        let waiting = self.waiting.get_mut(&thread_of(line))?;
        let address = hexadecimal_after(line, "kernel_obj=0x");
        let known = address.and_then(|address| self.by_address.get(&address));
        if let Some(position) = waiting.iter().rposition(|kernel| Some(kernel) == known) {
            return Some(waiting.remove(position));
        }
        let kernel = waiting.pop()?;
        let is_runtimes = self.trace.kernels.get_index(kernel)?.0.starts_with(RUNTIME_PREFIX);
        if let Some(address) = address
            && (waiting.is_empty() || is_runtimes)
        {
            self.by_address.insert(address, kernel);
        }
        Some(kernel)
    }

    /// A log may have counted the launch that faulted already.
    fn settle_fault(&mut self) {
        if let Fault { kernel: Some(kernel), packet: Some(packet), .. } = self.fault {
            let launches = &mut self.trace.kernels[kernel];
            launches.count = launches.count.max(1);
            launches.add_packet(packet);
            self.fault = Fault::default();
        }
    }
}

fn after<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    Some(line.split_once(marker)?.1.trim_start())
}

fn number_after(line: &str, marker: &str) -> Option<u64> {
    after(line, marker)?.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

fn hexadecimal_after(line: &str, marker: &str) -> Option<u64> {
    let digits = after(line, marker)?.split(|letter: char| !letter.is_ascii_hexdigit()).next()?;
    u64::from_str_radix(digits, 16).ok()
}

/// 0 where the log does not say. Processes that share a log can have equal thread addresses.
fn thread_of(line: &str) -> u64 {
    let Some((prefix, _)) = line.split_once(']') else { return 0 };
    let thread = after(prefix, "tid:").and_then(|rest| hexadecimal_after(rest, "0x"));
    thread.unwrap_or(0) ^ number_after(prefix, "pid:").unwrap_or(0).rotate_right(16)
}

/// The threads of `workgroup=[64, 4, 1]`.
fn block_in(line: &str) -> Option<u32> {
    let mut sides = after(line, "workgroup=[")?.split([',', ']']).map(|side| side.trim().parse().ok());
    threads_of([sides.next()??, sides.next()??, sides.next()??])
}

/// The name in `Memory Fault Error [host: …, kernel: NAME]`.
fn faulting_kernel(line: &str) -> Option<&str> {
    let name = after(line, "kernel: ")?;
    let name = if line.contains("[host: ") { name.rsplit_once(']')?.0 } else { return None };
    (name != "<unknown>").then_some(name)
}

/// `9/0/10` is gfx90a.
fn gpu_of_version(version: &str) -> Option<Gpu> {
    let mut numbers = version.split('/').map(|number| number.trim().parse::<u32>().ok());
    let name = format!("gfx{}{:x}{:x}", numbers.next()??, numbers.next()??, numbers.next()??);
    Some(Gpu { target: name.parse().ok()?, device: None })
}
