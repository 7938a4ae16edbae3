// One kernel in detail. Every bar is on one scale, and a frame's bar begins where its caller's ends.

const MOST_LANES = 120;

/**
 * @typedef {object} Lane
 * @property {string} label
 * @property {string} amount
 * @property {[start: number, bytes: number, look: string][]} bars
 * @property {number} [depth] How many calls below the kernel it is.
 * @property {string} [remark]
 */

/** @type {(lane: Lane, scale: number) => HTMLElement} */
function drawLane({ label, amount, bars, depth, remark }, scale) {
  const drawn = bars.filter(([, bytes]) => bytes > 0).map(([start, bytes, look]) => {
    const bar = element("div", `bar ${look}`);
    bar.style.left = `min(${(100 * start) / scale}%, 100% - 2px)`;
    bar.style.width = `${(100 * Math.min(bytes, scale)) / scale}%`;
    return bar;
  });
  const name = element("div", depth === undefined ? "" : "mono", depth ? `↳ ${label}` : label);
  name.title = label;
  name.style.paddingLeft = `${Math.min(depth ?? 0, 12) * 8}px`;
  const track = element("div", "track", ...drawn);
  return element("div", "lane", name, element("div", "", amount), track, remark && element("small", "", remark));
}

/** @type {(fn: object, bytes: number) => string} */
const frameAmount = (fn, bytes) => (fn.sign === "?" && !bytes ? "?" : fn.sign.replace("?", "") + number(bytes));

/** @type {(kernel: object) => Lane[]} */
function figureLanes(kernel) {
  const { scratch_bytes: scratch, scratch_exact: isExact, dynamic_stack: dynamic } = kernel;
  const { needed_bytes: needed, needed_bound: bound, granted_bytes: granted } = kernel;
  const beyond = bound === "at_least" ? Infinity : 0;
  const tone = needed > granted ? "bad" : beyond ? "caution" : "frame";
  return [
    { label: "Reported", amount: (isExact ? "" : "≈") + number(scratch), bars: [[0, scratch, "faint"]],
      remark: dynamic ? "with a dynamic stack" : dynamic === null ? "whether the stack is dynamic is not recorded" : "" },
    { label: "Needed", amount: BOUND_SIGNS[bound] + number(needed), bars: [[0, needed, tone], [needed, beyond, `open ${tone}`]],
      remark: needed > granted ? "more than a launch is granted" : beyond ? "no upper bound is known" : "" },
    { label: `Granted by ${data.runtime}`, amount: number(granted), bars: [[0, granted, "good"]] },
  ];
}

/** The lanes of the deepest path, which add up to the need. @type {(kernel: object) => Lane[]} */
function pathLanes({ picture, needed_bytes: needed }) {
  let start = 0;
  const lanes = (picture?.steps ?? []).map(([index, bytes, repeated, remark], depth) => {
    const fn = data.functions[index];
    const objects = fn.objects.map(([name, size]) => `${name} ${number(size)}`).join(", ");
    const levels = repeated && `${number(repeated)} in further levels`;
    const bars = [[start, bytes, "frame"], [start + bytes, repeated, "open frame"]];
    start += bytes + repeated;
    return { label: fn.name, amount: frameAmount(fn, bytes + repeated), bars, depth,
      remark: [remark, levels, objects, fn.place].filter(Boolean).join(" · ") };
  });
  if (needed > start) {
    lanes.push({ label: "Not attributed", amount: number(needed - start), bars: [[start, needed - start, "open faint"]],
      remark: picture ? "in frames that are hidden or not listed" : "the descriptor gives only the total" });
  }
  return lanes;
}

/** Every call path, deepest first, with each function's callees shown once. @type {(root: number) => Lane[]} */
function treeLanes(root) {
  const [lanes, seen] = [[], new Set()];
  const pending = [{ index: root, start: 0, depth: 0, isTail: false }];
  while (pending.length && lanes.length < MOST_LANES) {
    const { index, start, depth, isTail } = pending.pop();
    const fn = data.functions[index];
    const isRepeat = seen.has(index) && fn.calls.length > 0;
    lanes.push({ label: fn.name, amount: frameAmount(fn, fn.frame), bars: [[start, fn.frame, "frame"]], depth,
      remark: [isTail && "tail call", isRepeat && "its calls are shown above"].filter(Boolean).join(" · ") });
    seen.add(index);
    const callees = isRepeat ? [] : fn.calls.toSorted(([a], [b]) => data.functions[a].needed - data.functions[b].needed);
    for (const [callee, isTail] of callees) {
      pending.push({ index: callee, start: isTail ? start : start + fn.frame, depth: depth + 1, isTail });
    }
  }
  if (pending.length) lanes.push({ label: "… and more", amount: "", bars: [] });
  return lanes;
}

/** @type {(cause: [label: string, path: number[], place: string|null]) => HTMLElement} */
function drawCause([label, path, place]) {
  const names = path.map((index) => data.functions[index].name).join(" → ");
  return element("div", "cause", element("span", "pill caution", label), place && element("span", "faint", ` ${place}`),
    element("div", "mono", names));
}

/** @type {(title: string, parts: (HTMLElement|false)[]) => HTMLElement[]} */
const section = (title, parts) => (parts.some(Boolean) ? [element("h3", "", title), ...parts.filter(Boolean)] : []);

/** @type {(kernel: object) => HTMLElement[]} */
function drawKernel(kernel) {
  const { picture, unit } = kernel;
  const scale = Math.max(kernel.scratch_bytes, kernel.needed_bytes, kernel.granted_bytes, 1) * (kernel.needed_bound === "at_least" ? 1.15 : 1);
  const lanes = (list) => list.map((lane) => drawLane(lane, scale));
  const tree = picture?.steps.length ? treeLanes(picture.steps[0][0]) : [];
  const resources = Object.entries({
    "LDS bytes": kernel.total_lds_bytes, VGPRs: kernel.arch_vgprs, AGPRs: kernel.agprs, SGPRs: kernel.sgprs,
    "VGPR spills": kernel.vgpr_spills, "SGPR spills": kernel.sgpr_spills, "Waves per SIMD": kernel.occupancy,
  }).map(([title, value]) => element("div", "", element("dt", "", title), element("dd", "", number(value))));
  const causes = (picture?.causes ?? []).map(drawCause);
  return [
    ...section("Scratch, bytes per lane", lanes(figureLanes(kernel))),
    ...section("Deepest call path", lanes(pathLanes(kernel))),
    ...section("Why the compiler cannot bound it", [...causes, picture?.more_causes && element("p", "faint", "… and more")]),
    ...section("All call paths", tree.length > picture?.steps.length ? lanes(tree) : []),
    ...section("Resources", [element("dl", "", ...resources)]),
    ...section("Notes", kernel.notes.map((note) => element("p", "", note))),
    ...section("Origin", [unit.source, unit.basis, unit.producer, data.names[kernel.name][0]].map((line) => line && element("p", "faint", line))),
  ];
}

