//! The changes that can be advised, and how each language writes them.

use std::mem::discriminant;

use serde_json::{Value, json};

use rustc_hash::FxHashSet;

use crate::names::{Framework, quoted};
use crate::program::Location;
use crate::support::phrase::list;
use crate::target::{Language, WORD};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Edit {
    MaxBlockSize(u32),
    /// The waves that must fit. HIP writes them beside the launch bound, so that comes with them.
    WavesPerEu {
        waves: u32,
        block: u32,
    },
    /// Removes `amdgpu-num-vgpr`.
    NoRegisterCap,
    Inline(Vec<String>),
    /// `name` is as the source has it.
    NoInline {
        name: String,
        place: Location,
    },
    /// For the loop at `place`. A factor of 1 is no unrolling.
    Unroll {
        factor: u32,
        place: Location,
    },
    /// At the end of each round of the loop at `place`.
    Barrier {
        place: Location,
    },
    /// After the statements that end at these places.
    Fences(Vec<Location>),
    Define(&'static str),
    Norecurse(Vec<String>),
    WaveSize(u32),
    NumWarps(u32),
    NumStages(u32),
    /// Lets arrays of up to this many bytes stay in registers. Only newer releases have a limit for each.
    PromoteArrays {
        bytes: u64,
        has_register_limit: bool,
    },
    LlvmOption(&'static str),
    /// As typed, with spaces between its words.
    ClangOption(&'static str),
}

impl Edit {
    /// Its `kind` and `value` in JSON.
    pub fn kind_and_value(&self) -> (&'static str, Value) {
        match self {
            Self::MaxBlockSize(threads) => ("max_block_size", json!(threads)),
            Self::WavesPerEu { waves, .. } => ("waves_per_eu", json!(waves)),
            Self::NoRegisterCap => ("num_vgpr", Value::Null),
            Self::Inline(names) => ("inline", json!(names.join(" "))),
            Self::NoInline { name, .. } => ("noinline", json!(name)),
            Self::Unroll { factor, .. } => ("unroll", json!(factor)),
            Self::Barrier { .. } => ("barrier", Value::Null),
            Self::Fences(places) => ("fence", json!(places.len())),
            Self::Define(name) => ("define", json!(name)),
            Self::Norecurse(names) => ("norecurse", json!(names.join(" "))),
            Self::WaveSize(lanes) => ("wave_size", json!(lanes)),
            Self::NumWarps(warps) => ("num_warps", json!(warps)),
            Self::NumStages(stages) => ("num_stages", json!(stages)),
            Self::PromoteArrays { .. } | Self::LlvmOption(_) => {
                ("llvm_option", json!(self.llvm_options().join(" ")))
            }
            Self::ClangOption(option) => ("clang_option", json!(option)),
        }
    }

    /// Whether it is one of a kernel's settings for its launch, whose price shows in its figures.
    pub fn is_launch_setting(&self) -> bool {
        use Edit::*;
        matches!(self, MaxBlockSize(_) | WavesPerEu { .. } | NoRegisterCap | NumWarps(_) | NumStages(_))
    }

    /// Whether both set the same thing, so that no variant can have the two.
    pub fn is_rival_of(&self, other: &Self) -> bool {
        use Edit::*;
        match (self, other) {
            (Unroll { place, .. }, Unroll { place: other, .. })
            | (Barrier { place }, Barrier { place: other })
            | (NoInline { place, .. }, NoInline { place: other, .. }) => place == other,
            (LlvmOption(option), LlvmOption(other)) => option == other,
            _ => discriminant(self) == discriminant(other),
        }
    }

    /// What it adds to a command of clang's. Nothing for an edit of the source.
    pub fn arguments(&self) -> Vec<String> {
        match self {
            Self::Define(name) => vec![format!("-D{name}")],
            Self::WaveSize(64) => vec!["-mwavefrontsize64".into()],
            Self::WaveSize(_) => vec!["-mno-wavefrontsize64".into()],
            Self::ClangOption(option) => option.split(' ').map(String::from).collect(),
            _ => self.llvm_options().into_iter().flat_map(|option| ["-mllvm".into(), option]).collect(),
        }
    }

    fn llvm_options(&self) -> Vec<String> {
        match self {
            Self::PromoteArrays { bytes, has_register_limit } => {
                let registers = format!("-amdgpu-promote-alloca-to-vector-max-regs={}", bytes.div_ceil(WORD));
                [PROMOTION_LIMIT.to_owned()]
                    .into_iter()
                    .chain(has_register_limit.then_some(registers))
                    .collect()
            }
            Self::LlvmOption(option) => vec![(*option).to_owned()],
            Self::Norecurse(names) => {
                names.iter().map(|name| format!("-force-attribute={name}:norecurse")).collect()
            }
            _ => Vec::new(),
        }
    }

    /// As the user of this kernel would write it, who may reach it only through a framework.
    pub fn written_for(&self, kernel: &str, language: Language) -> Option<String> {
        match (self, Framework::of(kernel)) {
            (&Self::MaxBlockSize(threads), Some(framework)) => framework.launch_bound(threads, None),
            (&Self::WavesPerEu { waves, block }, Some(framework)) => {
                framework.launch_bound(block, Some(waves))
            }
            _ => self.written_in(language),
        }
    }

    /// As the user would write it. `None` if their language has no way to say it.
    pub fn written_in(&self, language: Language) -> Option<String> {
        use Language::*;
        let is_clang = matches!(language, Hip | OpenCl | OpenMp);
        let marked = |names: &[String], mark: &str| {
            // Julia compiles a function once for each set of argument types, under one name.
            let mut names = Vec::from_iter(names.iter().map(|name| quoted(name)));
            let mut seen = FxHashSet::default();
            names.retain(|name| seen.insert(name.clone()));
            format!("`{mark}` on {}", list(names.iter().cloned(), names.len(), 3))
        };
        let options = |prefix: &str| {
            Vec::from_iter(self.llvm_options().iter().map(|option| format!("{prefix}{option}"))).join(" ")
        };
        Some(match (self, language) {
            (Self::MaxBlockSize(threads), Hip) => format!("`__launch_bounds__({threads})`"),
            (Self::MaxBlockSize(threads), OpenCl) => {
                format!("`__attribute__((amdgpu_flat_work_group_size(1, {threads})))`")
            }
            (Self::MaxBlockSize(threads), OpenMp | Fortran) => {
                format!("`thread_limit({threads})` on `target teams`")
            }
            (Self::MaxBlockSize(threads), Unknown) => {
                format!(
                    "`\"amdgpu-flat-work-group-size\"=\"1,{threads}\"` (in HIP, `__launch_bounds__({threads})`)"
                )
            }
            (Self::WavesPerEu { waves, block }, Hip) => format!("`__launch_bounds__({block}, {waves})`"),
            (Self::WavesPerEu { waves, .. }, OpenCl) => {
                format!("`__attribute__((amdgpu_waves_per_eu({waves})))`")
            }
            (Self::WavesPerEu { waves, .. }, OpenMp) => {
                format!("`ompx_attribute(__attribute__((amdgpu_waves_per_eu({waves}))))`")
            }
            (Self::WavesPerEu { waves, .. }, Triton) => format!("`waves_per_eu={waves}`"),
            (Self::WavesPerEu { waves, .. }, Unknown) => format!("`\"amdgpu-waves-per-eu\"=\"{waves}\"`"),
            (Self::NumWarps(warps), Triton) => format!("`num_warps={warps}`"),
            (Self::NumStages(stages), Triton) => format!("`num_stages={stages}`"),
            (Self::NoRegisterCap, Unknown) => "no `\"amdgpu-num-vgpr\"`".into(),
            (Self::NoRegisterCap, _) if is_clang => "no `amdgpu_num_vgpr` attribute".into(),
            (Self::Inline(names), Hip) => marked(names, "__forceinline__"),
            (Self::Inline(names), OpenCl | OpenMp) => marked(names, "__attribute__((always_inline))"),
            (Self::Inline(names), Triton) => marked(names, "@triton.jit(noinline=False)"),
            (Self::Inline(names), Julia) => {
                format!("{}, in place of any `@noinline`", marked(names, "@inline"))
            }
            (Self::MaxBlockSize(threads), Julia) => format!("`@roc maxthreads={threads}`"),
            (Self::WaveSize(lanes), Julia) => format!("`@roc wavefrontsize64={}`", *lanes == 64),
            (Self::Inline(names), Rust) => marked(names, "#[inline(always)]"),
            (Self::Inline(names), Unknown) => marked(names, "alwaysinline"),
            (Self::NoInline { name, .. }, _) if is_clang => {
                format!("`__attribute__((noinline))` on `{name}`")
            }
            (Self::Unroll { factor, place }, _) if is_clang => {
                format!("`{}` at line {}", unroll_pragma(*factor), place.line)
            }
            // An OpenMP region is compiled for the host too, which has no such builtin.
            (Self::Barrier { place }, Hip | OpenCl) => {
                format!("`{BARRIER}` in the loop at line {}", place.line)
            }
            (Self::Fences(places), _) if is_clang => match &places[..] {
                [place] => format!("`{FENCE}` after line {}", place.line),
                [first, .., last] => {
                    format!("`{FENCE}` at {} places in lines {} to {}", places.len(), first.line, last.line)
                }
                [] => return None,
            },
            (Self::Norecurse(names), Unknown) => marked(names, "norecurse"),
            (Self::WaveSize(_), Hip | OpenCl)
            | (Self::ClangOption(_) | Self::Define(_), Hip | OpenCl | OpenMp) => {
                format!("`{}`", self.arguments().join(" "))
            }
            (Self::PromoteArrays { .. } | Self::LlvmOption(_) | Self::Norecurse(_), _) => match language {
                Hip | OpenCl | OpenMp | Fortran => format!("`{}`", options("-mllvm ")),
                Rust => format!("`{}`", options("-Cllvm-args=")),
                Unknown => format!("`{}`", options("")),
                Triton | Julia => return None,
            },
            _ => return None,
        })
    }
}

/// The scheduler moves no instruction across it, and it makes none itself.
pub const BARRIER: &str = "__builtin_amdgcn_sched_barrier(0)";

/// It makes no instruction. The compiler moves no access to memory across it, and loads again what it had loaded before.
pub const FENCE: &str = r#"__asm__ volatile("" ::: "memory")"#;

pub fn unroll_pragma(factor: u32) -> String {
    if factor == 1 { "#pragma nounroll".into() } else { format!("#pragma unroll {factor}") }
}

/// Arrays may take a quarter of this limit, which is then all the VGPRs that there are.
pub const PROMOTION_LIMIT: &str = "-amdgpu-promote-alloca-to-vector-limit=4096";

/// The command that tries changes, for the end of a remedy.
pub fn pointer_to_advise(language: Language, is_from_ir: bool) -> &'static str {
    match (language, is_from_ir) {
        (Language::Triton, _) => "`scratchlint.triton.advise` in Python compiles other configurations",
        (_, true) => "`scratchlint advise` tries changes on the compiler",
        (_, false) => "`scratchlint advise` tries changes, given the IR or the source",
    }
}
