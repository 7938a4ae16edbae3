//! A kernel's LDS, variable by variable.

use crate::analysis::{Kernel, Unit};
use crate::model::LdsShare;
use crate::names::display_name;
use crate::program::{Location, StackObject};

pub struct Part<'a> {
    pub name: String,
    pub bytes: u64,
    pub location: Option<&'a Location>,
    /// Why it is there, if not because the kernel uses it as LDS.
    pub remark: Option<&'static str>,
    /// The kernel pays for it only because it lies in a block with others.
    pub is_unused: bool,
    /// The stack object that it is, with a copy for each thread.
    pub promoted: Option<&'a StackObject>,
}

impl Part<'_> {
    pub fn remark_after(&self, separator: &str) -> String {
        self.remark.map(|remark| format!("{separator}{remark}")).unwrap_or_default()
    }
}

/// Largest first. Empty for compiled code, which keeps no names for LDS.
pub fn parts<'a>(unit: &'a Unit, kernel: &Kernel) -> Vec<Part<'a>> {
    let (Some(program), Some(prediction), Some(function)) =
        (&unit.program, unit.prediction(), kernel.function)
    else {
        return Vec::new();
    };
    let part = |share: LdsShare| match share {
        LdsShare::Reached(id) | LdsShare::SharedBlock(id) => {
            let variable = &program[id];
            let remark = match share {
                _ if variable.is_dynamic => Some("sized at launch"),
                LdsShare::SharedBlock(_) => Some("unused here, but in a block shared with other kernels"),
                _ if variable.has_openmp_state => Some("holds the OpenMP runtime's state"),
                _ => None,
            };
            Some(Part {
                name: display_name(&variable.name),
                bytes: variable.bytes,
                location: variable.location.as_ref(),
                remark,
                is_unused: matches!(share, LdsShare::SharedBlock(_)),
                promoted: None,
            })
        }
        LdsShare::Promoted { object, bytes } => program[function].objects.get(object).map(|object| Part {
            name: if object.name.is_empty() { "(unnamed)".into() } else { object.name.clone() },
            bytes,
            location: object.location.as_ref(),
            remark: Some("a stack object that the compiler moves to LDS"),
            is_unused: false,
            promoted: Some(object),
        }),
    };
    let shares =
        prediction.kernel(function).into_iter().flat_map(|kernel| kernel.lds.list(&program[function]));
    let mut parts: Vec<Part<'a>> = shares.filter_map(part).collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.bytes));
    parts
}
