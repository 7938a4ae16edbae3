//! Files, paths and settings as people save and type them.

use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::chain;
use crate::support::{Folder, Outcome, SCRATCHLINT, named};

fn ways_to_save(text: &str) -> [String; 4] {
    [text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{feff}{text}"), text.trim_end().into()]
}

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("k.ll", chain(2, 1, Some("f0")));
    folder.run("llc-22 -mcpu=gfx90a k.ll -o k.s");
    folder.scratchlint("baseline k.s -o k.baseline").exits(0);
    folder
}

#[test]
fn line_ends_and_byte_order_marks_change_nothing() {
    let folder = project();
    for (file, arguments) in [
        ("k.ll", "why k.ll --format json"),
        ("k.s", "why k.s --format json"),
        ("k.baseline", "gate k.s --against k.baseline --format json"),
    ] {
        let (text, expected) =
            (String::from_utf8(folder.read(file)).unwrap(), folder.scratchlint(arguments).exits(0));
        for saved in ways_to_save(&text) {
            folder.write(file, saved);
            assert_eq!(folder.scratchlint(arguments).exits(0).json(), expected.json(), "{file}");
        }
    }
}

#[test]
fn paths_and_values_as_people_type_them() {
    let folder = project();
    folder.write("mon dossier (é)/noyau à.ll", folder.read("k.ll"));
    symlink(".", folder.path("mon dossier (é)/loop")).unwrap();
    let arguments = [
        "report",
        "mon dossier (é)",
        "--cpu=GFX90A",
        "--llvm=19.1.7",
        "--cov=v5",
        "-Os",
        "--stack-limit=16KiB",
        "--format=json",
    ];
    let report = Outcome::of(folder.command(SCRATCHLINT).args(arguments)).exits(0).json();
    let kernel = named(&report["kernels"], "k0");
    let expected: [Value; 3] = ["mon dossier (é)/noyau à.ll".into(), "gfx90a".into(), 16384.into()];
    assert_eq!(["source", "target", "granted_bytes"].map(|key| kernel[key].clone()), expected);
}

#[test]
fn odd_symbols_survive_a_baseline() {
    let folder = Folder::new();
    let names = [r#""a b;\22c\5C""#, r#""\FF\FE""#, r#""line\0Abreak""#, "0", "all", r##""#é""##];
    let kernels = names.map(|name| format!("define amdgpu_kernel void @{name}() {{\n  ret void\n}}\n"));
    folder.write("k.ll", chain(0, 0, None) + &kernels.concat());
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj k.ll");
    for file in ["k.ll", "k.o"] {
        let report = folder.scratchlint(&format!("report {file} --format json")).exits(0).json();
        assert_eq!(report["kernels"].as_array().unwrap().len(), names.len());
        folder.scratchlint(&format!("baseline {file} -o recorded")).exits(0);
        let verdict =
            folder.scratchlint(&format!("gate {file} --against recorded --format json")).exits(0).json();
        assert_eq!(verdict["changes"], Value::Array(Vec::new()));
    }
}

#[test]
fn an_invisible_character_in_the_settings_is_named() {
    let folder = project();
    folder.write("scratchlint.toml", "[ir]\ncpu\u{a0}= \"gfx90a\"\n");
    let stderr = folder.scratchlint("report k.s").exits(2).stderr;
    assert!(stderr.contains("scratchlint.toml:2") && stderr.contains(r"\u{a0}"), "{stderr}");
}
