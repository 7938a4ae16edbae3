//! Assembly, as `llc` and `-save-temps` write it.

mod data;
mod directives;
mod expression;
mod frames;
mod functions;
mod inspection;
mod listing;
mod routines;
mod syntax;

use std::cell::LazyCell;

use expression::Symbols;
use listing::{Listing, Statement};
use rustc_hash::FxHashMap;

use super::metadata::Metadata;
use super::{CodeObject, CompiledKernel, DEFAULT_PROCESSOR, LATEST_VERSION, compiler, kernels};
use crate::names::{julia, quoted};
use crate::program::{Linkage, Location, Program};
use crate::support::note::NoteKind;
use crate::support::problem::Problem;
use crate::support::text::without_byte_order_mark;
use crate::target::{Hardware, Target};

pub fn read(bytes: &[u8], wants_pressure: bool) -> Result<CodeObject, Problem> {
    let mut text = String::from_utf8_lossy(without_byte_order_mark(bytes));
    // The assembler also ends a line at a lone carriage return.
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    let listing = Listing::parse(&text)?;
    let mut metadata = Metadata::default();
    for yaml in &listing.metadata {
        metadata.append(Metadata::from_yaml(yaml)?);
    }
    let target = target(&listing, &metadata)?;
    let version = metadata.code_object_version(listing.version).unwrap_or(LATEST_VERSION);

    let mut symbols = Symbols::new(&listing.definitions, target.hardware());
    let mut descriptors = Vec::new();
    for block in &listing.descriptors {
        descriptors.push((block.kernel.as_bytes(), directives::figures(block, &mut symbols, &target)?));
    }
    let mut kernels = kernels::join(descriptors, &metadata.kernels)?;
    let bodies = LazyCell::new(|| FxHashMap::from_iter(listing.bodies.iter().map(|body| (body.name, body))));
    kernels::separate_agprs(&mut kernels, target.hardware(), |name| {
        symbols.evaluate(bodies.get(name)?.comment("NumVgprs")?).ok()?.try_into().ok()
    });
    let mut notes = Vec::new();
    let scale = stack_scale(&listing, &kernels, target.hardware());
    let mut program = if listing.has_macros {
        notes.push(
            NoteKind::Unknown
                .note("its functions and calls are not read, since macros and conditions may hide some"),
        );
        None
    } else {
        let (mut program, mut bodies) = functions::program(&listing, &mut kernels, scale);
        // The stack pointer's unit is then not known for any one function.
        if scale > 1 && kernels.iter().any(|kernel| kernel.figures.wave_size != scale) {
            bodies.iter_mut().for_each(|code| code.routine.stack.frame = None);
        }
        frames::add(&mut program, &bodies, &listing, &kernels, &mut symbols, version);
        inspection::add(&mut program, &listing, &bodies, &kernels, scale, wants_pressure);
        Some(program)
    };
    let is_from_julia = listing.files.values().any(Location::is_julia)
        || kernels.iter().any(|kernel| julia::is_kernel(&kernel.name));
    if is_from_julia && let Some(program) = &mut program {
        require_julias_callees(program)?;
        // Each module is linked alone, so nothing can take the place of a weak function.
        for function in
            program.functions.iter_mut().filter(|function| function.linkage == Linkage::Replaceable)
        {
            function.linkage = Linkage::External;
        }
    }
    Ok(CodeObject {
        // Unlike an ELF header, the text does not tell the placeholder from the real processor of that name.
        names_processor: target.processor != DEFAULT_PROCESSOR,
        producer: compiler(listing.producers.iter().map(AsRef::as_ref), is_from_julia),
        is_from_triton: listing.is_from_triton,
        target,
        version,
        kernels,
        notes,
        program,
    })
}

/// Julia links nothing later. By default `@device_code_gcn` compiles a kernel without its callees, to other figures.
fn require_julias_callees(program: &Program) -> Result<(), Problem> {
    match program.direct_calls().find(|&(_, callee)| !program.functions[callee].is_defined) {
        Some((_, callee)) => Err(Problem::input(format!(
            "this is one function of a module of Julia's, compiled without {}, so its figures are not the kernel's: \
             print all of it with `@device_code_gcn dump_module=true raw=true`, or use `@device_code dir=...`",
            quoted(&program.functions[callee].name)
        ))),
        None => Ok(()),
    }
}

fn target(listing: &Listing<'_>, metadata: &Metadata<'_>) -> Result<Target, Problem> {
    let Some(id) = listing.target.or(metadata.target.as_deref()) else {
        return Ok(Target::new(DEFAULT_PROCESSOR));
    };
    if !id.contains("amdhsa") {
        return Err(Problem::input(format!(
            "this assembly is for {id}; only HSA (amdgcn-amd-amdhsa) is supported"
        )));
    }
    // Version 3 writes `+xnack` for both "on" and "any".
    let target = Target::within(id).or_else(|| Target::processor_within(id));
    let target = target.ok_or_else(|| Problem::input(format!("the target `{id}` names no processor")))?;
    // Version 2 names a processor with XNACK by the next number.
    Ok(match target.processor.strip_prefix("gfx90").and_then(|stepping| stepping.parse::<u8>().ok()) {
        Some(stepping @ (1 | 3 | 5 | 7)) => Target::new(format!("gfx90{}", stepping - 1)),
        _ => target,
    })
}

/// What the stack pointer moves by for one byte of each lane.
fn stack_scale(listing: &Listing<'_>, kernels: &[CompiledKernel], hardware: &Hardware) -> u32 {
    let mut statements = listing.bodies.iter().flat_map(|body| &body.statements);
    let is_flat = |statement: &Statement<'_>| matches!(statement, Statement::Instruction(name, _) if name.starts_with("scratch_"));
    if hardware.architected_flat_scratch || statements.any(is_flat) {
        return 1;
    }
    kernels.first().map_or(hardware.default_wave_size, |kernel| kernel.figures.wave_size)
}
