//! What may hold device code is read, or is an error.

use crate::fixtures::*;
use crate::support::Folder;

#[test]
fn every_common_way_to_pack_a_folder_is_read() {
    let folder = project();
    let ways = [
        "tar cJ k.co",
        "tar cj k.co",
        "tar c --format=v7 k.co",
        "tar c k.co | pzstd -q",
        "tar c k.hip; tar c k.co",
        "tar c k.hip | xz; tar c k.co | xz",
        "tar cz k.hip; tar cz k.co",
    ];
    for way in ways {
        folder.shell(&format!("mkdir -p tree; ({way}) > tree/packed")).exits(0);
        holds(&folder, "tree", &["tree/packed(k.co)"]);
    }
    folder.shell("tar cJf data.tar.xz k.co; llvm-ar-22 rc k.deb data.tar.xz").exits(0);
    holds(&folder, "k.deb", &["k.deb(data.tar.xz, k.co)"]);
}

#[test]
fn what_cannot_be_opened_fails_the_folder() {
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n";
    let files: [(&str, &[u8], &str); 4] = [
        ("libk.so.1", pointer, "Git LFS"),
        ("kernels", b"7z\xbc\xaf\x27\x1c\0\x04", "7-Zip"),
        ("k.rpm", b"\xed\xab\xee\xdb\x03\0", "RPM"),
        ("k.tar.lz4", b"\x04\x22\x4d\x18\x64\x40", "LZ4"),
    ];
    for (name, content, cause) in files {
        let folder = project();
        folder.write("logo.png", pointer);
        folder.write(name, content);
        let document = refuses(&folder, ".", &format!("./{name}"), cause);
        assert_eq!(distinct(document["kernels"].as_array().unwrap(), "source"), ["./k.co"]);
    }
    let folder = project();
    folder.run("ln -s gone k.hsaco");
    refuses(&folder, ".", "./k.hsaco", "leads to nothing");
}

#[test]
fn a_stage_that_is_newer_than_its_object_is_an_error() {
    let folder = project();
    let stem = "out/k-hip-amdgcn-amd-amdhsa-gfx90a";
    folder.write(&format!("{stem}.o"), object());
    hip(&folder, &format!("-S --offload-device-only -o {stem}.s"));
    folder.shell("touch -d '1 minute ago' out/*.o; tar cf out.tar out; zip -qr out.zip out").exits(0);
    refuses(&folder, "out", &format!("{stem}.s"), "newer than");
    for archive in ["out.tar", "out.zip"] {
        refuses(&folder, archive, &format!("{archive}({stem}.s)"), "newer than");
    }
    folder.shell("touch out/*.o").exits(0);
    holds(&folder, "out", &[&format!("{stem}.o")]);
}

#[test]
fn the_stages_of_iree_and_flydsl_count_once() {
    let folder = project();
    hip(&folder, "-S --offload-device-only -o k.s");
    hip(&folder, "-S --offload-device-only -emit-llvm -o k.ll");
    let iree = "iree/m_rocm_hsaco_fb";
    let stages = [
        ("k.ll", format!("{iree}.linked.ll")),
        ("k.ll", format!("{iree}.optimized.ll")),
        ("k.s", format!("{iree}.rocmasm")),
        ("k.co", format!("{iree}.hsaco")),
        ("k.ll", "fly/k/21_llvm_ir.ll".into()),
        ("k.s", "fly/k/22_final_isa.s".into()),
    ];
    for (file, stage) in stages {
        folder.write(&stage, folder.read(file));
    }
    holds(&folder, "iree fly", &[&format!("{iree}.hsaco"), "fly/k/22_final_isa.s"]);
}

fn launch_lds(folder: &Folder, path: &str) -> Vec<serde_json::Value> {
    kernels(folder, &format!("{path} --kernel roomy"))
        .iter()
        .map(|kernel| kernel["launch_lds_bytes"].clone())
        .collect()
}

#[test]
fn tritons_metadata_is_found_through_compression_and_links() {
    let layouts = [
        "gzip *",
        "xz k.json",
        "mv k.json blob; ln -s blob k.json",
        "mv k.hsaco blob; ln -s blob k.hsaco",
        "mkdir store; mv k.hsaco store/1; mv k.json store/2; ln -s store/1 k.hsaco; ln -s store/2 k.json",
        "ln k.json a; ln k.json z",
    ];
    for layout in layouts {
        let folder = project();
        folder.write("entry/k.hsaco", object());
        folder.write("entry/k.json", r#"{"shared": 4096, "num_warps": 4}"#);
        folder
            .shell(&format!("(cd entry; {layout}); tar cf entry.tar entry; zip -qry entry.zip entry"))
            .exits(0);
        for path in ["entry", "entry.tar", "entry.zip"] {
            assert_eq!(launch_lds(&folder, path), [4096], "{path} after {layout}");
        }
    }
}

#[test]
fn metadata_that_is_lost_is_an_error() {
    let folder = project();
    folder.write("entry/k.hsaco", object());
    folder.shell("ln -s gone entry/k.json; tar cf entry.tar entry").exits(0);
    refuses(&folder, "entry", "entry/k.hsaco", "k.json is unreadable");
    refuses(&folder, "entry.tar", "entry.tar(entry/k.hsaco)", "k.json is unreadable");
}

#[test]
fn a_cap_on_memory_is_an_error_and_the_rest_is_reported() {
    let folder = project();
    let script = "head -c 600000000 /dev/zero | tr '\\0' a | zstd -1 > big.zst
        ulimit -v 500000; scratchlint report big.zst k.co";
    let outcome = folder.shell(script).exits(2);
    assert!(outcome.stderr.contains("big.zst") && outcome.stderr.contains("ulimit -v"), "{outcome:#?}");
    assert!(outcome.stdout.contains("roomy"), "{outcome:#?}");
}
