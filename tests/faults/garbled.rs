//! Quick, seeded versions of the fuzzers for text. Those for binary forms are in `tests/inputs/damage.rs`.

use fastrand::Rng;

use crate::chain;
use crate::support::Folder;

const COPIES: usize = 200;
const WORDS: &str = "0 -1 4294967296 9223372036854775807 18446744073709551616 ( ) , / % << ~ = ; \" \\ max( \
                     alignto( all end kernel copies=0 é";

/// Copies of `file` in which one of the lines that hold `mark` has words changed.
fn garbled(folder: &Folder, file: &str, mark: &str) -> Vec<String> {
    let text = String::from_utf8(folder.read(file)).unwrap();
    let lines: Vec<&str> = text.lines().filter(|line| line.contains(mark)).collect();
    let (odd, mut rng) = (Vec::from_iter(WORDS.split(' ')), Rng::with_seed(5));
    let copy = |number| {
        let line = lines[rng.usize(..lines.len())];
        let mut words: Vec<&str> = line.split_inclusive([' ', '=', '(', ')', '+']).collect();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..words.len());
            words[at] = odd[rng.usize(..odd.len())];
        }
        let name = format!("{number}.{file}");
        folder.write(&name, text.replacen(line, &words.concat(), 1));
        name
    };
    (0..COPIES).map(copy).collect()
}

/// A panic would exit with another status, and leave no document.
#[test]
fn garbled_expressions_and_baselines_cause_no_panic() {
    let folder = Folder::new();
    folder.write("k.ll", chain(2, 2, None));
    folder.run("llc-22 -mcpu=gfx90a k.ll -o k.s");
    folder.scratchlint("baseline k.s -o k.baseline").exits(0);
    for arguments in [
        format!("lint {}", garbled(&folder, "k.s", "private_seg").join(" ")),
        format!("gate k.s --against {}", garbled(&folder, "k.baseline", "=").join(" --against ")),
    ] {
        let document = folder.scratchlint(&format!("{arguments} --format json")).exits(2).json();
        assert!(document["errors"].as_array().unwrap().len() > COPIES / 20);
    }
}
