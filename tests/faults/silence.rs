//! No option is passed over in silence, and no check passes that was not made.

use crate::support::{Folder, Outcome, SCRATCHLINT, named};

const TRIPLE: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";
const CALLER: &str = "declare hidden void @helper()
    define amdgpu_kernel void @caller() { call void @helper()\n ret void }";
const HELPER: &str = "define hidden void @helper() noinline norecurse {
    %a = alloca [500 x i32], align 4, addrspace(5)
    call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %a)\n ret void }";
/// What the host's half of a HIP file needs, without ROCm's headers.
const LAUNCH: &str = "struct dim3 { unsigned x, y, z; };
    extern \"C\" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);";

fn with_lds(name: &str, bytes: u32) -> String {
    format!(
        "@{name}.tile = internal addrspace(3) global [{bytes} x i8] poison
        define amdgpu_kernel void @{name}() {{ store volatile i8 0, ptr addrspace(3) @{name}.tile\n ret void }}\n"
    )
}

fn demo() -> Folder {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.ll");
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj demo.ll");
    folder
}

#[track_caller]
fn says(outcome: &Outcome, words: &str) {
    assert!(outcome.stdout.contains(words) || outcome.stderr.contains(words), "no `{words}` in {outcome:#?}");
}

#[test]
fn what_has_no_effect_gets_a_note_in_every_format() {
    let folder = demo();
    folder.write("budget.toml", "[[budget]]\nkernel = 'histgram'\nscratch = 0");
    folder.write("override.toml", "[[lint.override]]\nkernel = 'histgram'\nlevels.recursion = 'off'");
    let cases = [
        ("lint demo.o --config budget.toml", "limits no kernel"),
        ("lint demo.o --config override.toml", "`histgram` in [[lint.override]] matches no kernel"),
        ("lint demo.o --deny scratch-reallocation", "only with --device"),
        ("lint demo.o --device MI300X", "none of this code is for the MI300X"),
        ("lint demo.o --kernel saxpy --kernel histgram", "`histgram` matches no kernel"),
        ("report demo.o --target gfx90a,gfx942", "gfx942 matches no code"),
        ("report demo.o --cpu gfx1100", "change nothing in compiled code"),
        ("report demo.ll --llc llc-19", "only chose the release"),
        ("report demo.ll --stack-limit 1M", "does not accept a stack limit"),
        ("report demo.ll --llvm 12", "LLVM 12 does not support gfx90a"),
    ];
    for (arguments, note) in cases {
        for format in ["table", "json", "csv", "markdown"] {
            let outcome = folder.scratchlint(&format!("{arguments} --format {format}")).exits(0);
            // Markdown sets some words off as code.
            let unmarked = |text: &str| text.replace('`', "");
            says(
                &Outcome { stdout: unmarked(&outcome.stdout), stderr: unmarked(&outcome.stderr), ..outcome },
                &unmarked(note),
            );
        }
    }
}

#[test]
fn what_cannot_be_done_is_an_error() {
    let folder = demo();
    folder.write("empty.toml", "[[budget]]\nkernel = 'histogram'");
    folder.write("level.toml", "[ir]\nopt-level = 7");
    folder.write("refused.ll", [TRIPLE, &with_lds("small", 4), &with_lds("large", 70_000)].concat());
    folder.scratchlint("baseline demo.o -o kept.baseline").exits(0);
    folder.write("baselines/kept", folder.read("kept.baseline"));
    folder.write("baselines/README", "These are the baselines.");
    let cases = [
        ("lint demo.o --config empty.toml", "limits nothing"),
        ("report demo.ll --config level.toml", "`7` is not an optimization level"),
        ("report demo.ll --functions --format csv", "table or json"),
        ("report demo.ll --kernel histgram", "did you mean `histogram`?"),
        ("compare demo.ll --format html", "table, json"),
        ("compare demo.ll --target gfx942", "there is code for gfx90a"),
        ("fix demo.ll -o fixed.ll --kernel absent", "no kernel matches"),
        ("fix demo.ll -o fixed.ll --target gfx942", "there is code for gfx90a"),
        ("baseline demo.ll --also vgprs --measure=false", "IR does not tell vgprs"),
        ("baseline refused.ll --cpu gfx90a --measure", "cannot be measured"),
        ("lint refused.ll --cpu gfx90a --measure --kernel small", "cannot be measured"),
        ("gate refused.ll --against refused.ll --cpu gfx90a --measure", "cannot be measured"),
        ("gate demo.o --against demo.o --ignore scratch,dynamic-stack,vgpr-spills", "nothing to gate"),
        ("gate demo.o --against baselines", "baselines/README: this is no baseline"),
    ];
    for (arguments, cause) in cases {
        says(&folder.scratchlint(arguments).exits(2), cause);
    }
    assert!(!folder.path("fixed.ll").exists());
}

#[test]
fn lint_does_not_pass_code_whose_calls_it_could_not_read() {
    let folder = demo();
    let without_worker = |command| {
        Outcome::of(folder.command(SCRATCHLINT).env("SCRATCHLINT_WORKER", "absent").args([command, "demo.o"]))
    };
    says(&without_worker("lint").exits(2), "its calls could not be checked");
    says(&without_worker("report").exits(0), "the machine code was not read");
}

#[test]
fn compare_and_fix_link_when_asked() {
    let folder = Folder::new();
    folder.write("ir/caller.ll", [TRIPLE, CALLER].concat());
    folder.write("ir/helper.ll", [TRIPLE, HELPER].concat());
    folder.run("llvm-link-22 ir/caller.ll ir/helper.ll -o linked.bc");
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj linked.bc");
    folder.scratchlint("fix ir --link -o fixed.bc").exits(0);
    for sides in ["ir --link", "ir linked.o --link", "fixed.bc linked.o"] {
        let comparison = folder.scratchlint(&format!("compare {sides} --format json")).exits(0).json();
        assert!(named(&comparison["kernels"], "caller")["actual"]["scratch_bytes"].as_u64() > Some(2000));
    }
}

#[test]
fn an_object_that_names_no_processor_is_compared_for_the_modules() {
    let folder = demo();
    folder.run("llc-22 -filetype=obj demo.ll -o plain.o");
    let comparison = folder.scratchlint("compare demo.ll plain.o --format json").exits(0).json();
    assert_eq!(comparison["kernels"][0]["predicted"]["target"], "gfx90a");
}

#[test]
fn an_ignored_metric_stays_in_the_baseline_and_options_win_over_the_file() {
    let folder = Folder::new();
    folder.write("small.ll", [TRIPLE, &with_lds("k", 40)].concat());
    folder.write("large.ll", [TRIPLE, &with_lds("k", 20_000)].concat());
    folder.scratchlint("baseline small.ll --also lds -o kept").exits(0);
    folder.scratchlint("gate small.ll --against kept --ignore lds --update").exits(0);
    folder.scratchlint("gate large.ll --against kept").exits(1);

    folder.write("scratchlint.toml", "[gate]\nignore = ['lds']");
    folder.scratchlint("gate large.ll --against kept").exits(0);
    folder.scratchlint("gate large.ll --against kept --tolerance lds=0").exits(1);

    folder.write("scratchlint.toml", "[[budget]]\nlds = '1K'\n[launch]\ndynamic-lds = '1K'");
    folder.scratchlint("lint small.ll").exits(1);
    folder.scratchlint("gate small.ll --against kept").exits(1);
}

#[test]
fn a_stated_depth_does_not_hide_an_estimate_that_may_overflow() {
    let folder = demo();
    for (depth, from_ir, compiled) in [(10, 0, 0), (60, 1, 1)] {
        folder.write("scratchlint.toml", format!("[facts.depths]\ntotal = {depth}"));
        folder.scratchlint("lint demo.ll --deny-warnings").exits(from_ir);
        folder.scratchlint("lint demo.o --deny-warnings").exits(compiled);
    }
}

#[test]
fn a_required_block_size_is_a_minimum_too() {
    let folder = Folder::new();
    folder.write(
        "k.cl",
        "__attribute__((reqd_work_group_size(16, 4, 1))) kernel void k(global int *p) { *p = 0; }",
    );
    let clang = "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -c k.cl";
    folder.run(clang);
    folder.run(&format!("{clang} -emit-llvm"));
    for file in ["k.o", "k.bc"] {
        folder.scratchlint(&format!("lint {file} --block-size 16x4")).exits(0);
        says(&folder.scratchlint(&format!("lint {file} --block-size 32")).exits(1), "requires at least 64");
    }
}

#[test]
fn nothing_is_exact_for_a_compiler_that_was_not_measured() {
    let folder = Folder::new();
    folder.write("k.ll", [TRIPLE, HELPER, &CALLER.replace("declare hidden void @helper()", "")].concat());
    for (release, is_exact) in [(22, true), (31, false)] {
        let why = folder.scratchlint(&format!("why k.ll --llvm {release} --format json")).exits(0).json();
        let kernel = named(&why["kernels"], "caller");
        let claims = [
            kernel["scratch_exact"] == true,
            kernel["needed"]["bound"] == "exact",
            kernel["deepest_path"][1]["frame_exact"] == true,
        ];
        assert_eq!(claims, [is_exact; 3]);
    }
}

#[test]
fn a_gate_does_not_pass_objects_that_still_have_to_be_linked() {
    let folder = Folder::new();
    // A constructor is called through an alias.
    let class = "struct Table { __attribute__((device)) Table(int *); };";
    folder.write("a.hip", format!("{class} __attribute__((global)) void k(int *p) {{ Table table(p); }}"));
    folder
        .write("b.hip", format!("{class} __attribute__((device, noinline)) Table::Table(int *p) {{ volatile int a[N]; a[*p] = 1; }}"));
    folder.write("launch.h", LAUNCH);
    let script = "for n in 100 1000; do
        clang-22 -x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx90a -fgpu-rdc -include launch.h -DN=$n -c a.hip b.hip
        llvm-ar-22 rc $n.a a.o b.o; done";
    folder.shell(script).exits(0);
    says(&folder.scratchlint("report 100.a").exits(0), "its figures leave out `Table::Table`");
    says(&folder.scratchlint("baseline 100.a").exits(2), "pass --link");
    says(&folder.scratchlint("gate 1000.a --against 100.a").exits(2), "pass --link");
    says(&folder.scratchlint("gate 1000.a --against 100.a --link").exits(1), "scratch grows");
    folder.run("clang-22 --hip-link -fgpu-rdc --offload-arch=gfx90a -nogpulib -no-hip-rt -r -nostdlib a.o b.o -o linked.o");
    folder.scratchlint("baseline 1000.a linked.o").exits(0);
}

#[test]
fn budgets_hold_whatever_a_kernels_linkage_and_the_filter() {
    let folder = Folder::new();
    let body = "(int *p) { volatile int a[100]; a[*p] = 1; }";
    let source = format!(
        "static __attribute__((global)) void gemm_static{body}
        namespace {{ __attribute__((global)) void gemm_unnamed{body} }}
        template <class T> concept Small = sizeof(T) < 8;
        template <Small T> __attribute__((global)) void gemm_constrained{body}
        void *used[] = {{(void *)gemm_static, (void *)gemm_unnamed, (void *)gemm_constrained<int>}};"
    );
    folder.write("k.hip", source);
    folder.write("launch.h", LAUNCH);
    folder.run("clang-22 -x hip -std=c++20 -nogpuinc -nogpulib -O2 --offload-arch=gfx90a -fgpu-rdc -include launch.h -c k.hip");
    folder.write(
        "scratchlint.toml",
        "[[budget]]\nkernel = 'gemm_*'\nscratch = 0\n[[budget]]\nkernel = 'typo'\nlds = 0",
    );
    let outcome = folder.scratchlint("gate k.o --against k.o --target gfx90a").exits(1);
    says(&outcome, "3 regressions");
    says(&outcome, "number 2 of the configuration limits no kernel");
}

#[test]
fn what_a_folder_hides_is_said() {
    let folder = demo();
    folder
        .shell(
            "mkdir build old; cp demo.o build; cp demo.o old; touch build/stamp
        ln -s gone.o build/link.o; scratchlint baseline demo.o -o old/baseline",
        )
        .exits(0);
    says(&folder.scratchlint("report build").exits(0), "1 link with the name of compiled code");
    says(&folder.scratchlint("gate build --against old").exits(2), "either the baselines or the build");
}

#[test]
fn a_bad_configuration_is_in_the_document() {
    let folder = demo();
    folder.write("scratchlint.toml", "[gate");
    let document = folder.scratchlint("report demo.o --format json").exits(2).json();
    assert!(document["errors"][0]["source"].as_str().unwrap().contains("scratchlint.toml"));
    let sarif = folder.scratchlint("gate demo.o --against demo.o --format sarif").exits(2).json();
    assert_eq!(sarif["runs"][0]["invocations"][0]["executionSuccessful"], false);
}
