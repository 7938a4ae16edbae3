//! How far one file may unfold. Each limit is far above real libraries, and stops a crafted file early.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::support::problem::Problem;
use crate::support::resources;

const GIB: u64 = 1 << 30;

/// Containers within containers. A zip of wheels of static archives of compressed bundles needs 7.
pub const NESTING: u32 = 16;
/// Members, sections and entries of one file, at all depths. librocsparse has under a thousand.
pub const MEMBERS: u64 = 1_000_000;
/// What is held in memory at once: one decompressed member, or standard input.
pub const PIECE_BYTES: u64 = 8 * GIB;
/// All that one file decompresses to may be this much, plus `EXPANSION` times its size.
const FREE_BYTES: u64 = GIB;
const EXPANSION: u64 = 500;

/// What one file on disk has used up.
pub struct Allowance {
    most_bytes: u64,
    bytes: AtomicU64,
    members: AtomicU64,
    refusal: OnceLock<Problem>,
}

impl Allowance {
    pub fn for_file(size: usize) -> Self {
        Self {
            most_bytes: (size as u64).saturating_mul(EXPANSION).saturating_add(FREE_BYTES),
            bytes: AtomicU64::new(0),
            members: AtomicU64::new(0),
            refusal: OnceLock::new(),
        }
    }

    /// An empty buffer with room for `size` decompressed bytes.
    pub fn buffer(&self, size: u64) -> Result<Vec<u8>, Problem> {
        self.count(size, size)?;
        let mut buffer = Vec::new();
        // With a byte to spare, a reader finds the end without growing it.
        reserve(&mut buffer, size + 1)?;
        Ok(buffer)
    }

    /// Counts `more` decompressed bytes, with which their piece has `size`.
    pub fn count(&self, more: u64, size: u64) -> Result<(), Problem> {
        if size > PIECE_BYTES {
            return Err(Problem::input(format!(
                "it decompresses to {size} bytes, past the limit of {} GiB",
                PIECE_BYTES / GIB
            )));
        }
        if self.bytes.fetch_add(more, Ordering::Relaxed) + more > self.most_bytes {
            return Err(self.refuse(format!(
                "its contents decompress to more than the limit: {} GiB plus {EXPANSION} times the file's size",
                FREE_BYTES / GIB
            )));
        }
        Ok(())
    }

    pub fn admit(&self, members: usize, depth: u32) -> Result<(), Problem> {
        if depth > NESTING {
            return Err(self.refuse(format!("its containers nest deeper than the limit of {NESTING}")));
        }
        if self.members.fetch_add(members as u64, Ordering::Relaxed) + members as u64 > MEMBERS {
            return Err(self.refuse(too_many_members()));
        }
        Ok(())
    }

    /// Which piece meets a shared limit depends on the threads, so the whole file is refused.
    pub fn refusal(&self) -> Option<&Problem> {
        self.refusal.get()
    }

    fn refuse(&self, cause: impl ToString) -> Problem {
        self.refusal.get_or_init(|| Problem::input(cause)).clone()
    }
}

pub fn too_many_members() -> Problem {
    Problem::input(format!("it has more members than the limit of {MEMBERS}"))
}

/// Makes room for `more` bytes. Where memory runs out, that is an error, while a vector that grows by itself aborts.
pub fn reserve(buffer: &mut Vec<u8>, more: u64) -> Result<(), Problem> {
    let more = usize::try_from(more).unwrap_or(usize::MAX);
    buffer.try_reserve(more).or_else(|_| buffer.try_reserve_exact(more)).map_err(|_| {
        let size = buffer.len().saturating_add(more);
        Problem::input(format!("there is no memory to hold {size} bytes of it{}", resources::hint()))
    })
}
