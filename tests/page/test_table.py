"""Finding a kernel: the filter, the keys, the address, and every width."""

import pytest
from conftest import kernel

ALL = "report a.o b.o c.o"
SELECTED = "texts('[aria-selected=true] > :first-child')"
SHOWN = "texts('#shown')[0]"


def test_a_long_table_draws_few_rows_and_keys_work_from_load(browser, folder):
    browser.open(folder.page(ALL))
    assert browser.see("all('.row').length") < 40
    assert browser.see(SELECTED) == ["k299"]
    browser.press("Down", "Down", "Up")
    assert browser.see(SELECTED) == ["k298"]
    browser.press("End")
    assert browser.see(SELECTED) == ["k000"]


@pytest.mark.parametrize(
    ("typed", "count"),
    [("K007", 3), ("k1*", 100), ("k?0[1-3]", 9), ("k{010,020}", 2), ("*7 x", 0), ("a.o", 0), ("gfx90a", 2)],
)
def test_the_filter_takes_names_globs_and_targets_but_not_files(browser, folder, typed, count):
    browser.open(folder.page(ALL))
    browser.press("/", *typed)
    assert browser.see(f"[{SHOWN}, texts('#groups b')[0]]") == [f"{count} of 302", str(count)]
    if "*" in typed and count:
        assert len(folder.json(f"{ALL} --kernel {typed}")["kernels"]) == count


def test_the_filter_takes_several_words_pointers_and_lints(browser, folder):
    names = ["_ZN6sparse5csrsvIdEEvPKT_", "_ZN6sparse5csrsvIfEEvPKT_", "_ZN6sparse5csrmvIdEEvPKT_"]
    folder.ir("sparse", *map(kernel, names), processor="gfx90a")
    page = folder.page("lint sparse.o walk.o b.o")
    for typed, expected in [
        ("csrsv double const*", ["sparse::csrsv<double>"]),
        ("csrm* gfx90a", ["sparse::csrmv<double>"]),
        ("stack-overflow", ["shade"]),
    ]:
        browser.open(page)
        browser.press("/", *typed)
        assert browser.see("column('Kernel')") == expected


def test_a_link_never_shows_another_kernel(browser, folder):
    browser.open(f"{folder.page(ALL)}#kernel=nosuch")
    assert browser.see(f"[{SELECTED}, texts('#panel')]") == [[], ["nosuch is not in this report."]]
    folder.ir("was", kernel("same", 8), kernel("grows", 8))
    folder.ir("is", kernel("same", 8), kernel("grows", 80))
    for command in ("gate is.o --against was.o", "diff was.o is.o"):
        browser.open(f"{folder.page(command)}#kernel=same")
        assert browser.see("[column('Kernel'), texts('h2')]") == [["grows"], ["same gfx900"]]


def test_a_typed_link_is_one_step_of_the_history(browser, folder):
    browser.open(f"{folder.page(ALL)}#filter=a::b")
    steps = browser.see("history.length")
    browser.press("x")
    assert browser.see("[history.length, location.hash]") == [steps, "#filter=a::b"]


def test_a_phone_can_sort_and_stays_on_the_list(browser, folder):
    is_reading = "document.body.classList.contains('reading')"
    browser.open(folder.page(ALL), width=400)
    browser.see("(all('#sort')[0].value = 'name', all('#sort')[0].onchange())")
    assert browser.see("texts('.row')[0]").startswith("k000")
    browser.click(".row", "k001")
    assert browser.see(is_reading)
    browser.click("#close")
    browser.reload()
    assert not browser.see(is_reading)
    browser.back()
    assert not browser.see(is_reading)


def test_printing_lists_the_findings_of_every_row(browser, folder):
    page = "lint walk.o spill.o"
    browser.open(folder.page(page))
    browser.see("dispatchEvent(new Event('beforeprint'))")
    assert browser.see("all('#printed .finding').length") == len(folder.json(page)["findings"])


def test_a_processor_covers_its_variants(browser, folder):
    browser.open(f"{folder.page(ALL)}#target=gfx90a")
    assert browser.see("column('Target')") == ["gfx90a:xnack+", "gfx90a:xnack-"]
    assert browser.see("all('#target')[0].value") == "gfx90a"


def test_the_view_survives_sorting_a_reload_and_back(browser, folder):
    state = f"[{SELECTED}, all('#search')[0].value, texts('[aria-sort]'), column('Kernel')[0]]"
    browser.open(folder.page(ALL))
    browser.click("#search")
    browser.press(*"k2", "Down")
    assert browser.see(state) == [["k298"], "k2", [], "k299"]
    browser.click(".row", "k290")
    browser.click("#head button", "Kernel")
    sorted_by_name = browser.see(state)
    assert sorted_by_name == [["k200"], "k2", ["Kernel"], "k200"]
    browser.reload()
    assert browser.see(state) == sorted_by_name
    browser.back()
    assert browser.see(state) == [["k290"], "k2", [], "k299"]
    browser.back()
    browser.back()
    browser.back()
    assert browser.see(state) == [["k299"], "", [], "k299"]


def test_a_link_tells_a_kernels_targets_apart(browser, folder):
    browser.open(f"{folder.page(ALL)}#filter=k007")
    browser.click(".row", "xnack-")
    browser.reload()
    assert browser.see("texts('h2')") == ["k007 gfx90a:xnack-"]


def test_long_names_differ_and_numbers_are_whole(browser, folder):
    names = [f"_ZN3jax3hip12_GLOBAL__N_126cholesky_update_kernel_{n:03}IfLi256EEEvPT_" for n in range(14)]
    folder.ir("before", *map(kernel, names))
    folder.ir("after", *(kernel(name, 116400) for name in names))
    browser.open(folder.page("gate after.o --against before.o"))
    assert len(set(browser.see("column('Kernel')"))) == 14
    assert "after.o against before.o" in browser.see("texts('h1')[0]")
    for group in ("Changes", "Kernels"):
        browser.click("#groups button", group)
        assert (
            browser.see("all('.row > *, #head > *').filter((cell) => cell.scrollWidth > cell.clientWidth).length") == 0
        )
        edge = "all('#table')[0].getBoundingClientRect().left + all('#table')[0].clientWidth"
        boxes = "all('.row > *').map((cell) => cell.getBoundingClientRect())"
        assert not browser.see(f"{boxes}.some((box) => box.left < {edge} - 1 && box.right > {edge} + 1)")
    assert all(sign in browser.see("texts('footer')[0]") for sign in "≈≥?")


def test_on_a_phone_a_row_says_what_is_wrong_and_opens_the_panel(browser, folder):
    is_in_view = "document.elementFromPoint(200, 200).closest('#detail') !== null"
    browser.open(folder.page("lint walk.ll"), width=400)
    assert browser.see("document.documentElement.scrollWidth") <= 400
    assert browser.see(
        "all('.row .bad').map((word) => [word.textContent, word.getBoundingClientRect().right < 400])"
    ) == [["stack-overflow", True]]
    assert not browser.see(is_in_view)
    browser.click(".row", "shade")
    assert browser.see(is_in_view)
    assert browser.see("all('#detail').every((panel) => panel.scrollWidth <= panel.clientWidth)")
    browser.press("Escape")
    assert not browser.see(is_in_view)


def test_the_grid_has_its_roles(browser, folder):
    browser.open(folder.page(ALL))
    assert browser.see("all('[role=grid]').map((grid) => grid.ariaRowCount)") == ["303"]
    assert browser.see("all('[role=row]').every((row) => row.ariaRowIndex && row.closest('[role=grid]'))")
    assert browser.see("[...new Set(all('[role=row] > *').map((cell) => cell.role))]") == ["columnheader", "gridcell"]
    assert browser.see("all(`#${all('#table')[0].getAttribute('aria-activedescendant')}`)[0].ariaSelected") == "true"


def luminance(colour):
    """As WCAG defines it."""
    parts = [int(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(",")]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(browser, folder, scheme):
    browser.open(folder.page("lint walk.o spill.o"))
    browser.see(f"document.documentElement.style.colorScheme = '{scheme}'")
    pairs = browser.see("""all("body *:not(script, option)")
    .filter((each) => each.checkVisibility() && each.textContent).map((each) => {
        let behind = each;
        while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
        return [getComputedStyle(each).color, getComputedStyle(behind).backgroundColor];
    })""")
    assert len(pairs) > 100
    for pair in set(map(tuple, pairs)):
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
