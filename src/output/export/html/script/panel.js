// One kernel in detail: the verdict and the remedy first, then what they rest on.

/** @type {(finding: object, subject?: string) => HTMLElement} */
function drawFinding({ level, rule, message, notes, remedy, place, path }, subject = "") {
  const evidence = [path && `on the path \`${path}\``, ...notes].filter(Boolean).map((note) => prose("li", "", note));
  return element("div", `finding ${TONES[level]}`,
    element("p", "", element("b", "", `${level}: ${rule}`), place && element("span", "faint", ` ${place}`)),
    prose("p", "plain verdict", subject ? `\`${subject}\`: ${message}` : message),
    remedy && element("p", "plain", element("b", "", "Remedy: "), prose("span", "", remedy)),
    evidence.length > 0 && element("ul", "faint", evidence));
}

/** @type {(titles: string[], rows: Child[][]) => HTMLElement} */
const smallTable = (titles, rows) => element("table", "",
  element("thead", "", element("tr", "", titles.map((title) => element("th", "", title)))),
  element("tbody", "", rows.map((cells) => element("tr", "", cells.map((cell) => element("td", "", cell))))));

/** A unified diff. @type {(lines: string[]) => HTMLElement} */
function drawPatch(lines) {
  const lookOf = (line) => (/^(---|\+\+\+|@@) /.test(line) ? "faint" : { "+": "good", "-": "bad" }[line[0]] ?? "");
  return element("div", "patch", lines.map((line) => element("pre", lookOf(line), line)));
}

/** @type {(advice: object) => Child[]} */
function drawAdvice({ titles, before, options, remarks, patch }) {
  const change = ({ how, place, costs }) => element("div", "", prose("b", "", how),
    element("div", "faint", [place && `at ${place}`, ...costs].filter(Boolean).join("; ")));
  const rows = [["as it is", ...before], ...options.map((option) => [change(option), ...option.figures])];
  return [
    options.length > 0 && element("div", "advice", smallTable(["Change", ...titles], rows)),
    patch && element("h3", "", "The first change, as a patch"),
    patch && drawPatch(patch),
    options.length > 0 && element("p", "faint", "These are resources that the compiler gave. Nothing was timed on a GPU."),
    ...remarks.map((remark) => prose("p", "", remark)),
  ];
}

/** @type {(row: Array, budget: number, isPeak: boolean) => HTMLElement} */
function drawLine([line, source, live, stores, loads, remarks], budget, isPeak) {
  const bar = element("div", `bar ${live >= budget * 0.95 ? "bad" : "frame"}`);
  bar.style.width = `${Math.min(100, (100 * live) / budget)}%`;
  const accesses = [stores && count(stores, "scratch store"), loads && count(loads, "scratch load")].filter(Boolean).join(", ");
  return element("div", "line",
    element("span", "number", live !== null && String(live)), element("div", live === null ? "" : "track", live > 0 && bar),
    element("span", "number faint", String(line)),
    element("div", "", element("pre", "", source), accesses && element("div", "remark bad", accesses),
      isPeak && element("div", "remark peak", `the peak: ${count(live, "live register")}`),
      remarks.map((remark) => prose("div", "remark caution", remark))));
}

const FEW_LINES = 12;

/** @type {(listing: object) => Child[]} */
function drawListing({ budget, files, more }) {
  const counted = files.flatMap(([, rows]) => rows).filter(([, , live]) => live !== null);
  const hasLive = counted.length > 0;
  const peak = counted.length > 1 && counted.reduce((most, row) => (row[2] > most[2] ? row : most));
  // Without its text, a line is worth a row only for what happens there.
  const isTelling = (row) => row === peak || row[3] + row[4] > 0 || row[5].length > 0;
  const drawFile = ([file, rows]) => {
    const shown = rows.some(([, source]) => source) || rows.length <= FEW_LINES ? rows : rows.filter(isTelling);
    return shown.length > 0 && element("div", hasLive ? "listing" : "listing bare", element("h4", "mono", file), shown.map((row) => drawLine(row, budget, row === peak)));
  };
  return [
    hasLive && element("p", "faint", `Each line has its live vector registers, against a budget of ${budget}.`),
    ...files.map(drawFile),
    more > 0 && element("p", "faint", `${count(more, "line")} with fewer live registers are left out.`),
  ];
}

/** @type {(cause: [label: string|null, message: string, path?: string, place?: string]) => HTMLElement} */
const drawCause = ([label, message, path, place]) => element("div", "cause",
  label && element("b", "caution", `${label}: `), prose("span", "", message),
  element("div", "faint mono", [path, place].filter(Boolean).join(", at ")));

/** @type {(kernel: object) => HTMLElement|false} */
function drawRegisters(kernel) {
  const counts = Object.entries({
    VGPRs: kernel.arch_vgprs, AGPRs: kernel.agprs, SGPRs: kernel.sgprs,
    "VGPR spills": kernel.total_vgpr_spills, "In callees": kernel.callee_vgpr_spills || null, "SGPR spills": kernel.sgpr_spills,
  }).filter(([, value]) => value !== null);
  return counts.length > 0 && element("dl", "", counts.map(([title, value]) => element("div", "", element("dt", "", title), element("dd", "", number(value)))));
}

/** A bar for each block size. @type {(kernel: object) => Child[]|undefined} */
const drawWaves = ({ panel, unit }) => panel.waves !== null && [
  element("p", "faint", TERMS.Waves),
  ...shared[panel.waves].map(([threads, waves]) => drawLane({ label: `${number(threads)} threads`, amount: String(waves), bars: [[0, waves, "frame"]] }, unit.most_waves)),
];

/** A bar for each group of values, on the scale of them all. @type {(kernel: object) => Child[]} */
function drawSpilled({ panel }) {
  const groups = shared[panel.spilled] ?? [];
  const total = groups.reduce((sum, [registers]) => sum + registers, 0);
  return groups.map(([registers, words]) => drawLane({ label: words.replaceAll("`", ""), amount: "", bars: [[0, registers, "caution"]] }, total));
}

/** Its share of the traced time. @type {(kernel: object) => Child[]} */
function drawLaunches({ panel, time_percent: percent }) {
  const [use, ...remarks] = shared[panel.remarks][4];
  return use ? [drawLane({ label: use, amount: "", bars: [[0, percent ?? 0, "frame"]], remarks }, 100)] : [];
}

/** Each figure that changed in the kernel of `row`, as a bar before and a bar after. @type {(row: object) => Child[]} */
function drawChanges(row) {
  const isOfKernel = (other) => other.name === row.name && other.target === row.target && other.kernel === row.kernel;
  const amounts = changes.filter((other) => isOfKernel(other) && typeof other.before === "number" && typeof other.after === "number");
  return amounts.flatMap(({ kind, metric, before, after }) => [
    { label: `${metric}, old`, amount: number(before), bars: [[0, before, "faint"]] },
    { label: `${metric}, new`, amount: number(after), bars: [[0, after, kind]] },
  ].map((lane) => drawLane(lane, Math.max(before, after))));
}

/** @type {(kernel: object) => Child[]} */
function drawKernel(kernel) {
  const { panel, unit, name } = kernel;
  // What was tried on the compiler replaces the remedy that a lint can only suggest.
  const hasTriedRemedy = shared[panel.advice]?.options.length > 0;
  const findings = panel.findings.map((id) => (hasTriedRemedy && shared[id].level !== "error" ? { ...shared[id], remedy: "" } : shared[id]));
  const registers = section("Registers", drawRegisters(kernel), shared[panel.remarks][2].map((remark) => prose("p", "", remark)));
  const spills = kernel.total_vgpr_spills > 0;
  // Notes wait until after the figures, unless there is nothing graver.
  const leading = findings.filter(({ level }, index) => level !== "note" || index === 0);
  const [figures, path, tree] = drawStack(kernel);
  const accesses = shared[panel.accesses]?.map(([depth, stores, loads, kind, place]) => [place, kind, ...[depth, stores, loads].map(number)]);
  return [
    panel.advice !== null && section("Changes that were tried", drawAdvice(shared[panel.advice])),
    ...leading.map((finding) => drawFinding(finding)),
    panel.refusal && prose("p", "finding bad", panel.refusal),
    !findings.length && !panel.refusal && element("p", "finding good", "No lint finds anything."),
    section("In the trace", drawLaunches(kernel)),
    section("What the spilled registers hold", drawSpilled(kernel)),
    spills && registers,
    section("Scratch, in bytes per lane", figures,
      figures.length > 1 && element("p", "faint term", "Reported is what the compiler records, needed is how deep the stack can really get, and granted is what a launch gets.")),
    section("Deepest call path", path),
    section("Scratch instructions, deepest loops first", accesses && smallTable(["Where", "For", "Loop depth", "Stores", "Loads"], accesses)),
    section("Source", panel.listing !== null && drawListing(shared[panel.listing]),
      panel.is_listing_cut && prose("p", "faint", "The page has room for the source of the first kernels only; choose this one with `--kernel`.")),
    section(shared[panel.remarks][3], shared[panel.causes]?.map(drawCause)),
    section(`LDS: ${figure(kernel, "total_lds_bytes")} of ${number(unit.most_lds)} bytes`, shared[panel.lds]?.map(drawPart)),
    !spills && registers,
    section("Waves by block size", drawWaves(kernel)),
    section("All call paths", tree),
    section("Notes", findings.slice(leading.length).map((finding) => drawFinding(finding)), shared[panel.notes]?.map((note) => prose("p", "", note))),
    section("Origin", [unit.source, unit.basis, unit.producer, name.full, name.symbol !== name.full && name.symbol].map((line) => line && element("p", "faint", line))),
  ];
}

/** `wanted` is the name in the address. @type {(row: object|undefined, wanted: string) => Child[]} */
function drawPanel(row, wanted) {
  if (!row) return [element("p", "faint", wanted ? [element("code", "", wanted), " is not in this report."] : "No row matches.")];
  const kernel = row.kind ? row.kernel : row;
  const title = element("h2", "mono", shorten(row.name.short, 160), " ", element("span", "faint", [row.target, row.unit?.configuration].filter(Boolean).join(" ")));
  const change = row.kind && element("div", `finding ${row.kind}`, element("b", "", row.kind), prose("p", "plain verdict", row.message), row.cause && prose("p", "plain", row.cause));
  return [title, change, row.kind && section("Old and new", drawChanges(row)), ...(kernel ? drawKernel(kernel) : [])];
}
