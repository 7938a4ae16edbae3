//! The commands on each page, run in order from a copy of the repository's root.

use regex::Regex;

use crate::support::{Folder, Outcome, repository};
use crate::{Page, files_under};

/// A block with one of these builds, installs or tests scratchlint itself, as this run has done.
const BUILDS_ITSELF: [&str; 3] = ["make ", "cargo ", "pip "];
const END_OF_OUTPUT: &str = "-- exit status";

/// A command, and the output that the page shows for it.
type Step = (String, Option<String>);

fn steps(page: &Page, has_triton: bool) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for (language, block) in page.blocks().filter(|(_, block)| has_triton || !block.contains("TRITON_")) {
        match language {
            "sh" if !BUILDS_ITSELF.iter().any(|word| block.starts_with(word)) => {
                steps.extend(block.lines().map(|line| (line.to_owned(), None)));
            }
            "console" => {
                for step in format!("\n{block}").split("\n$ ").skip(1) {
                    let (command, output) = step.split_once('\n').unwrap_or((step, ""));
                    steps.push((command.into(), Some(output.into())));
                }
            }
            _ => {}
        }
    }
    steps
}

fn checkout() -> Folder {
    let folder = Folder::new();
    for path in ["corpus/programs", "examples", "rules/lints"].into_iter().flat_map(files_under) {
        let name = path.strip_prefix(repository("")).unwrap();
        folder.write(name.to_str().unwrap(), std::fs::read(&path).unwrap());
    }
    folder
}

/// Lines may be broken elsewhere than on the page, and `...` at the end stands for the rest.
fn is_shown_by(output: &str, shown: &str) -> bool {
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    match words(shown).strip_suffix(" ...") {
        Some(start) => words(output).starts_with(start),
        None => words(output) == words(shown),
    }
}

/// Returns how many commands were run.
fn follow(page: &Page, prelude: &str, has_triton: bool) -> usize {
    let steps = steps(page, has_triton);
    let script: String =
        steps.iter().map(|(command, _)| format!("{command}\necho {END_OF_OUTPUT} $?\n")).collect();
    let mut rest = &*checkout().shell(&format!("set +e; exec 2>&1\n{prelude}\n{script}")).stdout;
    for (command, shown) in &steps {
        let (output, after) = rest.split_once(END_OF_OUTPUT).unwrap();
        let (status, after) = after.split_once('\n').unwrap();
        let is_right = shown.as_ref().map_or(status == " 0", |shown| is_shown_by(output, shown));
        assert!(
            is_right,
            "{}: `{command}` ended with{status} after printing:\n{output}",
            page.path.display()
        );
        rest = after;
    }
    steps.len()
}

#[test]
fn each_page_can_be_followed_and_shows_real_output() {
    let commands: usize = Page::all().iter().map(|page| follow(page, "", false)).sum();
    assert!(commands >= 20, "only {commands} commands were found");
}

#[test]
#[ignore = "needs Triton: run by `make conformance`"]
fn the_recipe_for_triton_too() {
    assert!(std::env::var_os("TRITON_PYTHON").is_some(), "`make conformance` installs Triton");
    follow(&Page::named("docs/guides/ci.md"), r#"python() { "$TRITON_PYTHON" "$@"; }"#, true);
}

#[test]
fn the_commands_within_the_text_do_their_job() {
    let folder = checkout();
    let files = "cp corpus/programs/demo.ll k.ll; llc-22 -mcpu=gfx90a -filetype=obj k.ll; ld.lld-22 -shared k.o -o k.hsaco
        llvm-as-22 k.ll -o kernels.bc; mkdir build; for copy in kernels.hsaco libfoo.so build/k.hsaco; do cp k.hsaco $copy; done
        cp kernels.bc k.bc; cp examples/spill.hip k.hip; cp k.hip k.cu";
    folder.shell(files).exits(0);
    // A command without a file, or with a placeholder in capitals, is only mentioned.
    let whole = Regex::new(r"^scratchlint (?:man$|\w+ [a-z])").unwrap();
    let pages = Page::all();
    let commands: Vec<&str> =
        pages.iter().flat_map(Page::spans).filter(|span| whole.is_match(span)).collect();
    for command in &commands {
        // The demonstration has warnings but no error, and equals itself, so each of these should pass.
        let Outcome { code, stdout, stderr } = folder.shell(command);
        assert_eq!(code, 0, "`{command}`: {stderr}");
        assert!(!stdout.is_empty() || command.contains('>'), "`{command}` prints nothing");
    }
    assert!(commands.len() >= 10, "only {commands:?} were found");
}

#[test]
fn the_settings_and_the_baseline_that_are_shown_are_accepted() {
    let folder = checkout();
    folder.write(
        "shown.ll",
        "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @_Z5scalePff() { ret void }",
    );
    let mut accepted = 0;
    for page in Page::all() {
        for (language, block) in page.blocks() {
            folder.write("shown", block);
            let arguments = match language {
                "toml" => "report corpus/programs/demo.ll --config shown",
                _ if block.starts_with("scratchlint-baseline") => {
                    "gate shown.ll --against shown --target gfx90a --cpu gfx90a"
                }
                _ => continue,
            };
            let outcome = folder.scratchlint(arguments);
            assert!(outcome.code < 2, "{}: {}", page.path.display(), outcome.stderr);
            accepted += 1;
        }
    }
    assert!(accepted >= 5);
}
