//! However a run or its worker ends, no process, file or panic message is left.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::{Folder, Outcome, named};
use crate::{chain, names_in, shell};

/// The back end needs many seconds for `slow.ll`.
fn project() -> Folder {
    let folder = Folder::new();
    folder.write("slow.ll", chain(20_000, 300, None));
    folder.write("quick.ll", chain(1, 1, None));
    folder.script("endless-llc", "[ $1 = --version ] && exec llc-22 $1\nwhile :; do :; done");
    folder
}

/// Starts it as a terminal would: in a group of its own, and not ignoring Ctrl-C.
fn start(folder: &Folder, settings: &str, arguments: &str) -> Child {
    let mut command = shell(folder, &format!("exec env --default-signal=INT {settings} \"$0\" {arguments}"));
    command.env("RAYON_NUM_THREADS", "1").process_group(0);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
fn eventually<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}

/// The fields of `/proc/PID/stat` from the state on, unless the process has ended.
fn status(process: Pid) -> Option<Vec<String>> {
    let line = fs::read_to_string(format!("/proc/{}/stat", process.as_raw_pid())).ok()?;
    let fields: Vec<String> = line.rsplit_once(") ")?.1.split(' ').map(str::to_owned).collect();
    (fields[0] != "Z").then_some(fields)
}

/// A worker of `run`, or the child of one, once it has used enough CPU to be past starting.
fn busy_child(run: &Child) -> Pid {
    const PARENT: usize = 1;
    const USER_TICKS: usize = 11;
    let parent = |fields: &[String]| Pid::from_raw(fields[PARENT].parse().unwrap());
    let is_it = |fields: Vec<String>| {
        let grandparent = parent(&fields).and_then(status).and_then(|above| parent(&above));
        [parent(&fields), grandparent].contains(&Some(Pid::from_child(run)))
            && fields[USER_TICKS].parse::<u32>().unwrap() >= 10
    };
    eventually(|| {
        let ids = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        ids.filter_map(Pid::from_raw)
            .find(|&process| process != Pid::from_child(run) && status(process).is_some_and(is_it))
    })
}

#[test]
fn a_killed_worker_costs_one_file() {
    let folder = project();
    let run = start(&folder, "", "report --measure --format json slow.ll quick.ll");
    kill_process(busy_child(&run), Signal::KILL).unwrap();
    let output = run.wait_with_output().unwrap();
    let (stdout, stderr) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    let outcome = Outcome { code: output.status.code().unwrap(), stdout, stderr }.exits(2);
    assert!(
        outcome.stderr.starts_with("error: slow.ll: ") && outcome.stderr.contains("SIGKILL"),
        "{outcome:#?}"
    );
    assert_eq!(named(&outcome.json()["kernels"], "k0")["source"], "quick.ll");
}

#[test]
fn a_worker_past_a_limit_is_stopped_and_nothing_is_written() {
    let folder = project();
    let before = names_in(&folder);
    for (setting, cause) in [
        ("SCRATCHLINT_TIME_LIMIT=0", "took over 0 s (SCRATCHLINT_TIME_LIMIT"),
        ("SCRATCHLINT_MEMORY_LIMIT=20MiB", "out of memory (SCRATCHLINT_MEMORY_LIMIT"),
        ("SCRATCHLINT_TIME_LIMIT=soon", "SCRATCHLINT_TIME_LIMIT is `soon`"),
        ("SCRATCHLINT_MEMORY_LIMIT=lots", "SCRATCHLINT_MEMORY_LIMIT is `lots`"),
        ("TMPDIR=absent", "TMPDIR"),
    ] {
        let line = format!("{setting} \"$0\" baseline --measure slow.ll -o out");
        let stderr = Outcome::of(&mut shell(&folder, &line)).exits(2).stderr;
        assert!(
            stderr.contains(cause) && !stderr.contains("panicked") && !stderr.contains("install"),
            "{setting}: {stderr}"
        );
        assert_eq!(names_in(&folder), before);
    }
}

#[test]
fn ctrl_c_leaves_nothing() {
    let folder = project();
    let before = names_in(&folder);
    for arguments in [
        "baseline --measure slow.ll -o out",
        "fix --llc ./endless-llc quick.ll -o out",
        "gate --measure slow.ll --against - <quick.ll",
    ] {
        let run = start(&folder, "", arguments);
        let child = busy_child(&run);
        kill_process_group(Pid::from_child(&run), Signal::INT).unwrap();
        let output = run.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), &output.stderr[..]), (Some(Signal::INT.as_raw()), &b""[..]));
        eventually(|| status(child).is_none().then_some(()));
        assert_eq!(names_in(&folder), before, "{arguments}");
    }
}

#[test]
fn neither_a_worker_nor_its_llc_outlives_a_killed_run() {
    let folder = project();
    for arguments in ["report --measure slow.ll", "compare --llc ./endless-llc quick.ll"] {
        let mut run = start(&folder, "", arguments);
        let child = busy_child(&run);
        run.kill().unwrap();
        run.wait().unwrap();
        eventually(|| status(child).is_none().then_some(()));
    }
}

#[test]
fn a_frozen_worker_and_an_endless_llc_meet_the_time_limit() {
    let folder = project();
    for arguments in ["report --measure slow.ll", "compare --llc ./endless-llc quick.ll"] {
        let run = start(&folder, "SCRATCHLINT_TIME_LIMIT=5", arguments);
        let child = busy_child(&run);
        kill_process(child, Signal::STOP).unwrap();
        let output = run.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8(output.stderr).unwrap().contains("it took over 5 s"), "{arguments}");
        eventually(|| status(child).is_none().then_some(()));
    }
}
