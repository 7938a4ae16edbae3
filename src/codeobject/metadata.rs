//! The metadata that the runtime reads: MessagePack in a note, YAML in assembly and in version 2.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::support::message_pack;
use crate::support::problem::Problem;

/// Real metadata nests five deep.
const MAX_DEPTH: usize = 32;

/// The keys that matter here. Others, including those of later releases, are skipped.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Metadata<'a> {
    #[serde(rename = "amdhsa.version")]
    version: Vec<u32>,
    #[serde(rename = "amdhsa.target")]
    pub target: Option<String>,
    #[serde(rename = "amdhsa.kernels", alias = "Kernels", borrow)]
    pub kernels: Vec<Entry<'a>>,
}

/// One kernel. The aliases are the keys of version 2.
#[derive(Debug, Default, Deserialize)]
pub struct Entry<'a> {
    #[serde(rename = ".symbol", alias = "SymbolName", borrow, with = "serde_bytes")]
    symbol: Cow<'a, [u8]>,
    #[serde(rename = ".private_segment_fixed_size", alias = "PrivateSegmentFixedSize")]
    pub scratch_bytes: Option<u64>,
    #[serde(rename = ".uses_dynamic_stack", alias = "IsDynamicCallStack")]
    pub dynamic_stack: Option<bool>,
    #[serde(rename = ".group_segment_fixed_size", alias = "GroupSegmentFixedSize")]
    pub lds_bytes: Option<u64>,
    #[serde(rename = ".vgpr_count", alias = "NumVGPRs")]
    pub vgprs: Option<u32>,
    #[serde(rename = ".agpr_count")]
    pub agprs: Option<u32>,
    #[serde(rename = ".sgpr_count", alias = "NumSGPRs")]
    pub sgprs: Option<u32>,
    #[serde(rename = ".vgpr_spill_count", alias = "NumSpilledVGPRs")]
    pub vgpr_spills: Option<u32>,
    #[serde(rename = ".sgpr_spill_count", alias = "NumSpilledSGPRs")]
    pub sgpr_spills: Option<u32>,
    #[serde(rename = ".wavefront_size", alias = "WavefrontSize")]
    pub wave_size: Option<u32>,
    #[serde(rename = ".max_flat_workgroup_size", alias = "MaxFlatWorkGroupSize")]
    pub max_block_size: Option<u32>,
    #[serde(rename = ".reqd_workgroup_size")]
    pub required_block: Option<[u32; 3]>,
    #[serde(rename = ".args", default)]
    pub arguments: Arguments,
}

/// All that is needed of a kernel's arguments, which are most of the metadata.
#[derive(Debug, Default)]
pub struct Arguments {
    pub take_lds: bool,
    pub take_hostcall: bool,
    pub name_types: bool,
}

/// The kinds of argument through which a launch hands over LDS: HIP's `extern __shared__`, and OpenCL's `local`.
const LDS_ARGUMENTS: [&str; 2] = ["hidden_dynamic_lds_size", "dynamic_shared_pointer"];
const HOSTCALL_ARGUMENT: &str = "hidden_hostcall_buffer";
const TYPE_KEY: &str = ".type_name";

impl<'de> Deserialize<'de> for Arguments {
    /// Searches their bytes, since decoding each would double the time that a library takes.
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        static FINDERS: LazyLock<[Finder<'_>; 4]> = LazyLock::new(|| {
            [LDS_ARGUMENTS[0], LDS_ARGUMENTS[1], HOSTCALL_ARGUMENT, TYPE_KEY].map(Finder::new)
        });
        let bytes: Cow<'_, [u8]> = serde_bytes::deserialize(input)?;
        let [dynamic, local, take_hostcall, name_types] =
            FINDERS.each_ref().map(|finder| finder.find(&bytes).is_some());
        Ok(Self { take_lds: dynamic || local, take_hostcall, name_types })
    }
}

impl Entry<'_> {
    /// The kernel's symbol. The entry names the descriptor's.
    pub fn name(&self) -> &[u8] {
        // In IR, this byte asks for the rest of the name verbatim. The symbol table drops it.
        let symbol = self.symbol.strip_prefix(b"\x01").unwrap_or(&self.symbol);
        symbol.strip_suffix(b".kd").or_else(|| symbol.strip_suffix(b"@kd")).unwrap_or(symbol)
    }
}

impl<'a> Metadata<'a> {
    pub fn from_message_pack(bytes: &'a [u8]) -> Result<Self, Problem> {
        message_pack::decode(bytes).map_err(unreadable)
    }

    pub fn from_yaml(text: &str) -> Result<Self, Problem> {
        let mut tree = yaml_tree(text).map_err(unreadable)?;
        // Version 2 keeps the figures one level down, and leaves out counts that are zero.
        let legacy = tree.get_mut("Kernels").and_then(Value::as_array_mut).into_iter().flatten();
        for kernel in legacy.filter_map(Value::as_object_mut) {
            if let Some(Value::Object(figures)) = kernel.remove("CodeProps") {
                let counts = ["NumVGPRs", "NumSGPRs", "NumSpilledVGPRs", "NumSpilledSGPRs"];
                kernel.extend(counts.map(|key| (key.to_owned(), 0.into())).into_iter().chain(figures));
            }
        }
        Self::deserialize(tree).map_err(unreadable)
    }

    /// Adds the metadata of another module, as linking several objects does.
    pub fn append(&mut self, mut other: Self) {
        if self.kernels.is_empty() {
            std::mem::swap(self, &mut other);
        }
        self.kernels.append(&mut other.kernels);
    }

    /// The code object version that these contents belong to. Versions 5 and 6 share one number.
    pub fn code_object_version(&self, declared: Option<u32>) -> Option<u32> {
        match self.version[..] {
            _ if declared == Some(2) => declared,
            [1, 0] => Some(3),
            [1, 1] => Some(4),
            [1, 2] => declared.max(Some(5)),
            _ => declared,
        }
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    Problem::input(format!("the kernel metadata is unreadable: {cause}"))
}

/// Built from events, since a loader would expand aliases and nest without limit.
fn yaml_tree(text: &str) -> Result<Value, Problem> {
    let mut parser = Parser::new_from_str(text);
    // The collections still open, each with the key that awaits its value.
    let mut open: Vec<(Value, Option<String>)> = Vec::new();
    loop {
        let value = match parser.next_token().map_err(Problem::input)?.0 {
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() == MAX_DEPTH => {
                return Err(Problem::input(format!("it nests more than {MAX_DEPTH} deep")));
            }
            Event::MappingStart(..) => {
                open.push((Value::Object(Map::new()), None));
                continue;
            }
            Event::SequenceStart(..) => {
                open.push((Value::Array(Vec::new()), None));
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => open.pop().unwrap_or_default().0,
            Event::Scalar(text, TScalarStyle::Plain, _, None) => match yaml_rust2::Yaml::from_str(&text) {
                yaml_rust2::Yaml::Integer(number) => number.into(),
                yaml_rust2::Yaml::Boolean(flag) => flag.into(),
                _ => text.into(),
            },
            Event::Scalar(text, ..) => text.into(),
            Event::Alias(_) => Value::Null,
            Event::StreamEnd => return Err(Problem::input("it is empty")),
            _ => continue,
        };
        match open.last_mut() {
            None => return Ok(value),
            Some((Value::Array(items), _)) => items.push(value),
            Some((map, pending)) => match pending.take() {
                Some(key) if key == ".args" => map[key] = value.to_string().into(),
                Some(key) => map[key] = value,
                None => *pending = Some(value.as_str().unwrap_or_default().to_owned()),
            },
        }
    }
}
