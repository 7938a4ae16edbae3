//! The `kernel_trace.csv` of rocprofv3, in both of its layouts and as `rocpd` converts it from the database.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use csv::{ByteRecord, Reader};
use rustc_hash::FxHashSet;

use super::launches::threads_of;
use super::{Packet, Trace, agents, unreadable};
use crate::support::problem::Problem;

/// The names of a table's columns. Their case differs from one writer to the next.
pub(super) struct Header(pub ByteRecord);

impl Header {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|column| column.trim_ascii().eq_ignore_ascii_case(name.as_bytes()))
    }

    pub fn require(&self, name: &str) -> Result<usize, Problem> {
        self.find(name).ok_or_else(|| {
            Problem::input(format!(
                "it has no column `{name}`, as the files of `rocprofv3 --kernel-trace` do"
            ))
        })
    }

    pub fn number(&self, row: &ByteRecord, column: usize) -> Result<u64, Problem> {
        let number = str::from_utf8(row[column].trim_ascii()).ok().and_then(|digits| digits.parse().ok());
        number.ok_or_else(|| {
            bad_row(row, &format!("its {} is not a number", String::from_utf8_lossy(&self.0[column])))
        })
    }
}

fn bad_row(row: &ByteRecord, cause: &str) -> Problem {
    Problem::input(format!("line {}: {cause}", row.position().map_or(0, csv::Position::line)))
}

struct Columns {
    name: usize,
    agent: Option<usize>,
    start: usize,
    end: usize,
    sides: [usize; 3],
    total_lds: Option<usize>,
    granted: usize,
}

impl Columns {
    fn of(header: &Header) -> Result<Self, Problem> {
        // rocprofv3's own LDS_Block_Size is only the static LDS. That of `rocpd`, which adds a Guid, is the total.
        let converted_lds = header.find("Guid").and(header.find("LDS_Block_Size"));
        Ok(Self {
            name: header.require("Kernel_Name")?,
            agent: header.find("Agent_Id"),
            start: header.require("Start_Timestamp")?,
            end: header.require("End_Timestamp")?,
            sides: [
                header.require("Workgroup_Size_X")?,
                header.require("Workgroup_Size_Y")?,
                header.require("Workgroup_Size_Z")?,
            ],
            total_lds: header.find("Group_Segment_Size").or(converted_lds),
            granted: header.require("Scratch_Size").or_else(|_| header.require("Private_Segment_Size"))?,
        })
    }
}

pub(super) fn read(input: impl Read, path: &Path, trace: &mut Trace) -> Result<(), Problem> {
    let mut reader = Reader::from_reader(input);
    let header = Header(reader.byte_headers().map_err(unreadable)?.clone());
    let columns = Columns::of(&header)?;
    let mut used_agents = FxHashSet::<Vec<u8>>::default();
    let mut row = ByteRecord::new();
    while reader.read_byte_record(&mut row).map_err(unreadable)? {
        let number = |column| header.number(&row, column);
        let [x, y, z] = columns.sides.map(number);
        let packet = Packet {
            threads: threads_of([x?, y?, z?]).ok_or_else(|| bad_row(&row, "no work-group has that size"))?,
            lds_bytes: columns.total_lds.map(number).transpose()?,
            granted_bytes: number(columns.granted)?,
        };
        let duration_ns = number(columns.end)?.saturating_sub(number(columns.start)?);
        trace.add_launch(&String::from_utf8_lossy(&row[columns.name]), packet, duration_ns);
        if let Some(column) = columns.agent
            && !used_agents.contains(&row[column])
        {
            used_agents.insert(row[column].to_vec());
        }
    }
    if let Some(file) = agents_beside(path) {
        let in_sibling =
            |problem: Problem| Problem::input(format!("the agent_info.csv beside it: {problem}"));
        let all = agents::read_csv(file).map_err(in_sibling)?;
        trace.gpus.extend(agents::among(all, |label| used_agents.contains(label.as_bytes())));
    }
    Ok(())
}

/// rocprofv3 gives the files of one run the same prefix.
fn agents_beside(path: &Path) -> Option<File> {
    let prefix = path.file_name()?.to_str()?.strip_suffix("kernel_trace.csv")?;
    let sibling = path.with_file_name(format!("{prefix}agent_info.csv"));
    if sibling.is_file() { File::open(sibling).ok() } else { None }
}
