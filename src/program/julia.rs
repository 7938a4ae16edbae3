//! Places in Julia's source, where even `+` is a function of Base that was inlined.

use super::Location;

/// Parts of the paths of installed packages, of the standard library, and of checkouts of the GPU packages.
const LIBRARY_FOLDERS: [&str; 6] =
    ["/packages/", "/stdlib/", "/julia/base/", "/AMDGPU/src/", "/AMDGPU.jl/src/", "/GPUCompiler/src/"];

/// What Julia checks as a kernel runs, and throws for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Conversion,
    Bounds,
    Division,
    Domain,
}

impl Check {
    /// From the files of Base that were inlined into the user's line. `places` are innermost first.
    pub fn at(places: &[Location]) -> Option<Self> {
        let users = users_place(places)?;
        let mut inlined = places.iter().take_while(|&place| place != users);
        inlined.find_map(|place| match place.file.trim_start_matches("./") {
            "float.jl" | "boot.jl" | "rounding.jl" => Some(Self::Conversion),
            "abstractarray.jl" | "indices.jl" | "tuple.jl" | "subarray.jl" => Some(Self::Bounds),
            "int.jl" | "div.jl" => Some(Self::Division),
            "math.jl" | "intfuncs.jl" => Some(Self::Domain),
            _ => None,
        })
    }
}

impl Location {
    pub fn is_julia(&self) -> bool {
        self.file.ends_with(".jl")
    }

    /// Base's files have relative names, and all others their whole paths.
    fn is_in_julias_libraries(&self) -> bool {
        let path = if self.directory.starts_with('/') { &self.directory } else { &self.file };
        self.is_julia()
            && (!path.starts_with('/') || LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder)))
    }
}

/// The place to show, of an instruction's own and those that it was inlined into: the innermost that is not in
/// Julia's libraries. A package's own kernel has only such places, and its file then counts as the user's.
pub fn users_place(places: &[Location]) -> Option<&Location> {
    let outermost = places.last()?;
    let users = places.iter().find(|place| !place.is_in_julias_libraries());
    users.or_else(|| places.iter().find(|place| place.file == outermost.file))
}
