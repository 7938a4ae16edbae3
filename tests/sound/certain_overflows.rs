//! An overflow that is certain is an error in every form of the code, and one that is not is never.

use crate::support::{Folder, number};
use crate::{HIP, kernel, number_after, verdicts, with_module};

const ERROR: &str = "error stack-overflow";

/// Compiles `k.ll`, and gives the arguments that name each of its forms.
fn forms(folder: &Folder, cpu: &str) -> [String; 3] {
    folder.run(&format!("llc-22 -mcpu={cpu} k.ll"));
    folder.run(&format!("llc-22 -mcpu={cpu} -filetype=obj -stack-size-section k.ll"));
    [format!("k.ll --cpu {cpu}"), "k.s".into(), "k.o".into()]
}

#[track_caller]
fn assert_overflows(folder: &Folder, form: &str, is_certain: bool) {
    let found = verdicts(folder, form, is_certain.into());
    assert_eq!(found.contains(&ERROR.into()), is_certain, "{form}: {found:?}");
    let text = folder.scratchlint(&format!("lint {form}")).stdout;
    let is_counted = text.lines().last().unwrap().contains("1 kernel was not shown to fit");
    assert_eq!(is_counted, !is_certain, "{form}: {text}");
}

/// A kernel that makes an alloca of 8 bytes in a loop, which counts from `start` by `step` while `test` holds.
fn looping(start: i32, step: i32, test: &str) -> Folder {
    with_module(&format!(
        "define amdgpu_kernel void @k(i32 %n) {{
        entry:
          br label %round
        round:
          %i = phi i32 [ {start}, %entry ], [ %next, %round ]
          %slot = alloca i64, align 8, addrspace(5)
          store volatile i64 0, ptr addrspace(5) %slot
          %next = add i32 %i, {step}
          %more = icmp {test}
          br i1 %more, label %round, label %done
        done:
          ret void
        }}
        !llvm.ident = !{{!0}}
        !0 = !{{!\"clang version 22.1.0\"}}"
    ))
}

#[test]
fn the_rounds_of_an_alloca_add_up() {
    for (cpu, lanes_in_stack_pointer, start, step, test, rounds) in [
        ("gfx90a", 64, 0, 1, "ult i32 %next, 288", 288),
        ("gfx90a", 64, 0, 3, "slt i32 %i, 300", 101),
        ("gfx1030", 32, 100, -1, "ne i32 %next, 0", 100),
        ("gfx950", 1, 0, 1, "ult i32 %next, 288", 288),
    ] {
        let folder = looping(start, step, test);
        let forms = forms(&folder, cpu);
        let listing = String::from_utf8(folder.read("k.s")).unwrap();
        let rise = listing.lines().find(|line| line.contains("s_add_i32 s32,")).unwrap();
        let stride =
            u64::from_str_radix(rise.rsplit("0x").next().unwrap(), 16).unwrap() / lanes_in_stack_pointer;
        let end_of_last = number_after(&listing, "; ScratchSize:") + (rounds - 1) * stride + 8;
        for form in forms {
            let needed = number(&kernel(&folder, &form, "k")["needed"]["bytes"]);
            assert!(needed.abs_diff(end_of_last) <= 16, "{form} {test}: {needed}, not {end_of_last}");
            assert_overflows(&folder, &form, true);
        }
    }
}

#[test]
fn a_loop_that_is_short_or_of_unknown_length_is_no_error() {
    let unknown = looping(0, 1, "ult i32 %next, %n");
    for form in forms(&unknown, "gfx950") {
        assert_overflows(&unknown, &form, false);
    }
    let short = looping(0, 1, "ult i32 %next, 40");
    for form in forms(&short, "gfx90a") {
        assert_eq!(verdicts(&short, &form, 0), ["warning dynamic-alloca"], "{form}");
    }
}

#[test]
fn loops_are_counted_as_clang_leaves_them() {
    let folder = Folder::new();
    folder.write(
        "k.hip",
        "extern \"C\" __attribute__((global)) void k(int *out) {
          for (int i = 0; i < 5; i++)
            for (int j = 0; j < 300; j++) {
              volatile int *slot = (int *)__builtin_alloca(16);
              *slot = j;
              if (out[j + __builtin_amdgcn_workitem_id_x()]) out[i] = *slot;
            }
        }
        extern \"C\" __attribute__((global)) void may_stop(int *out) {
          for (int j = 0; j < 300 && out[j]; j++) *(volatile int *)__builtin_alloca(16) = j;
        }",
    );
    // Machine code at -O0 keeps its counters in memory, where they are not followed.
    for (options, form) in [("-O2 -S -emit-llvm", "k.ll"), ("-O2 -c", "k.o"), ("-O0 -S -emit-llvm", "k.ll")] {
        folder.run(&format!("{HIP} {options} k.hip -o {form}"));
        let needed = number(&kernel(&folder, form, "k")["needed"]["bytes"]);
        assert!(needed.abs_diff(5 * 300 * 16) < 128, "{options}: {needed}");
        assert_eq!(kernel(&folder, form, "may_stop")["needed"]["bound"], "at_least", "{options}");
    }
}

#[test]
fn a_virtual_call_fails_only_if_every_candidate_overflows() {
    let source = "#define DEVICE __attribute__((device))
        struct Shape { DEVICE virtual int sides(int) { return 4; } DEVICE virtual int area(int) = 0; };
        template <int N> struct Sized : Shape {
          DEVICE int area(int i) override { volatile int a[N]; a[i] = 1; return a[0]; }
        };
        extern \"C\" __attribute__((global)) void make(void **to) {
          static Sized<FIRST> first;
          static Sized<900> second;
          to[0] = &first;
          to[1] = &second;
        }
        extern \"C\" __attribute__((global)) void k(Shape **shapes, int *out) { *out = shapes[LANE]->area(*out); }";
    for (words, lane, is_certain) in
        [(600, "0", true), (600, "__builtin_amdgcn_workitem_id_x()", true), (6, "0", false)]
    {
        let folder = Folder::new();
        folder.write("k.hip", source);
        folder.run(&format!("{HIP} -DFIRST={words} -DLANE={lane} -S -emit-llvm k.hip -o k.ll"));
        for form in forms(&folder, "gfx90a") {
            assert_overflows(&folder, &form, is_certain);
        }
    }
}

#[test]
fn a_stack_of_one_level_cannot_hold_two_whatever_their_size() {
    let folder = with_module(
        "define internal void @descend(i32 %depth) noinline {
          %deeper = icmp ne i32 %depth, 0
          br i1 %deeper, label %call, label %done
        call:
          %less = sub i32 %depth, 1
          call void @descend(i32 %less)
          call void asm sideeffect \"\", \"v\"(i32 %depth)
          br label %done
        done:
          ret void
        }
        define amdgpu_kernel void @k(i32 %depth) { call void @descend(i32 %depth) ret void }",
    );
    // LLVM 13 reserves one frame and marks nothing dynamic. LLVM 22 leaves room to the runtime.
    assert_overflows(&folder, "k.ll --cpu gfx908 --llvm 13 --measure=false", true);
    assert_overflows(&folder, "k.ll --cpu gfx908", false);
}

#[test]
fn a_loop_with_branches_shows_the_array_that_it_fills() {
    let source = "#define DEVICE __attribute__((device))
        DEVICE int small(const int *p, int n) { return p[n]; }
        DEVICE int large(const int *p, int n) {
          int a[N];
          for (int i = 0; i < N; i++) { a[i] = p[i]; if (a[i] < 0) a[i] = p[n + i] / n; }
          return a[p[n] % N];
        }
        static DEVICE int (*const table[])(const int *, int) = {small, large};
        extern \"C\" __attribute__((global)) void k(int *p, int n) { *p = table[n & 1](p, n); }";
    let folder = Folder::new();
    folder.write("k.hip", source);
    folder.run(&format!("{HIP} -DN=1000 -S -emit-llvm k.hip -o k.ll"));
    for cpu in ["gfx90a", "gfx942", "gfx1100"] {
        let ir = String::from_utf8(folder.read("k.ll")).unwrap().replace("\"target-", "\"unused-");
        folder.write("any.ll", ir);
        folder.run(&format!("llc-22 -mcpu={cpu} -filetype=obj any.ll -o k.o"));
        assert!(verdicts(&folder, "k.o", 1).contains(&ERROR.into()), "{cpu}");
        let needed = number(&kernel(&folder, "k.o", "k")["needed"]["bytes"]);
        assert!((3900..=4004).contains(&needed), "{cpu}: {needed}");
    }
}
