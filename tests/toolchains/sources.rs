//! `-p`: from source files, against the objects that the same commands build.

use serde_json::{Value, json};

use crate::linking::three_files;
use crate::support::{Folder, named, repository};
use crate::{LAUNCH_STUBS, figures, report};

const FLAGS: &str = "-x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx90a --offload-arch=gfx1100";

pub fn write_commands(folder: &Folder, mut entries: Value) {
    for entry in entries.as_array_mut().unwrap() {
        entry["directory"] = json!(folder.path("build"));
    }
    folder.write("build/compile_commands.json", entries.to_string());
}

fn project() -> Folder {
    let folder = Folder::new();
    let source = std::fs::read(repository("examples/cmake/kernels.hip")).unwrap();
    folder.write("src dir/k.hip", &source);
    folder.write("k.hip", source);
    folder.run(&format!("clang++-22 {FLAGS} -DRECURSIVE -c k.hip -o built.o"));
    folder
}

#[test]
fn the_cmake_example_gives_the_figures_of_its_objects() {
    let folder = Folder::new();
    let example = repository("examples/cmake");
    let options =
        "-DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_CXX_FLAGS=-DRECURSIVE";
    folder
        .shell(&format!("cmake -S '{}' -B build {options} && cmake --build build", example.display()))
        .exits(0);
    assert_eq!(figures(&folder, "-p build"), figures(&folder, "build/libkernels.a"));
}

#[test]
fn commands_in_every_form_are_replayed_and_write_nothing() {
    let folder = project();
    folder.script("hipcc", "exec clang++-22 -x hip -nogpuinc -nogpulib \"$@\"");
    folder.write("build/flags.rsp", format!("{FLAGS}\n@more.rsp"));
    folder.write("build/more.rsp", "-D\"RECURSIVE\"");
    let line = format!("clang++-22 {FLAGS} -DRECURSIVE -c");
    let mut arguments: Vec<&str> = line.split(' ').collect();
    arguments.extend(["../src dir/k.hip", "-o", "k.o"]);
    let source = "'../src dir/k.hip' -o k.o";
    for mut entry in [
        json!({"arguments": arguments}),
        json!({"command": format!("{line} {source} -MD -MF k.d -MT k.o -ftime-trace -fsave-optimization-record")}),
        json!({"command": format!("/no/such/ccache {line} {source} -save-temps")}),
        json!({"command": format!("CCACHE_BASEDIR=/ sccache clang++-22 @flags.rsp -c {source}")}),
        json!({"command": format!("../hipcc -O2 --offload-arch=gfx90a,gfx1100 -DRECURSIVE -c {source}")}),
    ] {
        entry["file"] = json!("../src dir/k.hip");
        write_commands(&folder, json!([entry]));
        let before = folder.run("find .");
        assert_eq!(figures(&folder, "-p build"), figures(&folder, "built.o"), "{entry}");
        assert_eq!(folder.run("find ."), before, "{entry}");
    }
}

#[test]
fn variables_are_named_though_the_build_has_no_debug_information() {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.hip");
    let command = format!("clang++-22 {FLAGS} --offload-device-only -c ../demo.hip");
    write_commands(&folder, json!([{"file": "../demo.hip", "command": command}]));
    let why = folder
        .scratchlint("why -p build demo.hip --target gfx90a --kernel histogram --format json")
        .exits(0)
        .json();
    let [kernel] = &why["kernels"].as_array().unwrap()[..] else { panic!("{why:#}") };
    let object = &kernel["deepest_path"][0]["objects"][0];
    let source = String::from_utf8(folder.read("demo.hip")).unwrap();
    let line = source.lines().nth(object["location"]["line"].as_u64().unwrap() as usize - 1).unwrap();
    assert!(line.contains(&format!(" {}[256]", object["name"].as_str().unwrap())), "{object}");
}

#[test]
fn a_failed_compile_shows_its_message_and_the_rest_is_reported() {
    let folder = project();
    folder.write("broken.hip", "__attribute__((global)) void k() { undeclared(); }");
    folder.write("host.cpp", "int main() {}");
    let entry = |file: &str, flags: &str| json!({"file": format!("../{file}"), "command": format!("clang++-22 {flags} -c ../{file}")});
    write_commands(
        &folder,
        json!([entry("broken.hip", FLAGS), entry("host.cpp", ""), entry("k.hip", FLAGS)]),
    );
    let outcome = folder.scratchlint("report -p build --format json").exits(2);
    assert_eq!(outcome.stderr.matches("undeclared identifier 'undeclared'").count(), 1, "{}", outcome.stderr);
    assert_eq!(outcome.json()["kernels"].as_array().unwrap().len(), 4);

    for (arguments, cause) in [
        ("-p build host.cpp", "nothing of this for an AMD GPU"),
        ("-p build other/k.hip", "did you mean `k.hip`"),
        ("-p absent", "CMAKE_EXPORT_COMPILE_COMMANDS"),
    ] {
        let stderr = folder.scratchlint(&format!("report {arguments}")).exits(2).stderr;
        assert!(stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn relocatable_code_is_linked_as_the_build_links_it() {
    let folder = three_files();
    let entry = |file: &str| {
        let command =
            format!("clang++-22 -O3 -fgpu-rdc -nogpulib -nogpuinc --offload-arch=gfx90a -c ../{file}");
        json!({"file": format!("../{file}"), "command": command})
    };
    write_commands(&folder, json!(["a.hip", "b.hip", "c.hip"].map(entry)));
    assert_eq!(figures(&folder, "-p build"), figures(&folder, "linked.o"));
    assert_eq!(figures(&folder, "-p build a.hip"), figures(&folder, "linked.o"));
    assert_eq!(figures(&folder, "-p build --link --measure"), figures(&folder, "linked.o"));
    let alone = "a.hip b.hip c.hip --compiler clang-22 --target gfx90a -- -fgpu-rdc -nogpuinc -nogpulib";
    assert_eq!(figures(&folder, alone), figures(&folder, "linked.o"));
    folder.scratchlint("lint a.o b.o c.o").exits(2);
}

/// Both programs define `far`, and each calls a library that the build compiles apart.
#[test]
fn each_program_is_linked_by_its_own_linker_with_the_libraries_that_it_needs() {
    let folder = Folder::new();
    let prelude = format!("{LAUNCH_STUBS}#define D __attribute__((device))\nD int far(int), shared(int);\n");
    let sized = |bytes: u32| {
        format!("D int far(int i) {{ volatile char a[{bytes}]; a[i] = 1; return shared(a[0]); }}")
    };
    let kernel = |name: &str| format!("__attribute__((global)) void {name}(int *p) {{ *p = far(*p); }}");
    let sources = [
        ("one.dir/k", kernel("one")),
        ("one.dir/far", sized(400)),
        ("two.dir/k", kernel("two")),
        ("two.dir/far", sized(800)),
        ("lib.dir/shared", "D int shared(int i) { return i * i; }".to_owned()),
    ];
    let clang = "clang++-19 -O2 -fgpu-rdc -nogpulib --offload-arch=gfx90a";
    let mut entries = Vec::new();
    for (name, text) in sources {
        folder.write(&format!("build/{name}.hip"), prelude.clone() + &text);
        let command = format!("{clang} -nogpuinc -c {name}.hip -o {name}.o");
        folder.shell(&format!("cd build; {command}")).exits(0);
        entries.push(json!({"file": format!("{name}.hip"), "command": command}));
    }
    write_commands(&folder, json!(entries));
    for name in ["one", "two"] {
        folder
            .shell(&format!(
                "cd build; {clang} --hip-link -no-hip-rt -r {name}.dir/*.o lib.dir/*.o -o ../{name}.o"
            ))
            .exits(0);
    }
    assert_eq!(figures(&folder, "-p build"), figures(&folder, "one.o two.o"));
    assert_eq!(figures(&folder, "-p build build/two.dir/k.hip"), figures(&folder, "two.o"));
}

#[test]
fn openmp_gives_the_kernels_of_its_object() {
    let folder = Folder::new();
    folder.copy("corpus/programs/openmp.c");
    let command = "clang-22 -O2 -fopenmp --offload-arch=gfx90a -nogpulib -c";
    folder.run(&format!("{command} openmp.c -o built.o"));
    write_commands(&folder, json!([{"file": "../openmp.c", "command": format!("{command} ../openmp.c")}]));
    let (replayed, built) = (report(&folder, "-p build"), report(&folder, "built.o"));
    assert_eq!(replayed["kernels"].as_array().unwrap().len(), 3);
    for kernel in built["kernels"].as_array().unwrap() {
        let same = named(&replayed["kernels"], kernel["name"].as_str().unwrap());
        assert_eq!(
            (&same["dynamic_stack"], &same["lds_bytes"]),
            (&kernel["dynamic_stack"], &kernel["lds_bytes"])
        );
    }
}
