//! Asks a compiler's driver which jobs a command stands for.

use super::arguments::value_of;
use super::database::{Entry, real};
use super::job::{DeviceJob, is_for_amd_gpu};
use super::line::Line;
use crate::compilers::folder::TemporaryFolder;
use crate::compilers::toolchain;
use crate::compilers::worker::{Invocation, Llvm};
use crate::support::problem::Problem;

const INSTEAD: &str = "give the object that it builds instead";

#[derive(Default)]
pub struct Jobs {
    pub for_gpus: Vec<DeviceJob>,
    /// The command compiles to SPIR-V as well.
    pub has_spirv: bool,
}

/// The jobs of the command that compile for an AMD GPU. It is an error if it makes device code in another way.
pub fn device_jobs(entry: &Entry, llvm: &dyn Llvm) -> Result<Jobs, Problem> {
    let line = entry.line.as_ref().map_err(Problem::clone)?;
    if line.is_shell_string() {
        return Err(Problem::tool(format!(
            "its command is a string for a shell, which is not run; {INSTEAD}"
        )));
    }
    if !line.folder.is_dir() {
        return Err(Problem::input(format!(
            "its command runs in {}, which is not a folder here",
            line.folder.display()
        )));
    }
    let printed = printed_jobs(line, llvm)?;
    let mut for_gpus = DeviceJob::among(&printed, line);
    // A command with several sources has an entry for each.
    let is_own = |job: &DeviceJob| real(&line.folder.join(job.source())) == entry.file;
    if for_gpus.iter().any(is_own) {
        for_gpus.retain(is_own);
    }
    let has_spirv = triples(&printed).any(|triple| triple.starts_with("spirv") && triple.contains("amd"));
    if for_gpus.is_empty() {
        check_host_only(line, &printed, has_spirv)?;
    }
    Ok(Jobs { for_gpus, has_spirv })
}

/// What `job` becomes when its command ends in `arguments`, each of which the driver may turn into several.
pub fn job_with(job: &DeviceJob, arguments: &[String], llvm: &dyn Llvm) -> Result<DeviceJob, Problem> {
    if arguments.is_empty() {
        return Ok(job.clone());
    }
    let mut line = Line::clone(&job.line);
    let end = line.arguments.iter().position(|word| word == "--").unwrap_or(line.arguments.len());
    line.arguments.splice(end..end, arguments.iter().cloned());
    let mut jobs = DeviceJob::among(&printed_jobs(&line, llvm)?, &line).into_iter();
    jobs.find(|other| other.target == job.target && other.source() == job.source())
        .ok_or_else(|| Problem::tool("the command then has no job for this target"))
}

/// The programs that the driver would run, each with its arguments.
fn printed_jobs(line: &Line, llvm: &dyn Llvm) -> Result<Vec<Vec<String>>, Problem> {
    // A command with several outputs refuses `-o`.
    match dry_run(line, true, llvm) {
        Err(_) if line.output().is_none() => dry_run(line, false, llvm),
        outcome => outcome,
    }
}

fn dry_run(line: &Line, names_output: bool, llvm: &dyn Llvm) -> Result<Vec<Vec<String>>, Problem> {
    // Drivers make temporary files even for a dry run, and some leave them.
    let scratch = TemporaryFolder::new()?;
    let mut environment = line.environment.clone();
    environment.extend([("TMPDIR".into(), scratch.path().into()), ("CCACHE_DISABLE".into(), "1".into())]);
    let invocation = Invocation {
        folder: Some(line.folder.clone()),
        environment,
        is_query: true,
        ..Invocation::new(&line.program, line.dry_run(&scratch, names_output), &[])
    };
    let (stdout, stderr) = toolchain::run(invocation, llvm)?;
    // Up to LLVM 17 a dry run succeeds after an error.
    if let Some(error) = stderr.lines().find(|said| !said.starts_with(' ') && said.contains(" error: ")) {
        return Err(Problem::tool(format!("{} failed: {error}", line.program.display())));
    }
    let said = stderr + &String::from_utf8_lossy(&stdout);
    // Clang quotes every word, and GCC only those that need it.
    let jobs = said.lines().filter(|job| job.starts_with(" \"") || job.starts_with(" /"));
    Ok(jobs.filter_map(shlex::split).collect())
}

fn triples(printed: &[Vec<String>]) -> impl Iterator<Item = &str> {
    printed.iter().filter_map(|job| value_of(job, "-triple"))
}

/// For a command that yields no job to replay: an error unless its jobs show that it makes no device code.
fn check_host_only(line: &Line, printed: &[Vec<String>], has_spirv: bool) -> Result<(), Problem> {
    let program = line.program.display();
    let is_host_only = line.has("--offload-host-only") || line.has("--cuda-host-only");
    let cause = if printed.is_empty() {
        format!("{program} does not pass -### on to clang, so its jobs are not known; {INSTEAD}")
    } else if has_spirv {
        "it is compiled to SPIR-V, which has no figures until it is loaded; add a processor to its --offload-arch".into()
    } else if triples(printed).any(is_for_amd_gpu) {
        format!(
            "only sources are compiled, not IR or assembly; give the file itself without -p, or {INSTEAD}"
        )
    } else if line.arguments.iter().any(|word| word.starts_with("-foffload") && word.contains("amdgcn")) {
        format!("only the commands of clang and flang are replayed; {INSTEAD}")
    } else if !is_host_only && printed.iter().any(|job| value_of(job, "-x") == Some("hip")) {
        format!("{program} lists no job for an AMD GPU; {INSTEAD}")
    } else {
        return Ok(());
    };
    Err(Problem::tool(cause))
}
