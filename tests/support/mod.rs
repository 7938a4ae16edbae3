//! What the integration tests share: running scratchlint, and running the real compilers.
#![allow(dead_code, reason = "each test program uses its own part")]

pub mod misses;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The releases of ROCm that `make conformance` installs, each with the version of its LLVM.
pub const FORKS: [(&str, u32); 7] = [
    ("rocm-6.2", 18),
    ("rocm-6.3", 18),
    ("rocm-6.4", 19),
    ("rocm-7.0", 20),
    ("rocm-7.1", 20),
    ("rocm-7.2", 22),
    ("rocm-10.0", 23),
];

/// Compiles HIP for the device alone, without ROCm. It takes `--offload-arch`.
pub const HIP: &str =
    "clang-22 -x hip -std=c++17 -nogpuinc -nogpulib --offload-device-only --no-gpu-bundle-output";

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A temporary folder in which commands run.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// For one that tests share, and that is therefore never dropped. It lies in Cargo's folder, and replaces the last.
    pub fn kept(name: &str) -> Self {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        _ = std::fs::remove_dir_all(&path);
        std::fs::create_dir_all(&path).unwrap();
        Self(tempfile::tempdir_in(path).unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Writes a shell script that can be run.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        // If this process wrote it, a child that another test forks meanwhile would keep it busy.
        let mut writer = Command::new("sh");
        writer.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#]).arg(&path).arg(body);
        Outcome::of(&mut writer).exits(0);
        path
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Copies a file of the repository here, under its own name.
    pub fn copy(&self, path: &str) -> PathBuf {
        self.write(path.rsplit('/').next().unwrap(), std::fs::read(repository(path)).unwrap())
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("COLUMNS").env_remove("CLICOLOR_FORCE");
        for variable in ["HIP_CLANG_PATH", "ROCM_PATH", "ROCM_HOME", "HIP_PATH"] {
            command.env_remove(variable);
        }
        command
    }

    /// Runs scratchlint with arguments separated by spaces.
    pub fn scratchlint(&self, arguments: &str) -> Outcome {
        Outcome::of(self.command(SCRATCHLINT).args(arguments.split_whitespace()))
    }

    /// The JSON of a command that must exit with 0.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.scratchlint(&format!("{arguments} --format json")).exits(0).json()
    }

    /// Runs a shell script that stops at the first error, with scratchlint on its `PATH`.
    pub fn shell(&self, script: &str) -> Outcome {
        let programs = Path::new(SCRATCHLINT).parent().unwrap().display();
        let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
        Outcome::of(self.command("bash").args(["-ec", script]).env("PATH", path))
    }

    /// Runs another program, written as a command line without quoting. It must succeed.
    pub fn run(&self, line: &str) -> String {
        let mut words = line.split_whitespace();
        let outcome = Outcome::of(self.command(words.next().unwrap()).args(words));
        assert_eq!(outcome.code, 0, "`{line}` failed:\n{}", outcome.stderr);
        outcome.stdout
    }
}

pub const SCRATCHLINT: &str = env!("CARGO_BIN_EXE_scratchlint");

#[derive(Debug)]
pub struct Outcome {
    /// -1 after a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| {
            panic!("cannot run {:?} ({error}): `scripts/setup test` installs it", command.get_program())
        });
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("not JSON ({error}): {self:#?}"))
    }
}

/// The one entry of `list` whose `name` is `name`.
#[track_caller]
pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let found: Vec<_> = list.as_array().unwrap().iter().filter(|entry| entry["name"] == name).collect();
    assert_eq!(found.len(), 1, "expected one `{name}` in {list:#}");
    found[0]
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value:#}"))
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("not a number: {value:#}"))
}
