//! The edits that lower a kernel's need for registers and so keep its waves, chosen by what it spills and where.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;

use super::source::{Definition, Loop, Source, SourceFile, place_of, stage_ends};
use crate::analysis::explain::edit::Edit;
use crate::analysis::{Kernel, Unit};
use crate::program::{Function, Holds, Inspection, Kept, Location};

const NO_MACHINE_LICM: Edit = Edit::LlvmOption("-disable-machine-licm");
/// A wide load needs all its registers at once, side by side, from the first use of any.
pub const NARROW_LOADS: Edit = Edit::LlvmOption("-amdgpu-load-store-vectorizer=0");
const NO_ASSERTIONS: &str = "NDEBUG";
const MOST_CALLEES: usize = 200;
/// The lines with the most live registers that are blamed.
const PEAK_LINES: usize = 3;
/// A call would cost more than a function with fewer tokens than this.
const SMALLEST_FUNCTION: usize = 30;
/// How many fences divide a function: the likelier cure, then the smaller edit.
const FENCES: [usize; 2] = [12, 3];

/// The likeliest first. Without a source there is only what the back end does alone.
pub fn for_kernel(unit: &Unit, kernel: &Kernel, source: Option<&Source<'_>>) -> Vec<Edit> {
    let functions = functions_of(unit, kernel);
    let inspections = Vec::from_iter(functions.iter().filter_map(|function| function.inspection.as_deref()));
    let mut edits = Vec::new();
    if source.is_some_and(|source| has_assertions(unit, kernel, &functions, source)) {
        edits.push(Edit::Define(NO_ASSERTIONS));
    }
    let spilled = Vec::from_iter(inspections.iter().flat_map(|code| &code.spilled_values));
    if spilled.is_empty() || !unit.codegen().is_some_and(|codegen| codegen.optimizes()) {
        return edits;
    }
    if spilled.iter().any(|values| values.kept == Kept::Hoisted) {
        edits.push(NO_MACHINE_LICM);
    }
    let Some(source) = source else { return edits };

    let blamed = blamed_places(&inspections, source);
    let (unrolls, barriers) = for_loops(&blamed, source);
    let functions = for_functions(&blamed, source);
    let fences = for_stages(&blamed);
    let has_loads = spilled.iter().any(|values| values.holds == Holds::Loaded);
    let loads = Vec::from_iter(has_loads.then_some(NARROW_LOADS));
    let kinds = match spilled.iter().max_by_key(|values| values.registers) {
        // Constants stay within a function that is not inlined.
        Some(values) if values.holds == Holds::Constant => [functions, unrolls, barriers, fences, loads],
        Some(values) if values.kept == Kept::UntilLaterUse => [fences, barriers, unrolls, loads, functions],
        _ => [barriers, unrolls, functions, fences, loads],
    };
    for turn in 0..3 {
        edits.extend(kinds.iter().filter_map(|kind| kind.get(turn).cloned()));
    }
    edits
}

/// The option that the largest group of spilled values points to, for a lint to name.
pub fn likeliest_lever(unit: &Unit, kernel: &Kernel) -> Option<Edit> {
    let functions = functions_of(unit, kernel);
    let inspections = functions.iter().filter_map(|function| function.inspection.as_deref());
    let largest = inspections.flat_map(|code| &code.spilled_values).max_by_key(|values| values.registers)?;
    match largest.kept {
        Kept::AcrossCall if calls_assertion(&functions) => Some(Edit::Define(NO_ASSERTIONS)),
        Kept::Hoisted if largest.holds == Holds::Constant => Some(NO_MACHINE_LICM),
        _ => None,
    }
}

/// The kernel first.
fn functions_of<'a>(unit: &'a Unit, kernel: &Kernel) -> Vec<&'a Function> {
    let Some((program, id)) = unit.program.as_ref().zip(kernel.function) else { return Vec::new() };
    program.below(id, MOST_CALLEES).into_iter().map(|id| &program[id]).collect()
}

fn calls_assertion(functions: &[&Function]) -> bool {
    functions.iter().skip(1).any(|callee| callee.name.contains("assert"))
}

fn has_assertions(unit: &Unit, kernel: &Kernel, functions: &[&Function], source: &Source<'_>) -> bool {
    let asserts_itself = || {
        let place = place_of(unit, &kernel.name)?;
        let file = source.file(place)?;
        let mut body = Definition::all(&file).find(|found| found.location().line == place.line)?.body;
        Some(body.any(|token| source.macros().leads_to(file.word(token), &["assert"])))
    };
    (calls_assertion(functions) || asserts_itself() == Some(true)) && !source.macros().has(NO_ASSERTIONS)
}

/// A token of the user's, and roughly how many registers are laid to it.
struct Blamed {
    file: Arc<SourceFile>,
    token: usize,
    registers: u32,
}

impl Blamed {
    fn is_within(&self, function: &Definition<'_>) -> bool {
        self.file.path == function.file.path && function.body.contains(&self.token)
    }
}

fn blamed_places(inspections: &[&Inspection], source: &Source<'_>) -> Vec<Blamed> {
    let mut places: IndexMap<&Location, u32> = IndexMap::new();
    for code in inspections.iter().filter(|code| code.spilled_registers() > 0) {
        let mut weighed =
            Vec::from_iter(code.spill_sources.iter().map(|(place, registers)| (Some(place), *registers)));
        for spill in code.spills() {
            weighed.push((spill.place(), spill.stored_registers));
            weighed.push((spill.inlined_at.as_ref(), spill.stored_registers));
        }
        let mut lines = Vec::from_iter(code.pressure.iter().flatten());
        lines.sort_by_key(|line| Reverse(line.live_vgprs));
        let share = code.spilled_registers().div_ceil(PEAK_LINES as u32);
        weighed.extend(lines.iter().take(PEAK_LINES).map(|line| (line.location.as_ref(), share)));
        for (place, registers) in weighed {
            if let Some(place) = place {
                *places.entry(place).or_default() += registers;
            }
        }
    }
    let in_source = |(place, registers): (&Location, u32)| {
        let file = source.file(place)?;
        Some(Blamed { token: file.token_at(place)?, file, registers })
    };
    places.into_iter().filter_map(in_source).collect()
}

/// Less unrolling, and barriers between rounds, for the loops around the blamed places.
fn for_loops(blamed: &[Blamed], source: &Source<'_>) -> (Vec<Edit>, Vec<Edit>) {
    struct Suspect {
        registers: u32,
        factor: Option<u32>,
        has_pragma: bool,
        indexes_own_array: bool,
        is_for_host: bool,
    }
    let mut suspects: IndexMap<Location, Suspect> = IndexMap::new();
    for Blamed { file, token, registers } in blamed {
        let definition = Definition::around(file, *token);
        let is_for_host = definition.as_ref().is_some_and(|found| found.is_also_for_host(source.macros()));
        let function = definition.map_or(file.all(), |found| found.body);
        let around =
            Loop::within(file, function.clone(), source.macros()).filter(|found| found.contains(*token));
        for found in around.filter(|found| found.factor() != Some(1) && !found.is_openmps()) {
            let suspect = suspects.entry(found.location()).or_insert_with(|| Suspect {
                registers: 0,
                factor: found.factor(),
                has_pragma: found.has_pragma(),
                indexes_own_array: found.indexes_own_array(function.clone()),
                is_for_host,
            });
            suspect.registers += registers;
        }
    }
    // An outer loop has at least the blame of those within it, and was found before them.
    suspects.sort_by_cached_key(|_, suspect| Reverse(suspect.registers));
    let mut barriers = Vec::new();
    for (place, suspect) in &suspects {
        // The compiler unrolls a loop over an array of its own accord, to keep that in registers.
        if (suspect.has_pragma || suspect.indexes_own_array) && !suspect.is_for_host {
            barriers.push(Edit::Barrier { place: place.clone() });
        }
    }
    suspects.sort_by_cached_key(|_, suspect| !suspect.has_pragma);
    let mut unrolls = Vec::new();
    for (place, suspect) in suspects.iter().filter(|(_, suspect)| !suspect.indexes_own_array) {
        let halved = suspect.factor.map(|factor| factor / 2).filter(|&factor| factor > 1);
        let factors = halved.into_iter().chain([1]);
        unrolls.extend(factors.map(|factor| Edit::Unroll { factor, place: place.clone() }));
    }
    (unrolls, barriers)
}

/// Fences between the stages of the function with most blame, from the first line that is blamed to its end.
fn for_stages(blamed: &[Blamed]) -> Vec<Edit> {
    let mut suspects = Vec::new();
    for function in definitions(blamed) {
        let within = Vec::from_iter(blamed.iter().filter(|place| place.is_within(&function)));
        let registers: u32 = within.iter().map(|place| place.registers).sum();
        let Some(first) = within.iter().map(|place| place.token).min() else { continue };
        let fences = |most| {
            let ends = stage_ends(function.file, function.body.clone(), first..function.body.end, most);
            Vec::from_iter(ends.into_iter().map(|end| function.file.location(end)))
        };
        let mut variants = Vec::from(FENCES.map(fences));
        variants.retain(|places| !places.is_empty());
        variants.dedup();
        if !variants.is_empty() {
            suspects.push((registers, variants));
        }
    }
    let worst = suspects.into_iter().max_by_key(|&(registers, _)| registers);
    worst.into_iter().flat_map(|(_, variants)| variants).map(Edit::Fences).collect()
}

/// Those of the files that have a blamed place.
fn definitions(blamed: &[Blamed]) -> impl Iterator<Item = Definition<'_>> {
    let mut files = Vec::from_iter(blamed.iter().map(|place| &place.file));
    files.sort_by_key(|file| &file.path);
    files.dedup_by_key(|file| &file.path);
    files.into_iter().flat_map(|file| Definition::all(file))
}

/// `noinline` for the functions that hold the blamed places, or that are called there.
fn for_functions(blamed: &[Blamed], source: &Source<'_>) -> Vec<Edit> {
    let macros = source.macros();
    let mut suspects = Vec::new();
    for function in definitions(blamed) {
        let is_involved =
            |place: &&Blamed| place.is_within(&function) || place.file.word(place.token) == function.name();
        let registers: u32 = blamed.iter().filter(is_involved).map(|place| place.registers).sum();
        if registers > 0
            && function.body.len() >= SMALLEST_FUNCTION
            && !function.is_kernel(macros)
            && !function.is_kept_from_inlining(macros)
        {
            suspects.push((
                registers,
                Edit::NoInline { name: function.name().into(), place: function.location() },
            ));
        }
    }
    suspects.sort_by_key(|&(registers, _)| Reverse(registers));
    suspects.into_iter().map(|(_, edit)| edit).collect()
}
