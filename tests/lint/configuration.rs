//! `scratchlint.toml`, levels and the exit status.

use crate::support::{Outcome, SCRATCHLINT};
use crate::{verdicts, with_example};

#[test]
fn levels_come_from_options_then_kernel_globs_then_the_file() {
    let folder = with_example("recursion");
    folder.scratchlint("lint bad.ll").exits(0);
    folder.scratchlint("lint bad.ll --deny-warnings").exits(1);
    let levels = "[lint.levels]\nrecursion = 'error'\n";
    folder.write("scratchlint.toml", levels);
    folder.scratchlint("lint bad.ll").exits(1);
    let with_override =
        |glob| format!("{levels}[[lint.override]]\nkernel = '{glob}'\nlevels.recursion = 'off'");
    folder.write("scratchlint.toml", with_override("other*"));
    assert_eq!(verdicts(&folder, "bad.ll"), ["error recursion"]);
    folder.write("scratchlint.toml", with_override("ker*"));
    assert!(verdicts(&folder, "bad.ll").is_empty());
    assert_eq!(verdicts(&folder, "bad.ll --warn recursion"), ["warning recursion"]);
}

#[test]
fn notes_never_fail_and_unreadable_input_wins() {
    let folder = with_example("cold-path-scratch");
    folder.scratchlint("lint bad.ll --deny-warnings").exits(0);
    let outcome = folder.scratchlint("lint bad.ll missing.ll -D cold-path-scratch").exits(2);
    assert!(outcome.stdout.contains("error[cold-path-scratch]") && outcome.stderr.contains("missing.ll"));
}

#[test]
fn budgets_are_enforced() {
    let folder = with_example("scratch-reallocation");
    folder.write(
        "scratchlint.toml",
        "[[budget]]\nscratch = '1KiB'\n[[budget]]\nkernel = 'other'\nscratch = '4KiB'",
    );
    assert_eq!(verdicts(&folder, "bad.ll"), ["error scratch-limit"]);
    folder.write(
        "scratchlint.toml",
        "[[budget]]\nscratch = '1KiB'\n[[budget]]\nkernel = 'kernel'\nscratch = '4KiB'",
    );
    assert!(verdicts(&folder, "bad.ll").is_empty());
}

#[test]
fn a_file_saved_on_windows_is_found_from_a_folder_below() {
    let folder = with_example("stack-overflow");
    folder.write("scratchlint.toml", "\u{feff}[launch]\r\nruntime = \"HIP 6.2\"\r\nstack-limit = \"4 KiB\"");
    folder.write("build dir/é/keep", "");
    let below = |extra: &[&str]| {
        let mut command = folder.command(SCRATCHLINT);
        Outcome::of(
            command.current_dir(folder.path("build dir/é")).args(["lint", "../../bad.ll"]).args(extra),
        )
    };
    below(&[]).exits(0);
    below(&["--stack-limit", "2048"]).exits(1);
}

#[test]
fn a_mistake_is_an_error_with_its_line_and_a_suggestion() {
    let folder = with_example("recursion");
    let cases = [
        ("[launch]\nstack_limit = 1", "scratchlint.toml:2", "`stack-limit`"),
        ("[lanch]", "scratchlint.toml:1", "`launch`"),
        ("runtime = 'hip'", "scratchlint.toml:1", "`runtime`"),
        ("[lint.levels]\n\nrecursoin = 'off'", "scratchlint.toml:3", "did you mean `recursion`?"),
        ("[lint]\nrecursion = 'off'", "scratchlint.toml:2", "`levels`"),
        ("[lint.levels]\nrecursion = 'eror'", "scratchlint.toml:2", "did you mean `error`?"),
        ("[launch]\ndevice = 'MI211'", "scratchlint.toml:2", "or name one of MI100, MI210"),
        ("[facts.depths]\nf = 0", "scratchlint.toml:2", "at least 1"),
        ("[[budget]]\nscrach = 0", "scratchlint.toml:2", "did you mean `scratch`?"),
        ("[launch", "scratchlint.toml:1", "]"),
    ];
    for (content, place, hint) in cases {
        folder.write("scratchlint.toml", content);
        let message = folder.scratchlint("lint bad.ll").exits(2).stderr;
        assert!(message.contains(place) && message.contains(hint), "{content}: {message}");
    }
    assert!(folder.scratchlint("lint bad.ll --config absent.toml").exits(2).stderr.contains("absent.toml"));
    assert!(
        folder.scratchlint("rules stack-overflw").exits(2).stderr.contains("did you mean `stack-overflow`?")
    );
}
