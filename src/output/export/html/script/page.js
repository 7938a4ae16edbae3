// Ties the view in the address to the controls, the table and the panel.

const narrow = matchMedia("(max-width: 640px)");
/** Where the panel does not fit beside the table, it covers it. */
const covering = matchMedia("(max-width: 1000px)");
/** Up to this many rows stand above the panel, which then has the whole width. */
const FEW_ROWS = 6;
let view = viewInAddress();
let isKeyHeld = false;
/** What the table's rows were last made from, and the row in the panel. */
const drawn = { rows: "", panel: null };

const table = new Table(
  (row) => {
    change({ ...selecting(row), list: "" });
    showPanel(true);
  },
  (sort) => change({ sort, ...selecting() }),
);

/** @type {(changed: Partial<View>, gesture?: string) => void} */
function change(changed, gesture) {
  view = { ...view, ...changed };
  draw();
  putInAddress(view, gesture);
}

/** Other rows are listed, and the selection goes unless it is among them. @type {(changed: Partial<View>, gesture?: string) => void} */
function changeRows(changed, gesture) {
  view = { ...view, ...changed };
  updateRows();
  change(selectedRow(view, table.rows) ? {} : selecting(), gesture);
}

function updateRows() {
  const wanted = JSON.stringify([view.show, view.filter, view.target, view.sort, narrow.matches]);
  if (wanted !== drawn.rows) drawRows();
  drawn.rows = wanted;
}

function draw() {
  updateRows();
  // A link can name a kernel that the table does not list, such as one that did not change.
  const row = view.kernel ? selectedRow(view, table.rows) ?? selectedRow(view, orderedKernels) : table.rows[0];
  table.select(row);
  if (row && row === drawn.panel) return;
  drawn.panel = row;
  byId("panel").replaceChildren(...drawPanel(row, view.kernel).filter(Boolean));
  byId("detail").scrollTop = 0;
}

/** A narrow table has no headings to click. @type {(columns: Column[]) => void} */
function drawSortChoices(columns) {
  const choices = columns.map(({ key, title, isNumber }) => new Option(`By ${title}`, isNumber && key !== "occupancy" ? `-${key}` : key));
  byId("sort").replaceChildren(new Option("Worst first", ""), ...choices);
  byId("sort").value = view.sort;
}

function drawRows() {
  const keeps = rowFilter(view.filter, view.target);
  const shown = groups.find(({ key }) => key === view.show) ?? groups[0];
  for (const group of groups) {
    const rows = group.rows.filter(keeps);
    group.button.firstChild.textContent = number(rows.length);
    group.button.ariaPressed = group === shown;
    if (group !== shown) continue;
    table.show(narrow.matches ? NARROW_COLUMNS : group.columns, rows, view.sort, group.columns);
    drawSortChoices(group.columns);
    byId("shown").textContent = `${number(rows.length)} of ${number(group.rows.length)}`;
  }
}

/** @type {(isShown: boolean) => void} */
function showPanel(isShown) {
  document.body.classList.toggle("reading", isShown);
  if (byId("close").offsetParent) byId("close").focus();
}

function followAddress() {
  view = viewInAddress();
  lastGesture = "";
  byId("search").value = view.filter;
  byId("target").value = view.target;
  draw();
  showPanel(!!view.kernel && !view.list);
}

/** @type {(event: KeyboardEvent) => void} */
function onKey(event) {
  const isTyping = event.target === byId("search");
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.tagName === "SELECT") return;
  if (event.key === "Escape" && byId("close").offsetParent) return byId("close").click();
  if (event.key === "Enter" && (isTyping || event.target === byId("table"))) {
    event.preventDefault();
    return byId("selected")?.click();
  }
  if (event.key === "/" && !isTyping) {
    event.preventDefault();
    return byId("search").focus();
  }
  const movesCaret = isTyping && ["Home", "End"].includes(event.key);
  const row = !movesCaret && !byId("detail").contains(event.target) && table.rowAfter(event.key);
  if (!row) return;
  event.preventDefault();
  const isListed = covering.matches && !document.body.classList.contains("reading");
  view = { ...view, ...selecting(row), list: isListed ? "1" : "" };
  draw();
  // Browsers limit how often the address may change, so a key that is held waits until it is released.
  isKeyHeld = event.repeat;
  if (!isKeyHeld) putInAddress(view, "moving");
}

function onKeyReleased() {
  if (isKeyHeld) putInAddress(view, "moving");
  isKeyHeld = false;
}

/** @type {(noun: string, tone: string, items: HTMLElement[], isOpen: boolean) => HTMLElement[]} */
const remarks = (noun, tone, items, isOpen) => (items.length
  ? [Object.assign(element("details", "", element("summary", tone, count(items.length, noun)), items), { open: isOpen })] : []);

function drawHeading() {
  const { command, version, inputs, against, outcome, summary } = data.heading;
  const listed = (paths) => (paths.length > 4 ? `${paths.slice(0, 3).join(", ")} and ${number(paths.length - 3)} more` : paths.join(", "));
  const subject = listed(inputs) + (against ? ` against ${listed(against)}` : "");
  document.title = `scratchlint ${command}${outcome ? `: ${outcome}` : ""} · ${subject}`;
  byId("command").append(`scratchlint ${command}`);
  byId("inputs").append(subject);
  byId("version").append(`scratchlint ${version}`);
  if (outcome) byId("headline").append(element("b", ["Passed", "Accepted"].includes(outcome) ? "good" : "bad", `${outcome}. `));
  byId("headline").append(prose("span", "", summary));
  byId("remarks").append(
    ...remarks("error", "bad", data.errors.map((line) => prose("p", "", line)), true),
    ...remarks("other finding", "caution", data.other_findings.map(([name, id]) => drawFinding(shared[id], name)), true),
    ...remarks("note", "caution", data.notes.map((line) => prose("p", "", line)), command === "gate"));
}

drawHeading();
for (const group of groups) {
  group.button = element("button", "", element("b", group.tone), group.title);
  group.button.onclick = () => changeRows({ show: group === groups[0] ? "" : group.key });
  byId("groups").append(group.button);
}
byId("target").append(new Option("All targets", ""), ...targetChoices.map((target) => new Option(target)));
byId("target").onchange = () => changeRows({ target: byId("target").value });
byId("sort").onchange = () => change({ sort: byId("sort").value, ...selecting() });
byId("search").oninput = () => changeRows({ filter: byId("search").value }, "typing");
byId("close").onclick = () => {
  change({ list: "1" }, "closing");
  showPanel(false);
  byId("table").focus();
};
narrow.onchange = draw;
addEventListener("popstate", followAddress);
addEventListener("keydown", onKey);
addEventListener("keyup", onKeyReleased);
addEventListener("beforeprint", () => drawForPrinting(table.rows));
document.body.classList.toggle("few", groups.every(({ rows }) => rows.length <= FEW_ROWS));
byId("table").focus();
followAddress();
