//! What is not understood is unknown, never absent.

use crate::support::Folder;
use crate::{TRIPLE, buffer, frame, kernel, verdicts, with_module};

/// `k` calls through a constant table of these entries, beside `@small` and `@big`.
fn with_table(entries: &str) -> Folder {
    with_module(&format!(
        "define hidden void @small() noinline norecurse {{ ret void }}
        define hidden void @big() noinline norecurse {{ {} ret void }}
        @table = internal addrspace(4) constant [2 x ptr] [{entries}]
        define amdgpu_kernel void @k(i32 %i) {{
          %at = getelementptr ptr, ptr addrspace(4) @table, i32 %i
          %f = load ptr, ptr addrspace(4) %at
          call void %f()
          ret void
        }}",
        buffer(8000)
    ))
}

fn compile(folder: &Folder, cpu: &str) -> String {
    folder
        .shell(&format!(
            "llc-22 -mcpu={cpu} k.ll; llc-22 -mcpu={cpu} -filetype=obj k.ll; ld.lld-22 -shared k.o -o k.so"
        ))
        .exits(0);
    String::from_utf8(folder.read("k.s")).unwrap()
}

const FORMS: [&str; 4] = ["k.ll", "k.s", "k.o", "k.so"];

#[test]
fn an_entry_that_is_no_known_function_leaves_no_bound() {
    for entry in ["inttoptr (i64 4096 to ptr)", "getelementptr (i8, ptr @small, i64 2)"] {
        for (known, code) in [("small", 0), ("big", 1)] {
            let folder = with_table(&format!("ptr @{known}, ptr {entry}"));
            compile(&folder, "gfx90a");
            for form in FORMS {
                assert_eq!(kernel(&folder, form, "k")["needed"]["bound"], "at_least", "{entry} in {form}");
                verdicts(&folder, form, code);
            }
        }
    }
}

#[test]
fn a_list_of_targets_cannot_hide_what_a_table_holds() {
    let folder = with_table("ptr @small, ptr @big");
    let listing = compile(&folder, "gfx90a");
    folder.write("scratchlint.toml", "[facts.targets]\nk = ['small']");
    for form in FORMS {
        assert!(verdicts(&folder, form, 1).contains(&"warning indirect-call".into()), "{form}");
        assert!(folder.scratchlint(&format!("lint {form}")).stdout.contains("leaves out `big`"));
    }
    assert_eq!(kernel(&folder, "k.s", "k")["needed"]["bytes"], frame(&listing, "big"));
}

#[test]
fn stated_sizes_cannot_undercut_the_code() {
    let late = format!("br i1 %c, label %t, label %e\n t: {} br label %e\n e: ret void", buffer(2000));
    let folder = with_module(&format!("define amdgpu_kernel void @k(i1 %c) {{ {late} }}"));
    folder.write("scratchlint.toml", "[facts.allocas]\nk = 16");
    assert_eq!(verdicts(&folder, "k.ll", 1), ["error stack-overflow", "warning dynamic-alloca"]);

    let folder = with_table("ptr @small, ptr @big");
    compile(&folder, "gfx90a");
    folder.write("scratchlint.toml", "[facts.frames]\nbig = 16");
    assert!(folder.scratchlint("lint k.so").exits(1).stdout.contains("gives `big` 16 bytes"));
}

#[test]
fn code_that_was_not_read_does_not_pass() {
    let folder = with_table("ptr @small, ptr @big");
    for cpu in ["", "-mcpu=gfx701"] {
        folder.run(&format!("llc-22 {cpu} -filetype=obj k.ll"));
        assert!(folder.scratchlint("lint k.o").exits(2).stderr.contains("could not be checked"));
    }
    compile(&folder, "gfx90a");
    folder.shell("(echo .if 1; echo .endif; cat k.s) > macros.s").exits(0);
    folder.scratchlint("lint macros.s").exits(2);
}

#[test]
fn damaged_code_in_a_folder_is_no_unrelated_file() {
    let folder = with_module("define amdgpu_kernel void @k() { ret void }");
    let (listing, module) = (compile(&folder, "gfx90a"), String::from_utf8(folder.read("k.ll")).unwrap());
    let utf16 =
        |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let cases = [
        ("wide.ll", utf16(&module), 2),
        ("wide.s", utf16(&listing), 2),
        ("warned.ll", format!("warning: overriding the triple\n{module}").into_bytes(), 2),
        ("emptied.o", Vec::new(), 2),
        ("zeroed.co", vec![0; 900], 2),
        ("lexer.ll", b"digit [0-9]\n%%\n".to_vec(), 0),
        ("notes.txt", utf16(&module), 0),
    ];
    for (name, content, code) in cases {
        folder.write(&format!("{name}.d/healthy.o"), folder.read("k.o"));
        folder.write(&format!("{name}.d/{name}"), content);
        folder.scratchlint(&format!("lint {name}.d")).exits(code);
    }
}

#[test]
fn arguments_on_the_stack_count_through_a_table() {
    let callee = |name| {
        format!(
            "define hidden void @{name}(<250 x i32> %a, <31 x i32> %b) noinline norecurse {{ ret void }}\n"
        )
    };
    let folder = with_module(&format!(
        "{}{}@table = internal addrspace(4) constant [2 x ptr] [ptr @f, ptr @g]
        define amdgpu_kernel void @k(i32 %i) {{ {}
          %at = getelementptr ptr, ptr addrspace(4) @table, i32 %i
          %p = load ptr, ptr addrspace(4) %at
          call void %p(<250 x i32> zeroinitializer, <31 x i32> zeroinitializer)
          ret void
        }}",
        callee("f"),
        callee("g"),
        buffer(1000)
    ));
    for cpu in ["gfx90a", "gfx1100"] {
        let listing = compile(&folder, cpu);
        assert!(frame(&listing, "k") + frame(&listing, "f") > 2000);
        for form in FORMS {
            verdicts(&folder, form, 1);
        }
    }
}

#[test]
fn a_frame_is_read_at_its_own_wave_size() {
    let folder = with_module(&format!(
        "define hidden void @leaf() noinline norecurse {{ ret void }}
        define hidden void @big() noinline norecurse {{ {} call void @leaf() ret void }}
        @p = addrspace(1) global ptr @big
        define amdgpu_kernel void @k() {{ %f = load ptr, ptr addrspace(1) @p\n call void %f() ret void }}",
        buffer(1600)
    ));
    let listing = compile(&folder, "gfx1030");
    folder.write("wide.ll", format!("{TRIPLE}define amdgpu_kernel void @a() {{ ret void }}"));
    folder.write("scratchlint.toml", "[facts.targets]\nk = ['big']");
    folder.run("llc-22 -mcpu=gfx1030 -mattr=+wavefrontsize64 -filetype=obj wide.ll");
    for order in ["wide.o k.o", "k.o wide.o"] {
        folder.run(&format!("ld.lld-22 -shared {order} -o both.so"));
        assert_eq!(kernel(&folder, "both.so", "k")["needed"]["bytes"], frame(&listing, "big"));
        verdicts(&folder, "both.so", 1);
    }
}

#[test]
fn a_weak_function_may_have_been_replaced() {
    let hook = |linkage, bytes| {
        format!(
            "define {linkage} hidden void @hook() noinline norecurse {{
              %a = alloca [{bytes} x i8], addrspace(5)
              call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %a) ret void }}\n"
        )
    };
    let folder =
        with_module(&(hook("weak", 16) + "define amdgpu_kernel void @k() { call void @hook() ret void }"));
    folder.write("strong.ll", TRIPLE.to_owned() + &hook("", 8000));
    compile(&folder, "gfx90a");
    folder
        .shell("llc-22 -mcpu=gfx90a -filetype=obj strong.ll; ld.lld-22 -shared k.o strong.o -o k.so")
        .exits(0);
    for form in FORMS {
        assert_eq!(kernel(&folder, form, "k")["needed"]["bound"], "at_least", "{form}");
        assert_eq!(verdicts(&folder, form, 0), ["warning under-reported-stack"], "{form}");
    }
}
