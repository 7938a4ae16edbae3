"""What the page says of a kernel."""

from pathlib import Path
from urllib.parse import urlparse

import pytest
from conftest import ROOT, array, function, kernel

PANEL = "document.querySelector('#panel').textContent"


def test_the_verdict_and_its_remedy_come_first(browser, folder):
    for command in ("lint", "report", "why"):
        browser.open(folder.page(f"{command} walk.ll --device MI210"))
        first = browser.see("texts('#panel > *')[1]")
        assert all(words in first for words in ("stack-overflow", "blurred", "samples", "hipDeviceSetLimit")), first
        assert browser.see("texts('.row.marked > :first-child')") == ["shade"]
        assert browser.see("all('.bar.good').length") == 0
    assert "MI210" in browser.see(PANEL)


def test_every_finding_and_cause_is_there(browser, folder):
    findings, explained = folder.json("lint walk.ll")["findings"], folder.json("why walk.ll")["kernels"]
    assert len(findings) >= 3
    for each in explained:
        browser.open(f"{folder.page('lint walk.ll')}#kernel={each['name']}")
        said = [found[key] for found in findings if found["name"] == each["name"] for key in ("summary", "remedy")]
        said += [cause["message"] for cause in each["causes"]] + [part["name"] for part in each["lds_variables"]]
        panel = browser.see(PANEL)
        assert [words for words in said if words.replace("`", "") not in panel] == []


def test_a_kernel_that_the_compiler_would_refuse_is_marked(browser, folder):
    browser.open(folder.page(f"report {ROOT}/rules/lints/scratch-limit/bad.ll"))
    assert browser.see("[all('.row.marked').length, all('.bar.good').length, all('.bar.bad').length]") == [1, 0, 1]


def test_advice_opens_the_panel(browser, folder):
    best = folder.json("advise spill.ll")["kernels"][0]["options"][0]
    browser.open(folder.page("advise spill.ll"))
    cells = browser.see("texts('#panel > :nth-child(2) tbody tr:nth-child(2) td')")
    assert cells[0].startswith(best["how"].replace("`", ""))
    assert cells[1] == str(best["after"]["scratch_bytes"])


def bars(browser, title):
    """The width of each bar under a heading, in percent."""
    section = f"all('#panel section').find((each) => each.firstChild.textContent === '{title}')"
    return browser.see(f"[...{section}.querySelectorAll('.bar')].map((bar) => parseFloat(bar.style.width))")


def test_the_patch_is_shown_unless_source_text_is_left_out(browser, folder):
    command = f"advise {ROOT}/examples/spill.hip --cpu gfx90a --compiler clang-22"
    patch = folder.json(command)["kernels"][0]["options"][0]["patch"].splitlines()
    browser.open(folder.page(command))
    assert browser.see("texts('.patch pre')") == patch
    assert browser.see("texts('.patch .good')") == [line for line in patch[2:] if line.startswith("+")]
    browser.open(folder.page(f"{command} --no-source"))
    assert browser.see("all('.patch').length") == 0


def test_spilled_values_time_and_changes_are_drawn_to_scale(browser, folder):
    command = f"why spill.o --trace {ROOT}/examples/kernel_trace.csv"
    explained = folder.json(command)["kernels"][0]
    registers = [group["registers"] for group in explained["spilled_values"]]
    browser.open(folder.page(command))
    shares = [100 * count / sum(registers) for count in registers]
    assert bars(browser, "What the spilled registers hold") == pytest.approx(shares, abs=0.01)
    assert bars(browser, "In the trace") == pytest.approx([100 * explained["launches"]["time_share"]], abs=1)

    folder.ir("old", kernel("k", 96))
    folder.ir("new", kernel("k", 396))
    browser.open(folder.page("diff old.o new.o"))
    assert bars(browser, "Old and new")[:2] == [25, 100]


def test_the_source_has_registers_and_scratch_by_line(browser, folder):
    source = (ROOT / "examples/spill.hip").read_text().splitlines()
    explained = folder.json("why spill.o --pressure")["kernels"][0]
    live = {each["location"]["line"]: each["live_vgprs"] for each in explained["pressure"] if each["location"]}
    browser.open(folder.page("lint spill.o"))
    lines = browser.see("all('.line').map((line) => [0, 2, 3].map((at) => line.children[at].firstChild?.textContent))")
    assert {int(line): int(registers) for registers, line, _ in lines if registers} == live
    assert all(text == source[int(line) - 1] for _, line, text in lines)
    assert any("scratch load" in remark for remark in browser.see("texts('.line .remark')"))

    browser.open(folder.page("why walk.ll"))
    assert "samples takes 3000 bytes of scratch" in browser.see("texts('.line .remark')")


def test_source_text_can_be_left_out(folder):
    def has_source(arguments):
        return "volatile int samples" in Path(urlparse(folder.page(arguments)).path).read_text()

    assert has_source("why walk.ll")
    assert not has_source("why walk.ll --no-source")


def test_each_frame_is_drawn_where_its_callers_ends(browser, folder):
    callees = function("small", 8), function("leaf", 396), function("middle", 200, "call void @leaf()")
    folder.ir("nest", *callees, kernel("k", 96, "call void @small()\ncall void @middle()"))
    browser.open(folder.page("why nest.ll --cpu gfx900"))
    lanes = browser.see("""all(".lane:has(.mono)").map((lane) => {
        const [bar, track] = [".bar", ".track"].map((part) => lane.querySelector(part).getBoundingClientRect());
        return [lane.children[0].textContent, lane.children[1].textContent, (bar.left - track.left) / track.width];
    })""")
    assert [name.lstrip("↳ ") for name, _, _ in lanes] == ["k", "middle", "leaf", "k", "middle", "leaf", "small"]
    # llc's frames are 112, 208 and 400 bytes.
    drawn = [(size.lstrip("≈"), round(start * 720 / 16)) for _, size, start in lanes[:3]]
    assert drawn == [("112", 0), ("208", 112 / 16), ("400", 320 / 16)]


def test_the_smallest_are_cut_and_counted(browser, folder):
    targets = [function(f"t{number}", 16 * (number + 1)) for number in range(40)]
    table = f"@table = internal addrspace(4) constant [40 x ptr] [{', '.join(f'ptr @t{n}' for n in range(40))}]"
    call = (
        "%at = getelementptr ptr, ptr addrspace(4) @table, i32 %n\n%f = load ptr, ptr addrspace(4) %at\ncall void %f()"
    )
    chain = [
        function(f"c{n}", 4000 if n == 120 else 8, f"call void @c{n + 1}()" if n < 129 else "") for n in range(130)
    ]
    objects = "\n".join(array(4 * (number + 1), f"o{number}") for number in range(40))
    kernels = kernel("pointer", 0, call), kernel("deep", 0, "call void @c0()"), kernel("many", 0, objects)
    folder.ir("long", table, *targets, *chain, *kernels)
    for name, title, present, absent in [
        ("pointer", "All call paths", ["↳ t39", "↳ t8", "8 more targets"], "↳ t7"),
        ("deep", "Deepest call path", ["↳ c120", "↳ c129", "23 smaller frames", "8 smaller frames"], "↳ c110"),
        ("many", "Deepest call path", ["o39", "o8", "8 smaller objects"], "o7"),
    ]:
        browser.open(f"{folder.page('why long.ll')}#kernel={name}")
        labels = browser.see(f"""all(".lane > :first-child, .lane small, .part span")
            .filter((label) => label.closest("section").firstChild.textContent === {title!r})
            .map((label) => label.textContent)""")
        assert all(any(words in label for label in labels) for words in present), labels
        assert absent not in labels


def test_names_stay_text(browser, folder):
    names = ["<img src=x onerror=document.title=1>", "</script><b>", "<!--", "a`b`c", "&amp;", "50%+#&kernel=x"]
    folder.ir("plain", *map(kernel, names))
    folder.ir("grown", *(kernel(name, 64) for name in names))
    browser.open(folder.page("gate grown.o --against plain.o"), width=1900)
    assert sorted(browser.see("column('Kernel')")) == sorted(names)
    for name in names:
        browser.click(".row", name)
        browser.reload()
        assert browser.see("texts('h2')[0]").startswith(name)
    assert browser.see("[document.title, all('img, [src], [href]').length]") == [
        "scratchlint gate: Failed · grown.o against plain.o",
        0,
    ]
