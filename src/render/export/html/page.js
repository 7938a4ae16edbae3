const kernels = data.kernels.map(([name, unit, figures, notes, picture]) => {
  const kernel = { name, unit: data.units[unit], target: data.units[unit].target, notes, picture };
  data.keys.forEach((key, position) => (kernel[key] = figures[position]));
  return kernel;
});
const changes = (data.gate?.changes ?? []).map(([kind, name, target, before, after, message, cause, row]) => (
  { kind, name, target, before, after, message, cause, kernel: kernels[row], unit: kernels[row]?.unit }));
const worstFirst = data.worst_first.map((position) => kernels[position]);

/** @type {(title: string, width: number, field: string, sign?: (row: object) => string) => Column} */
const numeric = (title, width, field, sign = () => "") => ({
  title, width, isNumber: true,
  key: (row) => Number(row[field] ?? -1),
  cell: (row) => element("span", row[field] ? "" : "faint", typeof row[field] === "boolean" ? (row[field] ? "yes" : "no") : sign(row) + number(row[field])),
});

/** @type {(title: string, width: number, field: string) => Column} */
const textual = (title, width, field) => ({ title, width, key: (row) => row[field], cell: (row) => row[field] });

// Comparing ranks is much quicker than comparing long names that begin alike.
const nameRanks = [];
Array.from(data.names.keys()).sort((a, b) => (readable(a) < readable(b) ? -1 : 1)).forEach((name, rank) => (nameRanks[name] = rank));

/** @type {Column} */
const NAME = { title: "Kernel", width: 200, grows: true, key: (row) => nameRanks[row.name],
  cell: (row) => element("span", "mono", [readable(row.name).replace(/^void /, ""), row.unit?.configuration ?? ""].join(" ").trim()) };
const targets = [...new Set([...data.units, ...changes].map(({ target }) => target))].sort();
const TARGET = textual("Target", 16 + 7.5 * Math.max(7, ...targets.map(({ length }) => length)), "target");

const SIGNS = {
  scratch_bytes: (row) => (row.scratch_exact ? "" : "≈"),
  needed_bytes: (row) => BOUND_SIGNS[row.needed_bound],
  total_lds_bytes: (row) => (row.takes_dynamic_lds && row.launch_lds_bytes === null ? "≥" : ""),
};

/** @type {(column: [key: string, title: string]) => Column} */
function figureColumn([key, title]) {
  const width = Math.max(58, 18 + 8 * title.length);
  if (key !== "dynamic_stack") return numeric(title, width, key, SIGNS[key]);
  return { title, width, isNumber: true, key: (row) => (row[key] === null ? 0.5 : Number(row[key])),
    cell: (row) => (row[key] ? element("span", "pill bad", "yes") : element("span", "faint", row[key] === null ? "?" : "no")) };
}

/** @type {Column[]} */
const KERNEL_COLUMNS = [NAME, TARGET, ...data.columns.map(figureColumn)];

/** @type {Column[]} */
const CHANGE_COLUMNS = [
  { ...textual("Kind", 124, "kind"), cell: (row) => element("span", `pill ${row.kind}`, row.kind) },
  NAME,
  TARGET,
  { ...textual("Change", 220, "message"), grows: true },
  numeric("Old", 66, "before"),
  numeric("New", 66, "after"),
];

/** @type {(title: string, tone: string, keeps: (row: object) => boolean) => object} */
const kernelGroup = (title, tone, keeps) => ({ title, tone, columns: KERNEL_COLUMNS, rows: worstFirst.filter(keeps) });

/** @type {(title: string, tone: string, kind?: string) => object} */
const changeGroup = (title, tone, kind) => ({ title, tone, columns: CHANGE_COLUMNS, rows: changes.filter((row) => !kind || row.kind === kind) });

const groups = [
  ...(changes.length ? [
    changeGroup("Changes", "plain"),
    changeGroup("Regressions", "bad", "regression"),
    changeGroup("Improvements", "good", "improvement"),
  ] : []),
  kernelGroup("Kernels", "plain", () => true),
  kernelGroup("Use scratch", "caution", (row) => row.scratch_bytes > 0 || row.dynamic_stack),
  kernelGroup("Dynamic stack", "bad", (row) => row.dynamic_stack),
  ...(kernels.some((row) => row.dynamic_stack === null) ? [kernelGroup("Flag not recorded", "plain", (row) => row.dynamic_stack === null)] : []),
  kernelGroup("Need more than granted", "bad", (row) => row.needed_bytes > row.granted_bytes),
  ...(kernels.some((row) => row.vgpr_spills !== null) ? [kernelGroup("Spill VGPRs", "caution", (row) => row.vgpr_spills > 0)] : []),
];

/** @param {object|undefined} row A kernel or a change. */
function showDetail(row) {
  if (!row) return byId("detail").replaceChildren(element("p", "faint", "No row matches."));
  const kernel = row.kind ? row.kernel : row;
  const change = row.kind ? [element("p", row.kind, row.message), ...(row.cause ? [prose("p", "", row.cause)] : [])] : [];
  byId("detail").replaceChildren(element("h2", "", readable(row.name)), ...change, ...(kernel ? drawKernel(kernel) : []));
}

const table = new Table(showDetail);
const searchableNames = data.names.map((forms) => forms.join(" ").toLowerCase());
let group = groups[0];

/** Shows the rows of the chosen group and target whose name or file holds every typed word. */
function refresh() {
  const target = byId("target").value;
  let rows = group.rows.filter((row) => !target || row.target === target);
  for (const word of byId("search").value.toLowerCase().split(/\s+/).filter(Boolean)) {
    const named = searchableNames.map((name) => name.includes(word));
    const units = new Set(data.units.filter(({ source }) => source.toLowerCase().includes(word)));
    rows = rows.filter((row) => named[row.name] || units.has(row.unit));
  }
  table.show(group.columns, rows);
  byId("shown").textContent = `${number(rows.length)} of ${number(group.rows.length)}`;
  for (const other of groups) other.button.ariaPressed = other === group;
}

/** @type {(noun: string, tone: string, lines: string[], isOpen: boolean) => HTMLElement[]} */
function remarks(noun, tone, lines, isOpen) {
  const list = element("ul", "");
  for (const line of lines) list.append(prose("li", "", line));
  const details = element("details", tone, element("summary", "", `${number(lines.length)} ${noun}${lines.length === 1 ? "" : "s"}`), list);
  return lines.length ? [Object.assign(details, { open: isOpen })] : [];
}

const command = data.gate ? "gate" : "report";
const files = data.units.length === 1 ? data.units[0].source : `${number(data.units.length)} code objects or modules`;
document.title = `scratchlint ${command}${data.gate ? `: ${data.gate.outcome}` : ""}`;
byId("command").textContent = command;
byId("command").title = `version ${data.version}`;
byId("headline").append(...(data.gate
  ? [element("span", `pill ${data.gate.outcome === "Passed" ? "good" : "bad"}`, data.gate.outcome), ` ${data.gate.counts}. `, prose("span", "faint", data.gate.advice ?? "")]
  : [element("span", "faint", `${files} for ${targets.join(", ") || "no target"}`)]));
byId("remarks").append(...remarks("error", "bad", data.errors, true), ...remarks("note", "caution", data.notes, !!data.gate));
for (const each of groups) {
  each.button = element("button", "", element("b", each.rows.length ? each.tone : "", number(each.rows.length)), each.title);
  each.button.onclick = () => {
    group = each;
    refresh();
  };
  byId("groups").append(each.button);
}
byId("target").append(new Option("All targets", ""), ...targets.map((target) => new Option(target)));
byId("target").onchange = byId("search").oninput = refresh;
refresh();
