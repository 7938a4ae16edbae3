//! Places in Julia's source, where even `+` is a function of Base that was inlined.

use super::{Call, FunctionId, Location, Program};
use crate::names::{is_library_function, julia};

/// Parts of the paths of installed packages, of the standard library, and of checkouts of the GPU packages.
const LIBRARY_FOLDERS: [&str; 6] =
    ["/packages/", "/stdlib/", "/julia/base/", "/AMDGPU/src/", "/AMDGPU.jl/src/", "/GPUCompiler/src/"];

/// Parts of the paths of those that have no kernels, but only what is inlined into one.
const DEVICE_LIBRARY_FOLDERS: [&str; 3] = ["/packages/LLVM/", "/packages/StaticArrays", "/src/device/"];
/// `@kernel` wraps the user's statements in lines of this file.
const KERNEL_MACRO: [&str; 2] = ["/KernelAbstractions", "/src/macros.jl"];
const MOST_CALLEES: usize = 200;

/// Why the user's code calls a function of Julia's libraries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Conversion,
    Bounds,
    Division,
    Domain,
    Overflow,
    RangeStep,
    /// The user's own `throw`, `error` or `@assert`.
    Throw,
    Allocation,
}

impl Check {
    /// From the callee, or else from the files of Base that were inlined into the user's line.
    pub fn behind(program: &Program, call: &Call) -> Option<Self> {
        let callee = &program[call.direct_callee()?].name;
        if julia::is_allocator(callee) && !call.is_cold {
            return Some(Self::Allocation);
        }
        if callee.contains("throw_inexacterror") {
            return Some(Self::Conversion);
        }
        let users = call.location();
        if users.is_some() && users == call.locations.first() && julia::builds_exception(callee) {
            return Some(Self::Throw);
        }
        let mut inlined = call.locations.iter().take_while(|&place| Some(place) != users);
        inlined.find_map(|place| match place.file.trim_start_matches("./") {
            "float.jl" | "boot.jl" | "rounding.jl" => Some(Self::Conversion),
            "abstractarray.jl" | "indices.jl" | "tuple.jl" | "subarray.jl" => Some(Self::Bounds),
            "int.jl" | "div.jl" => Some(Self::Division),
            "math.jl" | "intfuncs.jl" => Some(Self::Domain),
            "checked.jl" => Some(Self::Overflow),
            "range.jl" => Some(Self::RangeStep),
            _ => None,
        })
    }
}

/// What a kernel of Julia's runs, parted where the user's code ends.
#[derive(Default)]
pub struct JuliaCalls<'a> {
    /// The callees that the user wrote, and so can mark `@inline`.
    pub own: Vec<FunctionId>,
    /// The calls that those and the kernel make into libraries, where the callee lacks `norecurse`.
    pub into_libraries: Vec<&'a Call>,
}

impl<'a> JuliaCalls<'a> {
    pub fn of(program: &'a Program, kernel: FunctionId) -> Self {
        let kernels_file = program[kernel].location.as_ref().map(|place| &place.file);
        let is_library = |id: FunctionId| {
            let place = program[id].location.as_ref().filter(|place| Some(&place.file) != kernels_file);
            is_library_function(&program[id].name) || place.is_some_and(Location::is_in_julias_libraries)
        };
        let mut found = Self::default();
        let mut callers = vec![kernel];
        while let Some(caller) = callers.pop() {
            for call in &program[caller].calls {
                let Some(callee) = call.direct_callee() else { continue };
                if is_library(callee) {
                    if lacks_norecurse(program, callee) {
                        found.into_libraries.push(call);
                    }
                } else if found.own.len() < MOST_CALLEES && !found.own.contains(&callee) {
                    found.own.push(callee);
                    callers.push(callee);
                }
            }
        }
        found
    }
}

/// Machine code does not tell. ROCm's device libraries come optimized by clang, which infers the attribute.
fn lacks_norecurse(program: &Program, id: FunctionId) -> bool {
    let function = &program[id];
    let is_device_library =
        is_library_function(&function.name) && !julia::is_library_function(&function.name);
    !function.norecurse.unwrap_or(is_device_library)
}

impl Location {
    pub fn is_julia(&self) -> bool {
        self.file.ends_with(".jl")
    }

    /// Base's files have relative names, and all others their whole paths.
    fn is_in_base(&self) -> bool {
        self.is_julia() && !self.directory.starts_with('/') && !self.file.starts_with('/')
    }

    pub(super) fn is_in_julias_libraries(&self) -> bool {
        let path = if self.directory.starts_with('/') { &self.directory } else { &self.file };
        self.is_in_base() || (self.is_julia() && LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder)))
    }

    fn is_in_device_library(&self) -> bool {
        self.is_in_base()
            || (self.is_in_julias_libraries()
                && DEVICE_LIBRARY_FOLDERS.iter().any(|folder| self.file.contains(folder)))
    }

    fn is_in_kernel_macro(&self) -> bool {
        let [package, file] = KERNEL_MACRO;
        self.file.ends_with(file) && self.file.contains(package)
    }
}

/// The place to show, of an instruction's own and those that it was inlined into: the innermost that is not in
/// Julia's libraries. A package's own kernel has only such places, and its file then counts as the user's.
pub fn users_place(places: &[Location]) -> Option<&Location> {
    let written = || places.iter().filter(|place| !place.is_in_kernel_macro());
    if let Some(users) = written().find(|place| !place.is_in_julias_libraries()) {
        return Some(users);
    }
    let outermost = written().next_back()?;
    // The assembly of older releases has only the innermost place, and `@kernel` can drop the user's.
    if outermost.is_in_device_library() && (places.len() == 1 || Some(outermost) != places.last()) {
        return None;
    }
    written().find(|place| place.file == outermost.file)
}
