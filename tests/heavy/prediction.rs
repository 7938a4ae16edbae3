//! Spills and ranges from IR, against what `llc` makes of it.

use std::collections::BTreeSet;

use crate::support::{Folder, list, misses, named, number};
use crate::{BUILT, built, stems};

#[test]
fn the_compilers_size_is_in_range_and_near_the_estimate() {
    let mut kernels = 0;
    let mut spilling = 0;
    let mut found = BTreeSet::new();
    for stem in stems() {
        let predicted = BUILT.json(&format!("report {stem}.bc"));
        for real in list(&BUILT.json(&format!("report {stem}.o"))["kernels"]) {
            let guess = named(&predicted["kernels"], real["name"].as_str().unwrap());
            let (size, estimate) = (number(&real["scratch_bytes"]), number(&guess["scratch_bytes"]));
            let range = number(&guess["scratch_least_bytes"])..=number(&guess["scratch_most_bytes"]);
            assert!(range.contains(&size), "{stem}: {size} for {guess:#}");
            assert!(
                real["vgpr_spills"] == 0 || size == 0 || guess["spill_risk"] != "none",
                "{stem}: {guess:#}"
            );
            assert_eq!([&real["scratch_least_bytes"], &real["scratch_most_bytes"]], [size, size]);
            assert!(real["spill_risk"].is_null());
            kernels += 1;
            spilling += usize::from(size > 0);
            let is_twofold = size.max(estimate) <= 2 * size.min(estimate) + 64;
            if (size > 0) != (estimate > 0) || !is_twofold {
                found.insert(format!("{stem} {}: {estimate} for {size}", real["name"].as_str().unwrap()));
            }
        }
    }
    assert!(spilling * 3 >= kernels, "only {spilling} of {kernels} spill");
    misses::assert_known("heavy-sizes", &found);
}

#[test]
fn addresses_at_constant_offsets_take_no_registers() {
    let source = "extern __attribute__((shared)) float lds[];
        __global__ __attribute__((amdgpu_flat_work_group_size(1, 256))) void k(float *p, int n) {
          float sum = 0;
          for (int t = 0; t < n; t++) {
            lds[LANE] = p[t];
            __builtin_amdgcn_s_barrier();
            _Pragma(\"unroll\") for (int i = 0; i < 800; i++) sum += lds[LANE + i * 17];
          }
          p[LANE] = sum;
        }";
    let kernels = built(source, "-O2 --offload-arch=gfx90a").json("report k.ll k.o")["kernels"].clone();
    assert_eq!([&kernels[0]["scratch_bytes"], &kernels[1]["scratch_bytes"]], [0, 0]);
}

/// Holds the size that clang gives the one kernel of `source` to the predicted range. Returns that size.
#[track_caller]
fn size_within_range(source: &str, options: &str) -> u64 {
    let kernels = built(source, &format!("-O3 {options}")).json("report k.ll k.o")["kernels"].clone();
    let size = number(&kernels[1]["scratch_bytes"]);
    let range = number(&kernels[0]["scratch_least_bytes"])..=number(&kernels[0]["scratch_most_bytes"]);
    assert!(range.contains(&size), "{options}: {size} for {:#}", kernels[0]);
    size
}

#[test]
fn indices_that_differ_by_a_constant_share_their_registers() {
    let source = "__global__ void k(const float *in, float *out, int n) {
          __attribute__((shared)) float decay[N], input[N], weight[N], bonus[N];
          float state[N];
          _Pragma(\"unroll\") for (int i = 0; i < N; i++) state[i] = in[LANE + i * N];
          for (int t = LANE; t < n; t += N) {
            decay[LANE] = in[t]; input[LANE] = in[t + n]; weight[LANE] = in[t + 2 * n]; bonus[LANE] = in[t + 3 * n];
            __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, \"workgroup\");
            float x = in[t + 4 * n], sum = 0;
            _Pragma(\"unroll\") for (int i = 0; i < N; i++) {
              sum += weight[i] * (bonus[i] * input[i] * x + state[i]);
              state[i] = state[i] * decay[i] + input[i] * x;
            }
            out[t] = sum;
          }
          _Pragma(\"unroll\") for (int i = 0; i < N; i++) out[LANE + i * N] = state[i];
        }";
    assert_eq!(size_within_range(source, "-DN=64 --offload-arch=gfx90a"), 0);
    assert!(size_within_range(source, "-DN=96 --offload-arch=gfx90a") > 0);
}

#[test]
fn far_addresses_that_lie_close_together_share_their_registers() {
    let source = "__global__ void k(float *p, int n) {
          float state[72];
          _Pragma(\"unroll\") for (int i = 0; i < 72; i++) state[i] = p[LANE + i * 72];
          for (int t = 0; t < n; t++) {
            _Pragma(\"unroll\") for (int i = 0; i < 72; i++) state[i] = state[i] * state[i] + t;
          }
          _Pragma(\"unroll\") for (int i = 0; i < 72; i++) p[LANE + i * 72] = state[i];
        }";
    assert_eq!(size_within_range(source, "--offload-arch=gfx90a"), 0);
}

#[test]
fn values_that_trade_places_in_a_loop_can_take_two_registers_each() {
    let source = "__global__ void k(const float *in, float *out, int *places, int n) {
          float best[32];
          int place[32];
          _Pragma(\"unroll\") for (int i = 0; i < 32; i++) { best[i] = -1e30f; place[i] = 0; }
          for (int t = 0; t < n; t++) {
            float x = in[t * 64 + LANE];
            int at = t;
            if (x > best[31]) _Pragma(\"unroll\") for (int i = 0; i < 32; i++) {
              if (x > best[i]) { float y = best[i]; int other = place[i]; best[i] = x; place[i] = at; x = y; at = other; }
            }
          }
          _Pragma(\"unroll\") for (int i = 0; i < 32; i++) { out[LANE * 32 + i] = best[i]; places[LANE * 32 + i] = place[i]; }
        }";
    assert!(size_within_range(source, "--offload-arch=gfx90a") > 0);
}

#[test]
fn the_zero_half_of_a_wide_integer_takes_no_registers() {
    let source = "__global__ void k(const unsigned long *in, unsigned long *out, int n) {
          unsigned long a[18], b[18], product[36] = {};
          _Pragma(\"unroll\") for (int i = 0; i < 18; i++) { a[i] = in[LANE * 18 + i]; b[i] = in[n + LANE * 18 + i]; }
          _Pragma(\"unroll\") for (int i = 0; i < 18; i++) {
            unsigned __int128 sum = 0;
            _Pragma(\"unroll\") for (int j = 0; j < 18; j++) {
              sum = (unsigned __int128)a[i] * b[j] + product[i + j] + (sum >> 64);
              product[i + j] = sum;
            }
            product[i + 18] = sum >> 64;
          }
          _Pragma(\"unroll\") for (int i = 0; i < 36; i++) out[LANE * 36 + i] = product[i];
        }";
    size_within_range(source, "--offload-arch=gfx90a");
}

#[test]
fn arithmetic_that_sinks_leaves_its_operands_live() {
    let source = "__global__ void k(int *p, int *q, int n) {
          int least = p[LANE];
          _Pragma(\"unroll\") for (int i = 0; i < 100; i++) {
            int x = p[LANE + i * n];
            least = __builtin_elementwise_min(least, x + i);
            if (LANE == i) q[i] = x;
          }
          p[LANE] = least;
        }";
    assert!(size_within_range(source, "--offload-arch=gfx906") > 0);
}

#[test]
fn lint_points_at_the_peak_of_a_likely_spill() {
    let findings =
        BUILT.json("lint tiles.gfx90a.bc --kernel product<double* --measure=false")["findings"].clone();
    let finding = list(&findings).iter().find(|finding| finding["rule"] == "likely-spill").unwrap();
    let source = std::fs::read_to_string(crate::repository("corpus/programs/heavy/tiles.hip")).unwrap();
    let line = source.lines().nth(number(&finding["location"]["line"]) as usize - 1).unwrap();
    assert!(line.contains("sums[i][j] +="), "{line}");
    assert_eq!(finding["level"], "note");
}

#[test]
fn the_gate_holds_an_estimate_to_its_range() {
    let folder = Folder::new();
    for extension in ["bc", "o"] {
        folder.write(&format!("k.{extension}"), BUILT.read(&format!("tiles.gfx90a.{extension}")));
    }
    folder.scratchlint("baseline k.bc -o predicted.baseline --measure=false").exits(0);
    assert!(String::from_utf8(folder.read("predicted.baseline")).unwrap().contains(" range="));
    for pair in ["k.o --against predicted.baseline", "k.bc --against k.o"] {
        let passed = folder.scratchlint(&format!("gate {pair} --measure=false")).exits(0);
        assert!(passed.stdout.contains("wide range"), "{}", passed.stdout);
    }
    // With more registers nothing spills, which no range of the first build allows.
    let source = crate::repository("corpus/programs/heavy/tiles.hip");
    folder.run(&format!(
        "{} --offload-arch=gfx90a -O3 -DBLOCK=256 -c {} -o roomy.o",
        crate::HIP,
        source.display()
    ));
    folder.scratchlint("gate k.bc --against roomy.o --measure=false").exits(1);
}
