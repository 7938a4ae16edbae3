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
