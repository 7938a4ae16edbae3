// Ties the view in the address to the controls, the table and the panel.

const narrow = matchMedia("(max-width: 640px)");
let view = viewInAddress();
/** What the table's rows were last made from, and the row in the panel. */
const drawn = { rows: "", panel: null };

const table = new Table(
  (row) => {
    change(selecting(row));
    showPanel(true);
  },
  (sort) => change({ sort, ...selecting(table.rows[table.selected]) }),
);

/** @type {(changed: Partial<View>, gesture?: string) => void} */
function change(changed, gesture) {
  view = { ...view, ...changed };
  draw();
  putInAddress(view, gesture);
}

function draw() {
  const wanted = JSON.stringify([view.show, view.filter, view.target, view.sort, narrow.matches]);
  if (wanted !== drawn.rows) drawRows();
  drawn.rows = wanted;
  const row = selectedRow(view, table.rows) ?? table.rows[0];
  table.select(row);
  if (row === drawn.panel) return;
  drawn.panel = row;
  byId("panel").replaceChildren(...drawPanel(row).filter(Boolean));
  byId("detail").scrollTop = 0;
}

function drawRows() {
  const keeps = rowFilter(view.filter, view.target);
  const shown = groups.find(({ key }) => key === view.show) ?? groups[0];
  for (const group of groups) {
    const rows = group.rows.filter(keeps);
    group.button.firstChild.textContent = number(rows.length);
    group.button.ariaPressed = group === shown;
    if (group !== shown) continue;
    table.show(narrow.matches ? NARROW_COLUMNS : group.columns, rows, view.sort);
    byId("shown").textContent = `${number(rows.length)} of ${number(group.rows.length)}`;
  }
}

/** Where the panel does not fit beside the table, it covers it. @type {(isShown: boolean) => void} */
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
  showPanel(!!view.kernel);
}

/** @type {(event: KeyboardEvent) => void} */
function onKey(event) {
  const isTyping = event.target === byId("search");
  if (event.altKey || event.ctrlKey || event.metaKey || event.target === byId("target")) return;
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
  view = { ...view, ...selecting(row) };
  draw();
  // Browsers limit how often the address may change, so a key that is held waits until it is released.
  if (!event.repeat) putInAddress(view, "moving");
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
  if (outcome) byId("headline").append(element("b", outcome === "Passed" ? "good" : "bad", `${outcome}. `));
  byId("headline").append(prose("span", "", summary));
  byId("remarks").append(
    ...remarks("error", "bad", data.errors.map((line) => prose("p", "", line)), true),
    ...remarks("other finding", "caution", data.other_findings.map(([name, id]) => drawFinding(shared[id], name)), true),
    ...remarks("note", "caution", data.notes.map((line) => prose("p", "", line)), command === "gate"));
}

drawHeading();
for (const group of groups) {
  group.button = element("button", "", element("b", group.tone), group.title);
  group.button.onclick = () => change({ show: group === groups[0] ? "" : group.key });
  byId("groups").append(group.button);
}
byId("target").append(new Option("All targets", ""), ...targetChoices.map((target) => new Option(target)));
byId("target").onchange = () => change({ target: byId("target").value });
byId("search").oninput = () => change({ filter: byId("search").value }, "typing");
byId("close").onclick = () => {
  showPanel(false);
  byId("table").focus();
};
narrow.onchange = draw;
addEventListener("popstate", followAddress);
addEventListener("keydown", onKey);
addEventListener("keyup", () => putInAddress(view, "moving"));
byId("table").focus();
followAddress();
