//! What holds for any build.

use crate::builds::*;
use crate::support::Folder;

const NAMES: [&str; 10] = [
    "k",
    "end",
    "two words",
    "_Z1kPf",
    "_Z1kPd",
    "_ZL1kPf.intern.1a",
    "_ZL1kPf.intern.2b",
    "__omp_offloading_801_a1_main_l5",
    "__omp_offloading_801_a1_main_l9",
    "__omp_offloading_801_b2_main_l5",
];
const COMPILERS: [&str; 5] = [
    "llc-22 -mcpu=gfx900",
    "llc-22 -mcpu=gfx900 --amdhsa-code-object-version=4",
    "llc-22 -mcpu=gfx90a",
    "llc-22 -mcpu=gfx90a -mattr=-xnack",
    "llc-19 -mcpu=gfx90a",
];

/// A code object's compiler, and its kernels' names and array sizes; `None` is a recursive call.
type Object = (&'static str, Vec<(&'static str, Option<u32>)>);

fn random_object(random: &mut fastrand::Rng) -> Object {
    let count = random.usize(1..NAMES.len());
    let names = random.choose_multiple(NAMES, count);
    let sizes = [None, Some(0), Some(0), Some(40), Some(5000), Some(20000)];
    (
        random.choice(COMPILERS).unwrap(),
        names.into_iter().map(|name| (name, random.choice(sizes).unwrap())).collect(),
    )
}

fn build(folder: &Folder, output: &str, (llc, kernels): &Object) {
    let kernels = kernels
        .iter()
        .map(|&(name, bytes)| bytes.map_or_else(|| recursing(name), |bytes| kernel(name, bytes)));
    compile_with(folder, llc, output, &Vec::from_iter(kernels));
}

#[test]
fn a_build_against_itself_is_silent_and_any_growth_fails() {
    let mut random = fastrand::Rng::with_seed(6);
    let folder = Folder::new();
    let objects: Vec<Object> = (0..12).map(|_| random_object(&mut random)).collect();
    for (index, object) in objects.iter().enumerate() {
        build(&folder, &format!("{index}.o"), object);
    }
    for round in 0..40 {
        let count = random.usize(1..8);
        let mut chosen = random.choose_multiple(0..objects.len(), count);
        let paths = |chosen: &[usize]| Vec::from_iter(chosen.iter().map(|index| format!("{index}.o")));
        let recorded = paths(&chosen);
        let metrics = "--also lds,vgprs,sgprs,occupancy";
        folder.scratchlint(&format!("baseline {} -o old.txt {metrics}", recorded.join(" "))).exits(0);
        random.shuffle(&mut chosen);
        for old in ["old.txt".to_owned(), recorded.join(" --against ")] {
            let outcome =
                gate(&folder, &format!("{} --against {old} --ratchet {metrics}", paths(&chosen).join(" ")));
            let verdict = outcome.exits(0).json();
            for list in ["changes", "renames", "notes"] {
                assert_eq!(verdict[list], serde_json::json!([]), "round {round}");
            }
        }

        let mut worse = objects[chosen[0]].clone();
        let Some(bytes) = worse.1.iter_mut().find_map(|(_, bytes)| bytes.as_mut()) else { continue };
        *bytes += 40;
        build(&folder, "worse.o", &worse);
        gate(
            &folder,
            &format!("worse.o {} --against old.txt --ignore vgprs,sgprs", paths(&chosen[1..]).join(" ")),
        )
        .exits(1);
    }
}
