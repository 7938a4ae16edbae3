//! The GPUs that rocprofv3 describes beside a trace.

use std::io::Read;

use super::rocprof_csv::Header;
use super::{Gpu, unreadable};
use crate::launch::device::{Description, Device};
use crate::support::problem::Problem;

pub(super) struct Agent {
    /// The ways in which a launch can refer to it.
    pub labels: Vec<String>,
    pub gpu: Gpu,
}

impl Gpu {
    /// `None` for a CPU. `number` gives a property by its name in the database, such as `cu_count`.
    pub fn of_agent(name: &str, product: &str, number: impl Fn(&str) -> Option<u64>) -> Option<Self> {
        let target = name.parse().ok()?;
        let described = number("cu_count").and_then(|cus| {
            let wave_slots_per_cu = number("max_slots_scratch_cu");
            Device::described(&Description {
                target: &target,
                product,
                cus,
                xccs: number("num_xcc"),
                wave_slots_per_cu,
            })
        });
        let named = product.parse().ok().filter(|device: &Device| device.processor() == target.processor);
        Some(Self { device: described.or(named), target })
    }
}

/// The GPUs in an `agent_info.csv`.
pub(super) fn read_csv(input: impl Read) -> Result<Vec<Agent>, Problem> {
    let mut reader = csv::Reader::from_reader(input);
    let header = Header(reader.byte_headers().map_err(unreadable)?.clone());
    let name = header.require("Name")?;
    let mut agents = Vec::new();
    for row in reader.byte_records() {
        let row = row.map_err(unreadable)?;
        let number = |column: &str| header.number(&row, header.find(column)?).ok();
        let product = header.find("Product_Name").map(|column| String::from_utf8_lossy(&row[column]));
        if let Some(gpu) =
            Gpu::of_agent(&String::from_utf8_lossy(&row[name]), &product.unwrap_or_default(), number)
        {
            let mut labels = vec![format!("GPU {}", agents.len())];
            if let Some(node) = number("Logical_Node_Id").or(number("Node_Id")) {
                labels.extend([format!("Agent {node}"), node.to_string()]);
            }
            agents.push(Agent { labels, gpu });
        }
    }
    Ok(agents)
}

/// The GPUs that launches refer to, or all if they refer to none.
pub(super) fn among(agents: Vec<Agent>, is_used: impl Fn(&str) -> bool) -> Vec<Gpu> {
    let (used, idle): (Vec<Agent>, _) =
        agents.into_iter().partition(|agent| agent.labels.iter().any(|label| is_used(label)));
    let chosen = if used.is_empty() { idle } else { used };
    chosen.into_iter().map(|agent| agent.gpu).collect()
}
