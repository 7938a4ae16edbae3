//! Kernels are checked against their real launches. The records are laid out as rocprofv3's and HIP's sources write them.

use serde_json::{Value, json};

use crate::support::{Folder, list, named};
use crate::{HIP, text, verdicts};

const SOURCE: &str = "#define GLOBAL __attribute__((global))
    #define DEVICE __attribute__((device, noinline))
    DEVICE int small(int x) { return x; }
    DEVICE int large(int x) { volatile int a[750]; a[x] = 1; return a[0]; }
    static __attribute__((device)) int (*const table[])(int) = {small, large};
    GLOBAL void shade(int *p) { *p = table[p[1]](*p); }
    extern __attribute__((shared)) int tile[];
    namespace blas {
    template <unsigned N> GLOBAL __attribute__((amdgpu_flat_work_group_size(1, N))) void gemm(int *p) { *p = tile[*p]; }
    template GLOBAL void gemm<64>(int *);
    template GLOBAL void gemm<256>(int *);
    }
    template <class F> GLOBAL void each(F f) { f(0); }
    void host() {
      auto first = [] __attribute__((device)) (int) {};
      auto second = [] __attribute__((device)) (int) {};
      (void)&each<decltype(first)>;
      (void)&each<decltype(second)>;
    }";
const SHADE: &str = "_Z5shadePi";
const GEMM_64: &str = "_ZN4blas4gemmILj64EEEvPi";
const GEMM_256: &str = "_ZN4blas4gemmILj256EEEvPi";

const NEW_COLUMNS: &str = "LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count";
const AGENTS: &str =
    "Node_Id,Logical_Node_Id,Agent_Type,Num_Xcc,Cu_Count,Max_Slots_Scratch_Cu,Name,Product_Name
0,0,CPU,1,64,0,AMD EPYC,AMD EPYC
1,1,GPU,1,12,32,gfx1103,AMD Radeon 780M
2,2,GPU,1,104,32,gfx90a,AMD Instinct MI210
";

struct Launch<'a> {
    name: &'a str,
    threads: u32,
    lds_bytes: u64,
    granted_bytes: u64,
    nanoseconds: u64,
}

fn launch(name: &str, threads: u32) -> Launch<'_> {
    Launch { name, threads, lds_bytes: 0, granted_bytes: 0, nanoseconds: 100 }
}

fn compiled() -> Folder {
    let folder = Folder::new();
    folder.write("k.hip", SOURCE);
    let compiler = HIP.replace("--no-gpu-bundle-output", "--offload-arch=gfx1103");
    folder.run(&format!("{compiler} -fstack-size-section -c k.hip -o k.o"));
    folder
}

/// Writes `1_kernel_trace.csv`, in the layout that has these columns for resources, and its agents.
fn write_csv(folder: &Folder, resources: &str, launches: &[Launch<'_>]) {
    let mut table = format!(
        "Kind,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp,{resources},Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z\n"
    );
    for Launch { name, threads, lds_bytes, granted_bytes, nanoseconds } in launches {
        let cells = resources.split(',').map(|column| match column {
            "Group_Segment_Size" | "Lds_Block_Size" => lds_bytes.to_string(),
            "Private_Segment_Size" | "Scratch_Size" => granted_bytes.to_string(),
            _ => "0".into(),
        });
        let cells = Vec::from_iter(cells).join(",");
        table += &format!(
            "KERNEL_DISPATCH,Agent 2,\"{name}\",1000,{},{cells},{},2,1\n",
            1000 + nanoseconds,
            threads / 2
        );
    }
    folder.write("1_kernel_trace.csv", table);
    folder.write("1_agent_info.csv", AGENTS);
}

const CSV: &str = "k.o --trace 1_kernel_trace.csv";

fn usual_launches() -> [Launch<'static>; 4] {
    [
        Launch { granted_bytes: 4096, ..launch("shade(int*)", 64) },
        Launch { lds_bytes: 40_000, nanoseconds: 500, ..launch("void blas::gemm<256u>(int*)", 128) },
        Launch { lds_bytes: 48_000, nanoseconds: 300, ..launch("void blas::gemm<256u>(int*)", 256) },
        launch("elsewhere(float*)", 64),
    ]
}

fn assert_usual(report: &Value) {
    let kernels = &report["kernels"];
    assert_eq!([&kernels[0]["name"], &kernels[1]["name"]], [GEMM_256, SHADE]);
    let launches = json!({
        "count": 2, "total_ns": 800, "time_share": 0.8, "block_sizes": [128, 256], "lds_bytes": 48_000, "granted_bytes": 0
    });
    assert_eq!(kernels[0]["launches"], launches);
    // One block of two waves fits in a CU's LDS.
    assert_eq!([&kernels[0]["launch_lds_bytes"], &kernels[0]["occupancy"]], [48_000, 1]);
    assert_eq!(
        [&kernels[1]["granted_bytes"], &kernels[1]["device_scratch_bytes"]],
        [4096, 4096 * 64 * 32 * 104]
    );
    assert_eq!(named(kernels, GEMM_64)["launches"]["count"], 0);
    assert!(list(&report["notes"]).iter().any(|note| text(note).contains("1 kernel of the trace is not in")));
}

#[test]
fn each_layout_of_the_csv_gives_what_it_has() {
    let folder = compiled();
    assert!(folder.json("report k.o")["kernels"][0]["launches"].is_null());
    verdicts(&folder, "k.o --target gfx90a", 1);
    for resources in ["Private_Segment_Size,Group_Segment_Size", "Guid,Lds_Block_Size,Scratch_Size"] {
        write_csv(&folder, resources, &usual_launches());
        assert_usual(&folder.json(&format!("report {CSV}")));
        verdicts(&folder, CSV, 0);
    }
    write_csv(&folder, NEW_COLUMNS, &usual_launches());
    let gemm = &folder.json(&format!("report {CSV}"))["kernels"][0];
    assert!(gemm["launches"]["lds_bytes"].is_null() && gemm["launch_lds_bytes"].is_null(), "{gemm:#}");
}

#[test]
fn the_database_gives_the_symbols_behind_truncated_names() {
    let folder = compiled();
    let database = rusqlite::Connection::open(folder.path("run.db")).unwrap();
    let script = format!(
        "CREATE TABLE rocpd_info_kernel_symbol (id, kernel_name, display_name);
        INSERT INTO rocpd_info_kernel_symbol VALUES (1, '{SHADE}.kd', 'shade'), (2, '{GEMM_256}.kd', 'gemm'), (3, 'x.kd', 'x');
        CREATE TABLE rocpd_info_agent (absolute_index, name, product_name, extdata);
        INSERT INTO rocpd_info_agent VALUES (1, 'gfx1103', '', '{{}}'), (2, 'gfx90a', '', '{{\"cu_count\": 104}}');
        CREATE TABLE dispatch (kernel_id, workgroup_x, lds_size, scratch_size, duration);
        INSERT INTO dispatch VALUES (1, 64, 0, 4096, 100), (2, 128, 40000, 0, 500), (2, 256, 48000, 0, 300), (3, 64, 0, 0, 100);
        CREATE VIEW kernels AS SELECT *, display_name AS name, 1 AS workgroup_y, 1 AS workgroup_z, 2 AS agent_abs_index
          FROM dispatch JOIN rocpd_info_kernel_symbol ON id = kernel_id;"
    );
    database.execute_batch(&script).unwrap();
    assert_usual(&folder.json("report k.o --trace run.db"));
    assert!(folder.scratchlint("report run.db").exits(2).stderr.contains("--trace"));

    let endless = "DROP VIEW kernels;
        CREATE VIEW kernels (name, workgroup_x, workgroup_y, workgroup_z, lds_size, scratch_size, duration) AS
          WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter) SELECT 'k', 1, 1, 1, 0, 0, n FROM counter;";
    database.execute_batch(endless).unwrap();
    folder.scratchlint("report k.o --trace run.db").exits(2);
}

#[test]
fn the_worst_launch_is_checked_and_the_costliest_kernel_comes_first() {
    let folder = compiled();
    let launches = [
        Launch { granted_bytes: 8192, ..launch(SHADE, 64) },
        Launch { granted_bytes: 2048, ..launch(SHADE, 64) },
        launch(GEMM_64, 64),
        Launch { nanoseconds: 900, ..launch(GEMM_64, 128) },
        Launch { lds_bytes: 70_000, nanoseconds: 500, ..launch(GEMM_256, 256) },
    ];
    write_csv(&folder, "Private_Segment_Size,Group_Segment_Size", &launches);
    let mut errors = verdicts(&folder, &format!("{CSV} --stack-limit 8192"), 1);
    errors.retain(|verdict| verdict.starts_with("error"));
    assert_eq!(errors, ["error unlaunchable-block", "error lds-limit", "error stack-overflow"]);
    let explained = folder.scratchlint(&format!("why {CSV}")).stdout;
    assert!(
        explained.starts_with("blas::gemm<") && explained.contains("its blocks had 64 and 128 threads"),
        "{explained}"
    );
    let shown = folder.scratchlint(&format!("lint {CSV}")).stdout;
    assert!(
        shown.starts_with("error[unlaunchable-block]") && shown.contains("59% of the traced time"),
        "{shown}"
    );
}

#[test]
fn a_name_counts_in_any_spelling_but_never_for_two_kernels() {
    let folder = compiled();
    let names = [
        "shade",
        "shade(int*) [clone .kd]",
        "gemm",
        "void each<host()::{lambda(int)#1}>(host()::{lambda(int)#1})",
        "void each<host()::'lambda0'(int)>(host()::'lambda0'(int))",
        "void each<host()::{lambda(int)#2}>(host()::{lambda(int)#2})",
    ];
    write_csv(&folder, NEW_COLUMNS, &names.map(|name| launch(name, 1024)));
    let report = folder.json(&format!("report {CSV}"));
    let counts = [
        (SHADE, 2),
        (GEMM_64, 0),
        (GEMM_256, 0),
        ("_Z4eachIZ4hostvEUliE_EvT_", 1),
        ("_Z4eachIZ4hostvEUliE0_EvT_", 2),
    ];
    for (symbol, count) in counts {
        assert_eq!(named(&report["kernels"], symbol)["launches"]["count"], count, "{symbol}");
    }
}

#[test]
fn a_log_pairs_names_and_packets_as_a_stack() {
    let folder = compiled();
    let name = |name: &str| format!(":3:rocvirtual.cpp :3058: 1d us:  ShaderName : {name}\n");
    let packet = |threads: u32, granted: u64, address: u32| {
        format!(
            ":4:rocvirtual.cpp :907 : 2d us:  SWq=0x1, HWq=0x2, id=0, Dispatch Header = 0xb02 (type=2), setup=3, \
             grid=[4096, 1, 1], workgroup=[{threads}, 1, 1], private_seg_size={granted}, group_seg_size=0, kernel_obj=0x{address}\n"
        )
    };
    let fault = format!(
        "Kernel Name: {GEMM_64}\nVGPU=0x1 SWq=0x2, HWq=0x3, id=1\n\tDispatch Header =0xb02 (type=2), setup=0\n\
         \tgrid=[64, 1, 1], workgroup=[32, 1, 1]\n\tprivate_seg_size=0, group_seg_size=512\n\tkernel_obj=0x7\n"
    );
    let log = [
        ":3:rocdevice.cpp :1800: 0d us:  Gfx Major/Minor/Stepping: 9/0/10\nthe program's own output\n".into(),
        name(SHADE),
        name("__amd_rocclr_initHeap"),
        packet(256, 0, 10),
        packet(128, 5000, 20),
        fault,
    ];
    folder.write("log", log.concat());
    let report = folder.json("report k.o --trace log");
    let launches = json!({
        "count": 1, "total_ns": null, "time_share": null, "block_sizes": [128], "lds_bytes": 0, "granted_bytes": 5000
    });
    assert_eq!(named(&report["kernels"], SHADE)["launches"], launches);
    assert_eq!(named(&report["kernels"], GEMM_64)["launch_lds_bytes"], 512);
    assert!(folder.scratchlint("lint log").exits(2).stderr.contains("--trace"));
}

#[test]
fn a_bad_trace_is_an_error_that_names_it() {
    let folder = compiled();
    write_csv(&folder, NEW_COLUMNS, &usual_launches());
    assert!(folder.scratchlint("report 1_kernel_trace.csv").exits(2).stderr.contains("--trace"));
    let table = String::from_utf8(folder.read("1_kernel_trace.csv")).unwrap();
    folder.write("cut.csv", &table[..table.len() - 9]);
    folder.write("garbled.csv", table.replace(",1000,", ",soon,"));
    folder.write("empty.csv", table.lines().next().unwrap());
    folder.write("damaged.db", "SQLite format 3\0 and no more");
    for file in ["cut.csv", "garbled.csv", "empty.csv", "damaged.db", "k.o", "missing", "."] {
        let refusal = folder.scratchlint(&format!("lint k.o --trace {file}")).exits(2).stderr;
        assert!(refusal.starts_with(&format!("error: {file}: ")), "{refusal}");
    }
}
