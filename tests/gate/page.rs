//! The HTML page, driven in headless Chromium.

use serde_json::{Value, json};

use crate::builds::*;
use crate::formats::{AWKWARD, awkward_builds};
use crate::support::{Folder, Outcome};

const HELPERS: &str = r##"
const all = (selector) => [...document.querySelectorAll(selector)];
const column = (index) => all(".row").map((row) => row.children[index].textContent);
const press = (selector, text) => all(selector).find((button) => button.textContent.endsWith(text)).click();
const type = (text) => Object.assign(document.querySelector("#search"), { value: text }).dispatchEvent(new Event("input"));
"##;

/// Opens the page that `command` writes, and gives what `script` returns there.
fn in_browser(folder: &Folder, command: &str, script: &str) -> Value {
    let page = folder.scratchlint(&format!("{command} --format html")).stdout;
    let probe = format!(
        "<script>{{ {HELPERS}\nlet found; try {{ found = (() => {{ {script} }})(); }} catch (error) {{ found = error.stack; }}\n\
         document.documentElement.textContent = [...new TextEncoder().encode(JSON.stringify(found))].join(); }}</script>"
    );
    let file = folder.write("page.html", page + &probe);
    let mut chromium = folder.command("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    chromium.args(["--disable-component-update", "--disable-sync", "--window-size=1400,900", "--dump-dom"]);
    chromium.arg(format!("--user-data-dir={}", folder.path("profile").display()));
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let dom = Outcome::of(chromium.arg(file)).exits(0).stdout;
    let bytes = dom.rsplit_once("\">").unwrap().1.split('<').next().unwrap().split(',');
    serde_json::from_slice(&Vec::from_iter(bytes.map(|byte| byte.parse::<u8>().unwrap()))).unwrap()
}

#[test]
fn a_long_table_sorts_and_filters_with_few_rows_drawn() {
    let folder = Folder::new();
    compile(&folder, "a.o", &Vec::from_iter((0..300).map(|n| kernel(&format!("k{n:03}"), n * 4))));
    compile_with(&folder, "llc-22 -mcpu=gfx1100", "b.o", &[kernel("k007", 8)]);
    let script = r##"
        const seen = { worst: column(0)[0], drawn: all(".row").length < 40 };
        press("#head button", "Scratch");
        press("#head button", "Scratch");
        seen.least = column(2).slice(0, 2);
        document.querySelector("#table").dispatchEvent(new KeyboardEvent("keydown", { key: "End" }));
        seen.last = [column(2).at(-1), all("#detail h2")[0].textContent];
        type("K007");
        seen.named = column(1);
        Object.assign(document.querySelector("#target"), { value: "gfx900" }).dispatchEvent(new Event("change"));
        seen.shown = document.querySelector("#shown").textContent;
        return seen;"##;
    assert_eq!(
        in_browser(&folder, "report a.o b.o", script),
        json!({ "worst": "k299", "drawn": true, "least": ["0", "8"], "last": ["1,200", "k299"],
                "named": ["gfx1100", "gfx900"], "shown": "1 of 301" })
    );
}

#[test]
fn names_stay_text() {
    let script = r##"
        all(".row").forEach((_, index) => all(".row")[index].click());
        const title = document.title;
        press("#groups button", "Kernels");
        return { title, names: column(0), elements: all("img, [src], [href]").length };"##;
    let seen = in_browser(&awkward_builds(), "gate new.o --against old.txt", script);
    assert_eq!(
        [&seen["title"], &seen["elements"]],
        [&json!("scratchlint gate: Failed"), &json!(0)],
        "{seen}"
    );
    for name in AWKWARD.into_iter().filter(|name| !name.contains(char::is_control)) {
        assert!(seen["names"].as_array().unwrap().contains(&name.into()), "{name} in {seen}");
    }
}

#[cfg(feature = "llvm")]
#[test]
fn each_frame_is_drawn_where_its_callers_ends() {
    let folder = Folder::new();
    let function = |name: &str, bytes, calls: &str| {
        format!("define void @{name}() norecurse {{\n{}\n{calls}\nret void\n}}\n", array(bytes))
    };
    let entry = kernel_with("k", &format!("{}\ncall void @small()\ncall void @middle()", array(96)));
    let functions = [
        function("small", 8, ""),
        function("leaf", 396, ""),
        function("middle", 200, "call void @leaf()"),
        entry,
    ];
    compile_with(&folder, "llc-22 -mcpu=gfx900", "k.o", &functions);
    let script = r##"
        return all(".lane").map((lane) => {
            const [bar, track] = [".bar", ".track"].map((part) => lane.querySelector(part).getBoundingClientRect());
            return [lane.children[0].title, lane.children[1].textContent, (bar.left - track.left) / track.width];
        });"##;
    let lanes = in_browser(&folder, "why k.o.ll --cpu gfx900", script);
    let labels: Vec<&str> = lanes.as_array().unwrap().iter().map(|lane| lane[0].as_str().unwrap()).collect();
    assert_eq!(labels[3..], ["k", "middle", "leaf", "k", "middle", "leaf", "small"]);
    // llc's frames are 112, 208 and 400 bytes.
    for (lane, bytes, start) in [(3, "112", 0.0), (4, "208", 112.0), (5, "400", 320.0)] {
        assert_eq!(lanes[lane][1].as_str().unwrap().trim_start_matches('≈'), bytes);
        assert!((lanes[lane][2].as_f64().unwrap() - start / 720.0).abs() < 0.01, "{lanes}");
    }
}
