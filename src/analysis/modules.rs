//! IR on its way to be read, compiled or rewritten, by whichever LLVM can.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::Options;
use crate::compilers::sources::{Command, DeviceIr, Product};
use crate::compilers::toolchain::{Backend, Tools, Wanted};
use crate::compilers::worker::Module;
use crate::containers::{Item, TritonLaunch};
use crate::ir::llvm::{BUILT_IN, Compiled, Form, Ir, Refusal, Request};
use crate::ir::text::{bitcode, without_bodies};
use crate::support::note::Note;
use crate::support::problem::Problem;
use crate::target::{Build, Circumstances, Codegen, IrOptions, Measure, ModuleFacts, Producer, Target};

/// One module, or several that are linked and so count as one.
#[derive(Clone, Default)]
pub struct Modules<'a> {
    pub source: String,
    pub(super) files: Vec<Arc<IrFile<'a>>>,
    /// What its bundle or its compile command names, or what it is linked for.
    pub target: Option<Target>,
    /// It is sure to be linked before it runs, as under `-fgpu-rdc`.
    pub(super) is_relocatable: bool,
    pub(super) command: Option<Command>,
    /// It is just what its command makes.
    pub(super) is_unedited: bool,
    /// The code that the command's link made of it.
    pub(super) assembly: Option<Arc<Compiled>>,
    /// The kernels that a named header or source leads to, where it has others too.
    pub(super) kernels: Option<Arc<FxHashSet<String>>>,
    pub(super) notes: Vec<Note>,
    pub(super) triton: Option<TritonLaunch>,
}

pub(super) struct IrFile<'a> {
    bytes: Cow<'a, [u8]>,
    translation: OnceLock<Translation>,
}

/// Bitcode that only its own toolchain reads, as text.
struct Translation {
    text: Vec<u8>,
    writer: Option<String>,
}

/// How some modules are modelled, and what would compile them.
#[derive(Clone)]
pub struct Plan {
    pub options: IrOptions,
    pub circumstances: Circumstances,
    pub backend: Backend,
    /// The back end is the clang of the module's compile command.
    pub is_commands_own: bool,
    /// For a variant that `advise` tries, as [`Request::llvm_options`].
    pub llvm_options: Vec<String>,
}

impl Plan {
    /// Whether compiling by this plan gives the code that the real build gives.
    pub fn is_faithful(&self) -> bool {
        let Circumstances { stands_in_for, command, .. } = &self.circumstances;
        stands_in_for.is_none() && !command.as_ref().is_some_and(|command| command.is_optimized_again)
    }
}

impl IrFile<'_> {
    fn readable(&self) -> Ir<'_> {
        match self.translation.get() {
            Some(Translation { text, writer }) => Ir { bytes: text, writer: writer.as_deref() },
            None => Ir { bytes: &self.bytes, writer: None },
        }
    }
}

fn one_file(bytes: Cow<'_, [u8]>) -> Vec<Arc<IrFile<'_>>> {
    vec![Arc::new(IrFile { bytes, translation: OnceLock::new() })]
}

impl<'a> Modules<'a> {
    pub fn of_item(item: &Item<'a>) -> Self {
        Self {
            source: item.source.clone(),
            files: one_file(item.bytes.into()),
            target: item.target.clone(),
            // A bundle holds IR only if linking is still to come.
            is_relocatable: item.target.is_some(),
            triton: item.triton.clone(),
            ..Self::default()
        }
    }

    pub fn of_source(ir: DeviceIr) -> Self {
        let DeviceIr { source, product, target, is_relocatable, kernels, notes } = ir;
        let kernels = kernels.map(|names| Arc::new(names.into_iter().collect()));
        Self { source, target, is_relocatable, kernels, notes, ..Self::default() }.made_as(product)
    }

    /// What a command made, in place of this IR.
    pub(super) fn made_as(&self, product: Product) -> Modules<'static> {
        let Product { bitcode, assembly, command } = product;
        Modules {
            command: Some(command),
            is_unedited: true,
            assembly: assembly.map(Arc::new),
            ..self.replaced_by(bitcode.into())
        }
    }

    /// Other IR in the same circumstances.
    pub fn replaced_by<'b>(&self, bytes: Cow<'b, [u8]>) -> Modules<'b> {
        let Self { source, target, is_relocatable, command, kernels, notes, triton, .. } = self.clone();
        let files = one_file(bytes);
        Modules {
            source,
            files,
            target,
            is_relocatable,
            command,
            kernels,
            notes,
            triton,
            ..Modules::default()
        }
    }

    /// For one module that has not been read yet.
    pub(super) fn into_owned(self) -> Modules<'static> {
        let bytes = self.files.first().map(|file| file.bytes.to_vec()).unwrap_or_default();
        Modules {
            is_unedited: self.is_unedited,
            assembly: self.assembly.clone(),
            ..self.replaced_by(bytes.into())
        }
    }

    /// The modules as one, for `target`.
    pub(super) fn joined(members: &[&Self], source: String, target: Option<Target>) -> Self {
        let files = members.iter().flat_map(|module| module.files.clone()).collect();
        Self { source, files, is_relocatable: target.is_some(), target, ..Self::default() }
    }

    /// Whether the build's own linker has made it.
    pub(super) fn is_linked(&self) -> bool {
        self.command.as_ref().is_some_and(Command::is_linked)
    }

    pub(super) fn shows(&self, kernel: &str) -> bool {
        self.kernels.as_ref().is_none_or(|kernels| kernels.contains(kernel))
    }

    /// Which of its kernels are compiled.
    pub(super) fn measure(&self, options: &Options) -> Measure {
        match options.ir.measure {
            Measure::Unset if self.command.is_some() => Measure::All,
            Measure::Unset if options.criteria.is_some() => Measure::Risky,
            Measure::Unset => Measure::Nothing,
            chosen => chosen,
        }
    }

    /// The file, if there is just one.
    pub fn only_file(&self) -> Option<&[u8]> {
        match &self.files[..] {
            [file] => Some(&file.bytes),
            _ => None,
        }
    }

    pub fn has_bitcode(&self) -> bool {
        self.files.iter().any(|file| bitcode::starts(&file.bytes))
    }

    /// The files as the built-in LLVM takes them, once they have been read.
    pub fn readable(&self) -> Vec<Ir<'_>> {
        self.files.iter().map(|file| file.readable()).collect()
    }

    /// Those of the first module, which speaks for the others.
    pub fn facts(&self, tools: &Tools) -> Result<ModuleFacts, Problem> {
        let first = self.files.first().ok_or_else(|| Problem::input("no module was given"))?;
        self.translating(tools, || tools.llvm().facts(first.readable()))
    }

    pub fn read(&self, plan: &Plan, with_source: bool, tools: &Tools) -> Result<Module, Problem> {
        let Plan { options, circumstances, .. } = plan;
        self.translating(tools, || tools.llvm().read(self.readable(), options, circumstances, with_source))
    }

    /// Does a job again with the text of bitcode that turns out to need its own toolchain.
    ///
    /// Modules that are linked have each been through this alone.
    fn translating<T>(&self, tools: &Tools, job: impl Fn() -> Result<T, Refusal>) -> Result<T, Problem> {
        let refusal = match job() {
            Ok(answer) => return Ok(answer),
            Err(refusal) => refusal,
        };
        let file = match &self.files[..] {
            [file] if refusal.is_unreadable => file,
            _ => return Err(refusal.problem),
        };
        let Some(producer) = file.readable().foreign_writer() else { return Err(refusal.problem) };
        let clang = self.command.as_ref().and_then(|command| command.clang.as_deref());
        let text = tools.translate(&file.bytes, &producer, clang, &refusal.problem.message)?;
        file.translation.get_or_init(|| Translation { text, writer: bitcode::writer(&file.bytes) });
        Ok(job()?)
    }

    /// For a prediction. `built_as` is the compiled code that it is to be compared with.
    pub fn plan_to_predict(
        &self,
        built_as: Option<&Build>,
        options: &Options,
        tools: &Tools,
    ) -> Result<Plan, Problem> {
        let plan = self.bare_plan(built_as, options, tools);
        // `--llc` also chooses the release to model.
        if tools.llc().is_some() && options.ir.llvm.is_none() {
            self.with_compiler(plan, &self.facts(tools)?, tools)
        } else {
            Ok(plan)
        }
    }

    /// For generating code, so that the model follows the compiler that runs.
    pub fn plan_to_compile(
        &self,
        built_as: Option<&Build>,
        options: &Options,
        tools: &Tools,
    ) -> Result<Plan, Problem> {
        self.with_compiler(self.bare_plan(built_as, options, tools), &self.facts(tools)?, tools)
    }

    fn bare_plan(&self, built_as: Option<&Build>, options: &Options, tools: &Tools) -> Plan {
        let circumstances = Circumstances {
            fallback_compiler: tools.named(),
            fallback_cpu: options.only_processor(),
            wrapped_for: self.target.clone(),
            built_as: built_as.cloned(),
            command: self.command.as_ref().map(|command| command.options.clone()),
            recorded: self.triton.as_ref().map(|launch| launch.recorded.clone()).unwrap_or_default(),
            has_named_llc: tools.llc().is_some(),
            ..Circumstances::default()
        };
        // An `llc` takes a lone module as it is.
        let link = options.ir.link && !self.is_linked() && (self.files.len() > 1 || tools.llc().is_none());
        Plan {
            options: IrOptions { link, measure: self.measure(options), ..options.ir.clone() },
            circumstances,
            backend: Backend::BuiltIn,
            is_commands_own: false,
            llvm_options: Vec::new(),
        }
    }

    pub(super) fn with_compiler(
        &self,
        mut plan: Plan,
        facts: &ModuleFacts,
        tools: &Tools,
    ) -> Result<Plan, Problem> {
        let is_optimized =
            plan.options.link && facts.producer.as_ref().is_some_and(Producer::is_llvm_front_end);
        let selection = tools.select(Wanted {
            asked: plan.options.llvm,
            named: plan.circumstances.named_compiler(facts),
            clang: self.command.as_ref().and_then(|command| command.clang.as_deref()),
            needs_linking: self.files.len() > 1 || is_optimized,
        })?;
        plan.circumstances.runs = Some(selection.runs);
        plan.circumstances.stands_in_for = selection.stands_in_for;
        Ok(Plan { backend: selection.backend, is_commands_own: selection.is_commands_own, ..plan })
    }

    /// Whether [`Self::compile`] can leave functions out. Another toolchain's bitcode cannot be cut: going through text
    /// changes the order of uses, and with it the code.
    pub fn can_be_cut(&self, plan: &Plan) -> bool {
        matches!(plan.backend, Backend::BuiltIn) || !self.has_bitcode()
    }

    pub fn compile(
        &self,
        plan: &Plan,
        codegen: &Codegen,
        request: &Request,
        tools: &Tools,
    ) -> Result<Compiled, Problem> {
        let cpu = &codegen.cpu.value;
        let Backend::External(toolchain) = &plan.backend else {
            if !cpu.is_known() || !BUILT_IN.release().supports(&cpu.processor) {
                return Err(Problem::tool(format!(
                    "{BUILT_IN} does not know {cpu}: use --llc or --toolchain"
                )));
            }
            let compiled = tools.llvm().compile(self.readable(), codegen, request);
            return compiled.map_err(|refusal| Problem::tool(refusal.problem.message));
        };
        let file = self.only_file().ok_or_else(|| {
            Problem::setting(
                "--llc compiles one module at a time: link them first, with that toolchain's llvm-link",
            )
        })?;
        let dropped: FxHashSet<&[u8]> = request.dropped.iter().map(|name| name.as_bytes()).collect();
        let cut = if dropped.is_empty() { None } else { without_bodies(file, |name| dropped.contains(name)) };
        let module = cut.as_deref().unwrap_or(file);
        if let Some(command) = self.command.as_ref().filter(|command| self.follows(command, plan)) {
            if let Some(assembly) = &self.assembly
                && request.form == Form::Assembly
                && request.llvm_options.is_empty()
            {
                return Ok(Compiled { object: assembly.object.clone(), remarks: assembly.remarks.clone() });
            }
            if let Some(outcome) = command.compile(module, self.is_unedited, request, tools) {
                return outcome;
            }
        }
        let of_command = self.command.iter().flat_map(|command| &command.options.other_llvm_options);
        let llvm_options: Vec<String> = of_command.chain(&request.llvm_options).cloned().collect();
        toolchain.compile(module, codegen, &llvm_options, request.form, tools.llvm())
    }

    /// Whether `plan` asks for nothing but what the compile command does.
    fn follows(&self, command: &Command, plan: &Plan) -> bool {
        let IrOptions { cpu, cov, opt_level, wave_size, external_call_bytes, dynamic_alloca_bytes, .. } =
            &plan.options;
        let is_own_cpu = |cpu: &Target| self.target.as_ref().is_some_and(|own| cpu.selects(own));
        plan.is_commands_own
            && plan.circumstances.built_as.is_none()
            && cpu.as_ref().is_none_or(is_own_cpu)
            && opt_level.is_none_or(|level| level == command.options.opt_level)
            && cov.or(*wave_size).is_none()
            && external_call_bytes.or(*dynamic_alloca_bytes).is_none()
            && plan.options.spills_cfi_saved_regs.is_none()
    }
}
