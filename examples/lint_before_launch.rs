//! Lints a module in memory, as a JIT would before it launches a kernel.

use std::process::ExitCode;

use scratchlint::{Analyzer, Problem};

/// A kernel that calls one of two functions through a table. One of them needs 3000 bytes of stack.
const MODULE: &str = r#"
target triple = "amdgcn-amd-amdhsa"
@table = internal addrspace(4) constant [2 x ptr] [ptr @small, ptr @large]

define internal void @small() norecurse {
  ret void
}

define internal void @large() norecurse {
  %buffer = alloca [3000 x i8], align 4, addrspace(5)
  store volatile i8 0, ptr addrspace(5) %buffer
  ret void
}

define amdgpu_kernel void @dispatch(i32 %choice) {
  %entry = getelementptr [2 x ptr], ptr addrspace(4) @table, i32 0, i32 %choice
  %function = load ptr, ptr addrspace(4) %entry
  call void %function()
  ret void
}
"#;

fn main() -> Result<ExitCode, Problem> {
    let analysis = Analyzer::in_process().cpu("gfx942")?.analyze_bytes("jit", MODULE.as_bytes());
    for problem in &analysis.problems {
        eprintln!("{problem}");
    }
    for finding in &analysis.findings {
        println!("{}: {}: {}\n  {}", finding.name, finding.rule, finding.message, finding.remedy);
    }
    Ok(if analysis.is_clean() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
