//! How each setting is chosen: the options, then compiled code or the compile command, then the module, then a default.

use super::{
    ASSUMED_ALLOCA_BYTES, ASSUMED_CALL_BYTES, AssumedSizes, Basis, CfiSaves, Chosen, Circumstances, Codegen,
    Compiler, CovFlag, IrOptions, Language, Lineage, Measure, ModuleFacts, Producer, Target,
};
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;

const DEFAULT_PROCESSOR: &str = "gfx90a";
const DEFAULT_OPT_LEVEL: u8 = 2;

impl<T> Chosen<T> {
    /// The first candidate that has a value.
    fn first_of<const N: usize>(candidates: [(Basis, Option<T>); N], default: T) -> Self {
        let found = candidates.into_iter().find_map(|(from, value)| Some(Self { value: value?, from }));
        found.unwrap_or(Self { value: default, from: Basis::Default })
    }
}

impl Codegen {
    /// Remarks on the choice go to `notes`.
    pub fn choose(
        options: &IrOptions,
        circumstances: &Circumstances,
        module: &ModuleFacts,
        built_in: Compiler,
        notes: &mut Vec<Note>,
    ) -> Result<Self, Problem> {
        Choice { options, circumstances, module, built_in, notes, is_approximate: false }.codegen()
    }
}

struct Choice<'a> {
    options: &'a IrOptions,
    circumstances: &'a Circumstances,
    module: &'a ModuleFacts,
    /// The LLVM that reads the module, which is also the default.
    built_in: Compiler,
    notes: &'a mut Vec<Note>,
    is_approximate: bool,
}

impl Choice<'_> {
    fn codegen(mut self) -> Result<Codegen, Problem> {
        let options = self.options;
        let command = self.circumstances.command.as_ref();
        let compiler = self.compiler()?;
        let cpu = self.target(compiler.value);
        let cov = self.cov(compiler.value)?;
        let assumed = |option: Option<u64>, in_command: Option<u64>, default: u64| {
            let is_assumed = AssumedSizes::of(Some(compiler.value), cov.value, true) == AssumedSizes::Added;
            option.or(in_command).unwrap_or(if is_assumed { default } else { 0 })
        };
        let optimizes_at_link =
            options.link && self.module.producer.as_ref().is_some_and(Producer::is_llvm_front_end);
        let mut codegen = Codegen {
            opt_level: self.opt_level()?,
            wave_size: self.wave_size(&cpu.value)?,
            external_call_bytes: assumed(
                options.external_call_bytes,
                command.and_then(|command| command.external_call_bytes),
                ASSUMED_CALL_BYTES,
            ),
            dynamic_alloca_bytes: assumed(
                options.dynamic_alloca_bytes,
                command.and_then(|command| command.dynamic_alloca_bytes),
                ASSUMED_ALLOCA_BYTES,
            ),
            spills_cfi_saved_regs: self.spills_cfi_saved_regs(compiler.value),
            optimizes_at_link,
            stands_in_for: self.circumstances.stands_in_for,
            is_approximate: false,
            compiler,
            cpu,
            cov,
        };
        self.note_linking(&codegen);
        self.note_unmodelled_options();
        codegen.is_approximate = self.is_approximate;
        Ok(codegen)
    }

    fn note(&mut self, kind: NoteKind, text: impl Into<String>) {
        self.notes.push(kind.note(text));
    }

    /// Notes why the model may not hold.
    fn approximate(&mut self, cause: String) {
        self.is_approximate = true;
        self.note(NoteKind::Approximation, format!("{cause}, so no size is called exact"));
    }

    fn compiler(&mut self) -> Result<Chosen<Compiler>, Problem> {
        let Circumstances { runs, stands_in_for, fallback_compiler, .. } = *self.circumstances;
        // A compiler that meets the option can be more specific than it.
        let is_refined =
            |asked: &Compiler| stands_in_for.is_none() && runs.is_some_and(|runs| runs != *asked);
        let asked = self.options.llvm.filter(|asked| !is_refined(asked));
        let mut chosen = Chosen::first_of(
            [
                (Basis::Option, asked),
                (Basis::Compiler, runs),
                (Basis::Object, self.circumstances.built_by()),
                (Basis::Module, self.module.producer.as_ref().and_then(|producer| producer.compiler)),
                (Basis::Module, self.circumstances.recorded.compiler),
                (Basis::Compiler, fallback_compiler),
            ],
            self.built_in,
        );
        let compiler = chosen.value;
        let modelled = compiler.release().compiler();
        if compiler.llvm < modelled.llvm && chosen.from == Basis::Option {
            return Err(Problem::setting(format!(
                "{compiler} is not modelled: --llvm takes {} or later",
                modelled.llvm
            )));
        }
        if let Some((runs, meant)) = runs.zip(stands_in_for) {
            self.is_approximate = true;
            self.note(NoteKind::StandIn, format!(
                "{runs} stood in for {meant} as the compiler, so no size is called exact; --toolchain names the \
                 install to compile with"
            ));
        } else if let Some(hint) = self.hint_on_unnamed_back_end() {
            chosen.from = Basis::Default;
            self.is_approximate = true;
            self.note(NoteKind::Approximation, format!(
                "the IR does not name its back end, so {compiler} is assumed and no size is called exact; {hint}"
            ));
        } else if !compiler.is_measured() {
            let stand_in = if modelled == compiler { Compiler::upstream(compiler.llvm) } else { modelled };
            let may_be_rocm =
                compiler.lineage == Lineage::Development && self.circumstances.recorded.compiler.is_none();
            let hint = if may_be_rocm { " (for ROCm's, pass --llvm rocm-VERSION)" } else { "" };
            self.approximate(format!("{compiler}{hint} has not been measured and is modelled as {stand_in}"));
        }
        Ok(chosen)
    }

    /// For a front end that brings an LLVM of its own, where nothing tells which.
    fn hint_on_unnamed_back_end(&self) -> Option<&'static str> {
        let circumstances = self.circumstances;
        let named = self.options.llvm.or(circumstances.named_compiler(self.module));
        if named.or(circumstances.fallback_compiler).is_some() || circumstances.has_named_llc {
            return None;
        }
        match self.module.front_end? {
            Language::Julia => Some(
                "AMDGPU.jl compiles with AMDGPU_LLVM_Backend_jll, and before 2.7.1 with Julia's own LLVM: pass its \
                 version as --llvm, or give the .asm",
            ),
            Language::Triton => Some("the .hsaco or .amdgcn beside it has the real figures"),
            _ => None,
        }
    }

    fn target(&mut self, compiler: Compiler) -> Chosen<Target> {
        let circumstances = self.circumstances;
        // A bundle also names the features, which its modules need not.
        let own = circumstances.wrapped_for.clone().or_else(|| self.module.target.clone());
        let own = own.or_else(|| circumstances.recorded.target.clone());
        let built_for = circumstances.built_as.as_ref().and_then(|build| build.target.clone());
        let mut cpu = Chosen::first_of(
            [
                (Basis::Option, self.options.cpu.clone()),
                (Basis::Object, built_for),
                (Basis::Module, own.clone()),
                (Basis::Option, circumstances.fallback_cpu.clone()),
            ],
            Target::new(DEFAULT_PROCESSOR),
        );
        match own {
            Some(own) if cpu.value.selects(&own) && cpu.from != Basis::Object => cpu.value = own,
            Some(own) if own.processor != cpu.value.processor => self.note(
                NoteKind::Approximation,
                format!(
                    "the module was made for {own}, and llc compiles each function for its own target-cpu"
                ),
            ),
            _ => {}
        }
        let name = &cpu.value.processor;
        self.is_approximate |= self.module.target.as_ref().is_some_and(|own| own.processor != *name);
        if !cpu.value.is_known() {
            self.approximate(format!(
                "unknown processor {name} is modelled as {}",
                cpu.value.modelled_processor()
            ));
        } else if !compiler.release().supports(name) {
            self.approximate(format!("{compiler} does not support {name}"));
        }
        cpu
    }

    fn cov(&mut self, compiler: Compiler) -> Result<Chosen<u32>, Problem> {
        let release = compiler.release();
        let module = self.module;
        let is_read = match release.cov_flag {
            CovFlag::Ignored => false,
            CovFlag::OldName => module.cov_has_old_name,
            CovFlag::EitherName => true,
        };
        // Where llc reads no flag, the front end that wrote one passes the same version as an option.
        let is_own_compiler = self.options.llvm.is_none()
            && module.producer.as_ref().and_then(Producer::llvm) == Some(compiler.llvm);
        let cov = Chosen::first_of(
            [
                (Basis::Option, self.options.cov),
                (Basis::Object, self.circumstances.built_as.as_ref().map(|build| build.cov)),
                (Basis::Module, if is_read || is_own_compiler { module.cov } else { None }),
            ],
            release.default_cov,
        );
        if let Some(stated) = module.cov
            && cov.from == Basis::Default
            && stated != cov.value
        {
            self.note(NoteKind::Assumption, format!(
                "llc {} ignores the module's flag for code object version {stated}; pass --cov {stated} if your \
                 build sets it",
                compiler.llvm
            ));
        }
        if !release.covs.contains(&cov.value) {
            let accepted = release.covs.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            let message = format!("{compiler} has no code object version {}; it has {accepted}", cov.value);
            if cov.from == Basis::Option {
                return Err(Problem::setting(message));
            }
            self.note(NoteKind::Uncompilable, message);
        }
        Ok(cov)
    }

    fn opt_level(&self) -> Result<Chosen<u8>, Problem> {
        if let Some(level @ 4..) = self.options.opt_level {
            return Err(Problem::setting(format!("there is no optimization level {level}; llc has 0 to 3")));
        }
        Ok(Chosen::first_of(
            [
                (Basis::Option, self.options.opt_level),
                (Basis::Command, self.circumstances.command.as_ref().map(|command| command.opt_level)),
                (Basis::Module, self.module.unoptimized.then_some(0)),
            ],
            DEFAULT_OPT_LEVEL,
        ))
    }

    fn wave_size(&self, target: &Target) -> Result<Chosen<u32>, Problem> {
        let default = target.hardware().default_wave_size;
        let is_possible = |size: &u32| *size == default || *size == 64;
        if let Some(size) = self.options.wave_size.filter(|size| !is_possible(size)) {
            return Err(Problem::setting(format!("{} has no wave size {size}", target.processor)));
        }
        let built_with = self.circumstances.built_as.as_ref().and_then(|build| build.wave_size);
        Ok(Chosen::first_of(
            [
                (Basis::Option, self.options.wave_size),
                (Basis::Object, built_with.filter(is_possible)),
                (Basis::Module, self.module.wave_size.filter(is_possible)),
                (Basis::Module, self.circumstances.recorded.wave_size.filter(is_possible)),
            ],
            default,
        ))
    }

    /// The fork's driver turns it on for every level of `-g`.
    fn spills_cfi_saved_regs(&mut self, compiler: Compiler) -> bool {
        let in_command = self.circumstances.command.as_ref().map(|command| command.spills_cfi_saved_regs);
        let by_driver = compiler.is_amd_fork() && self.module.has_debug_info;
        let is_wanted = self.options.spills_cfi_saved_regs.or(in_command).unwrap_or(by_driver);
        let mut compilers = [compiler].into_iter().chain(self.circumstances.runs);
        let has_option = compilers.all(|compiler| compiler.release().cfi_saves != CfiSaves::NoOption);
        if self.options.spills_cfi_saved_regs == Some(true) && !has_option {
            self.note(
                NoteKind::IdleSetting,
                format!("--spill-cfi-saved-regs has no effect, as {compiler} lacks that option"),
            );
        }
        is_wanted && has_option
    }

    fn note_linking(&mut self, codegen: &Codegen) {
        if codegen.optimizes_at_link && codegen.compiler.value != self.built_in {
            self.approximate(format!(
                "the modules were linked and optimized by {}, and {} can optimize otherwise",
                self.built_in, codegen.compiler.value
            ));
        } else if codegen.optimizes_at_link {
            self.note(
                NoteKind::Assumption,
                format!(
                    "linked as -fgpu-rdc links: internalized, then optimized across modules at -O{}",
                    codegen.opt_level.value
                ),
            );
        } else if self.options.link {
            self.note(NoteKind::Assumption,
                "joined as llvm-link joins modules, since clang did not make them; a link that optimizes across \
                 them, as -fgpu-rdc does, gives other figures",
            );
        }
    }

    fn note_unmodelled_options(&mut self) {
        let Some(command) = &self.circumstances.command else { return };
        if command.is_optimized_again {
            self.approximate(
                "the build optimizes this module again as it links it, which was not replayed".into(),
            );
        }
        if !command.other_llvm_options.is_empty() && self.options.measure != Measure::All {
            let options = command.other_llvm_options.join(" ");
            self.approximate(format!("only --measure follows the build's -mllvm {options}"));
        }
    }
}
