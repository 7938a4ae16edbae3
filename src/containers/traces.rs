//! Recognizes records of launches, which hold no code but are easily given in its place.

use memchr::memmem;

use super::form::SQLITE_MAGIC;

/// How far into a file the signs of a trace are looked for.
const HEAD_BYTES: usize = 1 << 20;

pub const TRACE_IS_NO_CODE: &str =
    "it is a record of launches; give it with --trace, and the program or library that ran as the input";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TraceForm {
    /// rocprofv3's `kernel_trace.csv`.
    Csv,
    /// Its `agent_info.csv`.
    Agents,
    /// Any SQLite database.
    Database,
    /// HIP's log, or what it prints after a fault.
    Log,
}

impl TraceForm {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let head = &bytes[..bytes.len().min(HEAD_BYTES)];
        let first_line = head.split(|&byte| byte == b'\n').next()?.to_ascii_lowercase();
        let has_columns = |names: [&str; 2]| names.iter().all(|name| has(&first_line, name));
        if head.starts_with(SQLITE_MAGIC) {
            Some(Self::Database)
        } else if has_columns(["kernel_name", "workgroup_size"]) {
            Some(Self::Csv)
        } else if has_columns(["agent_type", "cu_count"]) {
            Some(Self::Agents)
        } else if has(head, "ShaderName : ") || has(head, "private_seg_size=") {
            Some(Self::Log)
        } else {
            None
        }
    }
}

/// Whether these bytes, which hold no device code, are a trace.
pub fn is_trace(bytes: &[u8]) -> bool {
    match TraceForm::of(bytes) {
        Some(TraceForm::Database) => has(bytes, "rocpd_") || has(bytes, "workgroup_x"),
        form => form.is_some(),
    }
}

fn has(bytes: &[u8], text: &str) -> bool {
    memmem::find(bytes, text.as_bytes()).is_some()
}
