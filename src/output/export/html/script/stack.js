// A kernel's stack. Every bar is on one scale, and a frame's bar begins where its caller's ends.

const MOST_LANES = 150;

/**
 * @typedef {object} Lane
 * @property {string} label
 * @property {string} amount
 * @property {[start: number, bytes: number, look: string][]} bars
 * @property {number} [depth] How many calls below the kernel it is.
 * @property {Child[]} [remarks]
 * @property {Part[]} [parts]
 *
 * @typedef {[bytes: number|null, name: string, place: string|null, reason: string|null]} Part
 */

/** @type {(part: Part) => HTMLElement} */
const drawPart = ([bytes, name, place, reason]) => element("div", "part",
  element("span", "number", bytes === null ? "?" : number(bytes)),
  element("div", "", prose("span", "", name), place && element("span", "faint", ` ${place}`), reason && prose("div", "caution", reason)));

/** @type {(lane: Lane, scale: number) => HTMLElement} */
function drawLane({ label, amount, bars, depth, remarks = [], parts = [] }, scale) {
  const drawn = bars.filter(([, bytes]) => bytes > 0).map(([start, bytes, look]) => {
    const bar = element("div", `bar ${look}`);
    bar.style.left = `min(${(100 * start) / scale}%, 100% - 2px)`;
    bar.style.width = `${(100 * Math.min(bytes, scale)) / scale}%`;
    return bar;
  });
  const name = element("div", depth === undefined ? "" : "mono", depth ? `↳ ${label}` : label);
  name.style.paddingLeft = `${Math.min(depth ?? 0, 12) * 8}px`;
  const remark = remarks.filter(Boolean).join(" · ");
  return element("div", "lane", name, element("div", "number", amount), element("div", "track", drawn),
    remark && prose("small", "faint", remark), parts.map(drawPart));
}

/** @type {(sign: string, bytes: number) => string} */
const frameAmount = (sign, bytes) => (sign === "?" && !bytes ? "?" : sign.replace("?", "") + number(bytes));

/** @type {(kernel: object) => Lane[]} */
function figureLanes(kernel) {
  const { scratch_bytes: scratch, dynamic_stack: dynamic, needed_bytes: needed, granted_bytes: granted } = kernel;
  const [onScratch, onGranted] = shared[kernel.panel.remarks];
  const beyond = kernel.needed_bound === "at_least" ? Infinity : 0;
  const isRefused = !!kernel.panel.refusal || kernel.panel.findings.some((id) => shared[id].rule === "scratch-limit");
  const tone = needed > granted ? "bad" : beyond ? "caution" : "frame";
  const reported = { label: "Reported", amount: figure(kernel, "scratch_bytes"), bars: [[0, scratch, isRefused ? "bad" : "faint"]],
    remarks: [dynamic && "with a dynamic stack", dynamic === null && "whether the stack is dynamic is not recorded", ...onScratch] };
  if (needed === scratch && granted === scratch && !beyond && !dynamic) {
    return [{ ...reported, label: isRefused ? "Reported" : "Reported, needed and granted", remarks: [...reported.remarks, ...onGranted] }];
  }
  return [
    reported,
    { label: "Needed", amount: figure(kernel, "needed_bytes"), bars: [[0, needed, tone], [needed, beyond, `open ${tone}`]],
      remarks: [needed > granted && `${number(needed - granted)} more than a launch is granted`, beyond && "no upper bound is known"] },
    { label: `Granted by ${data.heading.runtime}`, amount: number(granted), bars: [[0, granted, isRefused || tone !== "frame" ? "faint" : "good"]],
      remarks: onGranted },
  ];
}

/** The lanes of the deepest path, which add up to the need. @type {(kernel: object) => Lane[]} */
function pathLanes({ panel }) {
  let start = 0;
  return (shared[panel.steps] ?? []).map(({ name, bytes, repeated, sign, is_frame: isFrame, remarks, parts }, depth) => {
    const bars = [[start, bytes, isFrame ? "frame" : "open faint"], [start + bytes, repeated, "open frame"]];
    start += bytes + repeated;
    return { label: name, amount: frameAmount(sign, bytes + repeated), bars, depth: isFrame ? depth : undefined, parts, remarks };
  });
}

/** Every call path, deepest first, with each function's callees shown once. @type {(root: number) => Lane[]} */
function treeLanes(root) {
  const [lanes, seen] = [[], new Set()];
  const pending = [{ index: root, start: 0, depth: 0, isTail: false }];
  let hidden = 0;
  while (pending.length) {
    const { index, start, depth, isTail } = pending.pop();
    const { name, frame, sign, calls, more } = data.functions[index];
    const isRepeat = seen.has(index);
    if (lanes.length < MOST_LANES) {
      const remarks = [isTail && "tail call", isRepeat && calls.length && "its calls are shown above",
        !isRepeat && more && `its pointers have ${count(more, "more target")}`];
      lanes.push({ label: name, amount: frameAmount(sign, frame), bars: [[start, frame, "frame"]], depth, remarks });
    } else if (!isRepeat) {
      hidden += 1;
    }
    seen.add(index);
    const callees = isRepeat ? [] : calls.toSorted(([a], [b]) => data.functions[a].needed - data.functions[b].needed);
    for (const [callee, isTail] of callees) {
      pending.push({ index: callee, start: isTail ? start : start + frame, depth: depth + 1, isTail });
    }
  }
  if (hidden) lanes.push({ label: `${count(hidden, "more function")}, on paths that need no more`, amount: "", bars: [] });
  return lanes;
}

/** The three figures, the deepest path, and all paths if there are others. @type {(kernel: object) => HTMLElement[][]} */
function drawStack(kernel) {
  const largest = Math.max(kernel.scratch_bytes, kernel.needed_bytes, kernel.granted_bytes, 1);
  const scale = largest * (kernel.needed_bound === "at_least" ? 1.15 : 1);
  const [path, tree] = [pathLanes(kernel), kernel.panel.root === null ? [] : treeLanes(kernel.panel.root)];
  return [figureLanes(kernel), path, tree.length > path.length ? tree : []].map((lanes) => lanes.map((lane) => drawLane(lane, scale)));
}
