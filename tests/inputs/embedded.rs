//! Code objects amid other data.

use crate::fixtures::*;

/// Assembles a host object whose section holds these files.
fn host_with(folder: &crate::support::Folder, section: &str, files: &[&str]) {
    let included: String = files.iter().map(|file| format!(".byte 1\n.incbin \"{file}\"\n")).collect();
    folder.write("host.s", format!(".section {section}\n{included}"));
    folder.run("clang-22 -c host.s -o host.o");
}

#[test]
fn behind_a_header_at_any_offset() {
    let folder = project();
    // CuPy's 40 digits; more text than is looked at first; and across the steps of the search.
    for length in [40, 5000, (128 << 10) - 3, (16 << 20) - 5] {
        folder.write("cache/entry.hsaco", [&vec![b'7'; length], object(), b"trailer\0"].concat());
        holds(&folder, "cache", &["cache/entry.hsaco(embedded)"]);
    }
    folder.write("two.co", object().repeat(2));
    holds(&folder, "two.co", &["two.co(embedded)", "two.co(embedded #2)"]);
}

#[test]
fn in_the_data_of_a_host_file() {
    let folder = project();
    for section in [".rodata", ".data", ".text", ".kernels,\"a\""] {
        host_with(&folder, section, &["k.co"]);
        holds(&folder, "host.o", &["host.o(embedded)"]);
    }
    folder.write("packed", compressed(3, ZSTD, &bundle(&[(GFX90A, object())])));
    folder.write("plain", bundle(&[(GFX90A, object())]));
    host_with(&folder, ".rodata", &["packed", "plain"]);
    hip(&folder, "-c -o k.o");
    folder.run("ld.lld-22 -shared host.o k.o -o lib.so");
    holds(&folder, "lib.so", &["lib.so(gfx90a)", "lib.so(embedded, gfx90a)", "lib.so(embedded #2)"]);
    folder.shell("cat /bin/true k.co > appended").exits(0);
    holds(&folder, "appended", &["appended(embedded)"]);
}

#[test]
fn in_the_hosts_bitcode() {
    let folder = project();
    folder.write("host.c", "const unsigned char code[] = {\n#embed \"k.co\"\n};");
    folder.run("clang-22 -std=c23 -flto -c host.c -o host.o");
    holds(&folder, "host.o", &["host.o(embedded)"]);
}

#[test]
fn in_an_unknown_member_of_an_archive() {
    let folder = project();
    folder.write("module.fb", [&vec![0; 300_000], object()].concat());
    folder
        .shell("zip -q m.vmfb module.fb; gzip -k module.fb; echo '#!/bin/python' | cat - m.vmfb > app")
        .exits(0);
    holds(&folder, "m.vmfb", &["m.vmfb(module.fb, embedded)"]);
    holds(&folder, "module.fb.gz", &["module.fb.gz(embedded)"]);
    holds(&folder, "app", &["app(module.fb, embedded)"]);
}

#[test]
fn one_that_is_cut_short_is_an_error_and_a_magic_alone_is_nothing() {
    let folder = project();
    folder.write("tree/k.co", object());
    folder.write("tree/loader", [b"\0", &object()[..8], b"CCOB\x03\0\x01\0", &[0; 100]].concat());
    holds(&folder, "tree", &["tree/k.co"]);
    folder.write("tree/blob", [b"\0", &object()[..1000]].concat());
    refuses(&folder, "tree", "tree/blob(embedded)", "cut short");
}

#[test]
fn in_the_rows_of_an_sqlite_database() {
    let folder = project();
    let write = |name: &str, setup: &str, table: &str, end: &str| {
        let script = format!(
            "import os, pickle, sqlite3
db = sqlite3.connect('{name}', isolation_level=None)
db.executescript('PRAGMA secure_delete=0; {setup}; CREATE TABLE cache (key TEXT PRIMARY KEY, val BLOB) {table}')
for key in range(300): db.execute('INSERT INTO cache VALUES (?, ?)', (str(key), os.urandom(key * 7)))
for key in 'abcd': db.execute('INSERT INTO cache VALUES (?, ?)', (key * 900, pickle.dumps(open('k.co', 'rb').read())))
db.execute(\"DELETE FROM cache WHERE key > 'c'\")
{end}"
        );
        folder.write("write.py", script);
        folder.run("python3 write.py");
    };
    let forms = [
        ("plain", "PRAGMA journal_mode=WAL", ""),
        ("small", "PRAGMA page_size=512; PRAGMA auto_vacuum=2", ""),
        ("large", "PRAGMA page_size=65536", ""),
        ("keyed", "PRAGMA page_size=1024", "WITHOUT ROWID"),
    ];
    for (name, setup, table) in forms {
        write(name, &format!("PRAGMA synchronous=0; {setup}"), table, "db.close()");
        holds(&folder, name, &[&format!("{name}(embedded)"), &format!("{name}(embedded #2)")]);
    }
    folder.write("cut", &folder.read("plain")[..20_000]);
    refuses(&folder, "cut", "cut", "cut short");
    write(
        "open",
        "PRAGMA synchronous=0; PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0",
        "",
        "os._exit(0)",
    );
    refuses(&folder, "open", "open(write-ahead log)", "not yet moved");
}
