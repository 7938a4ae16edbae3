// The table's columns, and the groups of rows that the counts at the top choose.

/** Namespaces go first, and then the middle, since names tend to differ at both ends. @type {(name: string, room: number) => string} */
function shorten(name, room) {
  const bare = name.length > room ? name.replace(/\w+::/g, "") : name;
  const tail = Math.floor(room / 3);
  return bare.length > room ? `${bare.slice(0, room - tail - 1)}…${bare.slice(-tail)}` : bare;
}

/** @type {(row: object, room: number) => string} */
const nameOf = (row, room) => shorten([row.name.short, row.unit?.configuration].filter(Boolean).join(" "), room);

/** Wide enough for every row, and for the arrow after its title. @type {(title: string, rows: object[], text: (row: object) => string) => number} */
const widthOf = (title, rows, text) => rows.reduce((most, row) => Math.max(most, text(row).length), title.length + 1);

/** @type {(key: string, title: string, rows: object[]) => Column} */
function figureColumn(key, title, rows) {
  // A range sorts by its upper end, and a risk by how likely it is.
  const orders = { scratch_range: (row) => row.scratch_range ? row.scratch_most_bytes ?? Infinity : -1, spill_risk: (row) => ["none", "possible", "likely"].indexOf(row.spill_risk) };
  const isAlarming = { dynamic_stack: (row) => row.dynamic_stack, needed_bytes: (row) => row.needed_bytes > row.granted_bytes }[key];
  // Formatting is slow, so only one row is measured for each value.
  const samples = [...new Map(rows.map((row) => [`${SIGNS[key]?.(row)}${row[key]}`, row])).values()];
  return {
    key, title, isNumber: true, width: widthOf(title, samples, (row) => figure(row, key)),
    order: orders[key] ?? ((row) => Number(row[key] ?? -1)),
    cell: (row) => element("span", isAlarming?.(row) ? "bad" : row[key] ? "" : "faint", figure(row, key)),
  };
}

/** @type {Column} */
const NAME = { key: "name", title: "Kernel", width: Math.min(30, widthOf("Kernel", [...kernels, ...changes], (row) => nameOf(row, Infinity))),
  order: (row) => row.name.rank, cell: nameOf };

/** Only where rows differ in it. @type {Column[]} */
const TARGET = targets.length < 2 ? [] : [
  { key: "target", title: "Target", width: widthOf("Target", targets, String), order: (row) => row.target, cell: (row) => row.target }];

/** @type {(row: object) => HTMLElement} */
const verdictCell = (row) => element("span", row.verdict.tone, row.verdict.word);

/** @type {(row: object) => HTMLElement} */
const kindCell = (row) => element("span", row.kind, row.kind);

/** The figures that must be in view beside a name. */
const LEADING = ["time_percent", "scratch_bytes", "total_vgpr_spills"];
const isLeading = ([key]) => LEADING.includes(key);

/** @type {Column[]} */
const KERNEL_COLUMNS = [
  NAME,
  ...data.columns.filter(isLeading).map(([key, title]) => figureColumn(key, title, kernels)),
  { key: "verdict", title: "Finding", width: widthOf("Finding", kernels, (row) => row.verdict.word), order: (row) => -row.verdict.rank, cell: verdictCell },
  ...TARGET,
  ...data.columns.filter((column) => !isLeading(column)).map(([key, title]) => figureColumn(key, title, kernels)),
];

/** @type {Column[]} */
const CHANGE_COLUMNS = [
  NAME,
  { key: "kind", title: "Change", width: 11, order: (row) => row.kind, cell: kindCell },
  ...TARGET,
  { key: "metric", title: "Figure", width: widthOf("Figure", changes, (row) => row.metric), order: (row) => row.metric, cell: (row) => row.metric },
  figureColumn("before", "Old", changes),
  figureColumn("after", "New", changes),
];

/** On a narrow screen, a row is the name over what is wrong. @type {Column[]} */
const NARROW_COLUMNS = [{
  ...NAME,
  cell: (row, room) => {
    const figures = row.kind ? `${row.metric} ${figure(row, "before")} → ${figure(row, "after")}` : `scratch ${figure(row, "scratch_bytes")}${row.total_vgpr_spills ? `, ${count(row.total_vgpr_spills, "spill")}` : ""}`;
    const lead = row.kind ? kindCell(row) : verdictCell(row);
    const target = TARGET.length ? row.target : "";
    return [
      element("div", "", nameOf(row, room - target.length - 1), " ", element("span", "faint", target)),
      element("div", "", lead, lead.textContent && " ", element("span", "faint", figures)),
    ];
  },
}];

/** @typedef {{key: string, title: string, tone: string, columns: Column[], rows: object[]}} Group */

/** @type {(key: string, title: string, tone: string, keeps: (row: object) => boolean) => Group} */
const kernelGroup = (key, title, tone, keeps) => ({ key, title, tone, columns: KERNEL_COLUMNS, rows: orderedKernels.filter(keeps) });

/** @type {(key: string, title: string, tone: string, keeps: (row: object) => boolean) => Group} */
const changeGroup = (key, title, tone, keeps) => ({ key, title, tone, columns: CHANGE_COLUMNS, rows: changes.filter(keeps) });

/** The first is shown at first. @type {Group[]} */
const groups = [
  changeGroup("changes", "Changes", "plain", () => true),
  changeGroup("regressions", "Regressions", "bad", (row) => row.kind === "regression"),
  changeGroup("improvements", "Improvements", "good", (row) => row.kind === "improvement"),
  kernelGroup("kernels", "Kernels", "plain", () => true),
  kernelGroup("errors", "With errors", "bad", (row) => row.verdict.tone === "bad"),
  kernelGroup("warnings", "With warnings", "caution", (row) => row.panel.findings.some((id) => shared[id].level === "warning")),
  kernelGroup("helped", "A change helps", "good", (row) => shared[row.panel.advice]?.options.length > 0),
  kernelGroup("scratch", "Use scratch", "plain", (row) => row.scratch_bytes > 0 || row.dynamic_stack),
  kernelGroup("dynamic", "Dynamic stack", "plain", (row) => row.dynamic_stack),
  kernelGroup("unrecorded", "Flag not recorded", "plain", (row) => row.dynamic_stack === null),
  kernelGroup("spills", "Spill VGPRs", "plain", (row) => row.total_vgpr_spills > 0),
].filter((group) => group.rows.length || group.key === "kernels");
