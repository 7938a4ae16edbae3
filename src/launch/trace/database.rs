//! The SQLite database of rocprofv3, which is its default from ROCm 7.0. Only its view `kernels` is required.

use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};
use rustc_hash::{FxHashMap, FxHashSet};

use super::agents::{self, Agent};
use super::launches::threads_of;
use super::{Gpu, Packet, Trace, unreadable};
use crate::support::problem::Problem;

/// A view is a program, and may never end. A real one takes about one step for each byte of its file.
const STEPS_PER_BYTE: u64 = 100;
const STEPS_PER_CHECK: u16 = 10_000;
const LAUNCH_COLUMNS: &str = "name, workgroup_x, workgroup_y, workgroup_z, lds_size, scratch_size, duration";

pub(super) fn read(path: &Path, trace: &mut Trace) -> Result<(), Problem> {
    let database = open(path)?;
    let has = |column: &str| database.prepare(&format!("SELECT {column} FROM kernels")).is_ok();
    let kernel_id = if has("kernel_id") { "kernel_id" } else { "0" };
    let agent = if has("agent_abs_index") { "agent_abs_index" } else { "NULL" };
    let mut query = database
        .prepare(&format!("SELECT {LAUNCH_COLUMNS}, {kernel_id}, {agent} FROM kernels"))
        .map_err(|cause| {
            Problem::input(format!("it is no database of `rocprofv3 --kernel-trace`, or is damaged: {cause}"))
        })?;

    let symbols = symbols(&database).unwrap_or_default();
    let mut used_agents = FxHashSet::default();
    let mut rows = query.query([]).map_err(unreadable)?;
    while let Some(row) = rows.next().map_err(unreadable)? {
        let name = row.get_ref(0).ok().and_then(|name| name.as_str().ok());
        let name = name.ok_or_else(|| unreadable("a launch has no name"))?;
        let sides = [size(row, 1)?, size(row, 2)?, size(row, 3)?];
        let packet = Packet {
            threads: threads_of(sides)
                .ok_or_else(|| unreadable("no work-group has the size of one launch"))?,
            lds_bytes: Some(size(row, 4)?),
            granted_bytes: size(row, 5)?,
        };
        let candidates = symbols.get(&size(row, 7)?).map_or(&[][..], Vec::as_slice);
        let mut matching = candidates.iter().filter(|symbol| symbol.display_name == name);
        let name = match (matching.next(), matching.next()) {
            (Some(only), None) => &only.mangled,
            _ => name,
        };
        trace.add_launch(name, packet, size(row, 6)?);
        used_agents.extend(size(row, 8).ok());
    }
    let all = agents(&database).unwrap_or_default();
    trace
        .gpus
        .extend(agents::among(all, |label| label.parse().is_ok_and(|index| used_agents.contains(&index))));
    Ok(())
}

fn open(path: &Path) -> Result<Connection, Problem> {
    let database =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)
            .map_err(unreadable)?;
    let pages =
        database.query_row("PRAGMA page_count", [], |row| row.get::<_, u32>(0)).map_err(unreadable)?;
    let page_bytes =
        database.query_row("PRAGMA page_size", [], |row| row.get::<_, u32>(0)).map_err(unreadable)?;
    let mut checks_left =
        u64::from(pages) * u64::from(page_bytes) * STEPS_PER_BYTE / u64::from(STEPS_PER_CHECK);
    let is_out_of_steps = move || {
        checks_left = checks_left.saturating_sub(1);
        checks_left == 0
    };
    database.progress_handler(STEPS_PER_CHECK.into(), Some(is_out_of_steps)).map_err(unreadable)?;
    Ok(database)
}

fn size(row: &Row<'_>, column: usize) -> Result<u64, Problem> {
    match row.get_ref(column).map_err(unreadable)? {
        ValueRef::Integer(number) => Ok(number.try_into().unwrap_or(0)),
        _ => Err(unreadable(format!(
            "a launch's {} is not a number",
            row.as_ref().column_name(column).unwrap_or("")
        ))),
    }
}

struct Symbol {
    display_name: String,
    mangled: String,
}

/// By kernel ID, which the processes of a merged database can share. Launches give only the name for display.
fn symbols(database: &Connection) -> rusqlite::Result<FxHashMap<u64, Vec<Symbol>>> {
    let mut query =
        database.prepare("SELECT DISTINCT id, display_name, kernel_name FROM rocpd_info_kernel_symbol")?;
    let mut rows = query.query([])?;
    let mut symbols: FxHashMap<u64, Vec<Symbol>> = FxHashMap::default();
    while let Some(row) = rows.next()? {
        let symbol = Symbol { display_name: row.get(1)?, mangled: row.get(2)? };
        symbols.entry(row.get::<_, u32>(0)?.into()).or_default().push(symbol);
    }
    Ok(symbols)
}

fn agents(database: &Connection) -> rusqlite::Result<Vec<Agent>> {
    let mut query = database.prepare("SELECT * FROM rocpd_info_agent")?;
    let mut rows = query.query([])?;
    let mut agents = Vec::new();
    while let Some(row) = rows.next()? {
        let text = |column: &str| row.get::<_, String>(column).unwrap_or_default();
        let properties: serde_json::Value = serde_json::from_str(&text("extdata")).unwrap_or_default();
        if let Some(gpu) =
            Gpu::of_agent(&text("name"), &text("product_name"), |name| properties[name].as_u64())
        {
            let labels = Vec::from_iter(row.get::<_, u32>("absolute_index").map(|index| index.to_string()));
            agents.push(Agent { labels, gpu });
        }
    }
    Ok(agents)
}
