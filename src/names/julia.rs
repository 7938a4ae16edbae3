//! The symbols of Julia's GPU compiler, which writes `_` for each character that is no letter or digit.

/// Types of arguments that only Julia's kernels have, as they are mangled. The last is KernelAbstractions'.
const ARGUMENT_TYPES: [&str; 3] = ["14ROCDeviceArray", "7LLVMPtr", KERNEL_CONTEXT];
const KERNEL_CONTEXT: &str = "16CompilerMetadata";
/// What KernelAbstractions' `@kernel` puts before the user's name.
const KERNEL_PREFIX: &str = "gpu_";
/// How the functions of GPUCompiler's runtime begin, and those with which Base throws.
const LIBRARY_PREFIXES: [&str; 9] = [
    "ijl_",
    "jl_box_",
    "gpu_gc_pool_alloc",
    "gpu_malloc",
    "gpu_report_",
    "gpu_signal_exception",
    "julia_throw_",
    "julia__throw_",
    "julia___throw_",
];
/// A shorter number is rather part of a name in C, such as `julia_set_64`.
const FEWEST_DIGITS: usize = 3;

/// Whether the symbol alone shows a kernel to be Julia's. They are mangled as C++ would.
pub fn is_kernel(symbol: &str) -> bool {
    symbol.starts_with("_Z") && ARGUMENT_TYPES.iter().any(|name| symbol.contains(name))
}

/// `fib` and `23392` for `julia_fib_23392`. The number changes in every compile.
pub fn numbered(symbol: &str) -> Option<(&str, &str)> {
    let (name, number) = symbol.strip_prefix("julia_")?.rsplit_once('_')?;
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    if is_number && !name.is_empty() { Some((name, number)) } else { None }
}

pub fn is_library_function(symbol: &str) -> bool {
    LIBRARY_PREFIXES.iter().any(|prefix| symbol.starts_with(prefix)) || builds_exception(symbol)
}

pub fn is_allocator(symbol: &str) -> bool {
    symbol == "gpu_gc_pool_alloc" || symbol == "gpu_malloc"
}

/// Base's `error`, the constructor of an exception, or what puts one or its fields on the heap.
pub fn builds_exception(symbol: &str) -> bool {
    match callee_name(symbol) {
        Some(name) => name == "error" || name.ends_with("Error"),
        None => is_allocator(symbol) || symbol.trim_start_matches('i').starts_with("jl_box_"),
    }
}

/// The type of a value that has no variable, which Julia calls `new::Tuple`, with a number if there are several.
pub fn type_of_unnamed(value: &str) -> Option<&str> {
    Some(value.strip_prefix("new::")?.trim_end_matches(|letter: char| letter.is_ascii_digit()))
}

/// The name in the source, for a function that a kernel calls.
pub fn callee_name(symbol: &str) -> Option<String> {
    let (name, number) = numbered(symbol)?;
    if number.len() >= FEWEST_DIGITS { Some(with_bang(name)) } else { None }
}

/// A kernel's demangled name as the user wrote it, with the `!` that it ends in.
pub fn kernel_name(symbol: &str, demangled: &str) -> String {
    let written = demangled.strip_prefix(KERNEL_PREFIX).filter(|_| symbol.contains(KERNEL_CONTEXT));
    let written = written.unwrap_or(demangled);
    let (name, parameters) = written.split_at(written.find('(').unwrap_or(written.len()));
    with_bang(name) + parameters
}

/// How a profiler, or the name of a dump's file, has the kernel whose short name is `name`.
pub fn other_spellings(symbol: &str, name: &str) -> Vec<String> {
    let mut spellings = vec![name.to_owned()];
    spellings.extend(name.strip_suffix('!').map(|start| format!("{start}_")));
    if symbol.contains(KERNEL_CONTEXT) {
        spellings.extend(spellings.clone().iter().map(|spelling| format!("{KERNEL_PREFIX}{spelling}")));
    }
    spellings.split_off(1)
}

/// By convention, no name ends in `_`, and many in `!`.
fn with_bang(name: &str) -> String {
    match name.strip_suffix('_') {
        Some(start) if start.ends_with(|letter: char| letter.is_ascii_alphanumeric()) => format!("{start}!"),
        _ => name.to_owned(),
    }
}
