// The embedded data, as the rows of the table: kernels, and the gate's changes.

const data = JSON.parse(byId("data").textContent);
/** The parts of panels, which refer to them by position. */
const shared = JSON.parse(byId("shared").textContent);

/** @typedef {{symbol: string, full: string, short: string, rank: number}} Name */

/** @type {Name[]} */
const names = data.names.map(([symbol, full, short]) => ({ symbol, full: full ?? symbol, short: short ?? full ?? symbol, rank: 0 }));
// Comparing ranks is much quicker than comparing long names that begin alike.
names.toSorted((a, b) => (a.short < b.short ? -1 : 1)).forEach((name, rank) => (name.rank = rank));

/** @type {Record<string, string>} */
const TONES = { error: "bad", warning: "caution", note: "faint" };

/** What is most wrong with a kernel, in a word. @type {(kernel: object) => {word: string, tone: string, rank: number}} */
function verdictOf(kernel) {
  const gravest = shared[kernel.panel.findings[0]];
  if (gravest?.level === "error") return { word: gravest.rule, tone: "bad", rank: 3 };
  if (kernel.panel.refusal) return { word: "will not compile", tone: "bad", rank: 3 };
  if (gravest) return { word: gravest.rule, tone: TONES[gravest.level], rank: gravest.level === "warning" ? 2 : 1 };
  return { word: "", tone: "", rank: 0 };
}

const kernels = data.kernels.map(([name, unit, figures, panel]) => {
  const kernel = { name: names[name], unit: data.units[unit], target: data.units[unit].target, panel: shared[panel] };
  data.keys.forEach((key, position) => (kernel[key] = figures[position]));
  kernel.verdict = verdictOf(kernel);
  return kernel;
});
const orderedKernels = data.order.map((position) => kernels[position]);

const changes = data.changes.map(([kind, name, target, metric, before, after, message, cause, row]) => (
  { kind, name: names[name], target, metric: metric.replace(/_bytes$/, "").replaceAll("_", " "),
    before, after, message, cause, kernel: kernels[row], unit: kernels[row]?.unit }));

/** By the title of a column. @type {Record<string, string>} */
const TERMS = {
  Scratch: "The bytes of stack that the compiler reports for each thread. They are in slow device memory.",
  Dynamic: "Whether the compiler could not bound the stack, as with recursion or a call through a pointer.",
  Needed: "How deep the stack can really get.",
  Granted: "The stack that a launch gets. With less than is needed, it overflows.",
  Spills: "The vector registers that did not fit, and are kept in scratch.",
  LDS: "The bytes of fast memory that the threads of a block share.",
  Waves: "How many waves of threads one SIMD holds at once. More waves hide more of the wait for memory.",
};

/** @type {Record<string, string>} */
const BOUND_SIGNS = { exact: "", estimate: "≈", at_least: "≥" };

/** @type {Record<string, (kernel: object) => string>} */
const SIGNS = {
  scratch_bytes: (kernel) => (kernel.scratch_exact ? "" : "≈"),
  needed_bytes: (kernel) => BOUND_SIGNS[kernel.needed_bound],
  total_lds_bytes: (kernel) => (kernel.takes_dynamic_lds && kernel.launch_lds_bytes === null ? "≥" : ""),
};

/** One of a row's figures, as text. @type {(row: object, key: string) => string} */
function figure(row, key) {
  const value = row[key];
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value === null) return key === "dynamic_stack" ? "?" : "–";
  if (key === "device_scratch_bytes" && value > 0) return `${(value / 2 ** 20).toFixed(1)} MiB`;
  return typeof value === "string" ? value : (SIGNS[key]?.(row) ?? "") + number(value);
}
