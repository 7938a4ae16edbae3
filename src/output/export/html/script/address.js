// What is shown lives in the address, so that it can be sent on, reloaded and gone back to.

/**
 * @typedef {object} View All are text, and empty by default.
 * @property {string} show The group of rows.
 * @property {string} filter
 * @property {string} target
 * @property {string} sort A column's key, after `-` if descending.
 * @property {string} kernel The selected symbol. The next three tell apart the rows that have it.
 * @property {string} on Its target.
 * @property {string} in Its file.
 * @property {string} metric For one of the gate's changes.
 * @property {string} list Not empty if the panel is closed, on a screen where it would cover the table.
 */

/** @type {() => View} */
function viewInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const keys = ["show", "filter", "target", "sort", "kernel", "on", "in", "metric", "list"];
  return Object.fromEntries(keys.map((key) => [key, given.get(key) ?? ""]));
}

let lastGesture = "";

/** @type {(view: View) => string} */
const hashOf = (view) => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;

/** A run of one `gesture`, such as typing, is one step for Back. Closing the panel is none. @type {(view: View, gesture?: string) => void} */
function putInAddress(view, gesture = "") {
  // A typed address can say the same in other characters.
  if (hashOf(view) === hashOf(viewInAddress())) return;
  const isSameStep = gesture === "closing" || (gesture && gesture === lastGesture);
  history[isSameStep ? "replaceState" : "pushState"](null, "", hashOf(view));
  lastGesture = gesture;
}

/** The part of a view that selects this row, or none. @type {(row?: object) => Partial<View>} */
const selecting = (row) => ({
  kernel: row?.name.symbol ?? "",
  on: targets.length > 1 ? row?.target ?? "" : "",
  in: data.units.length > 1 ? row?.unit?.source ?? "" : "",
  metric: row?.metric ?? "",
});

/** A typed link may give the short name, and a later build other files. @type {(view: View, rows: object[]) => object|undefined} */
function selectedRow(view, rows) {
  if (!view.kernel) return undefined;
  let found = rows.filter(({ name }) => name.symbol === view.kernel);
  if (!found.length) found = rows.filter(({ name }) => spellings(name).includes(view.kernel.toLowerCase()));
  for (const key of ["on", "in", "metric"]) {
    const closer = found.filter((row) => selecting(row)[key] === view[key]);
    if (closer.length) found = closer;
  }
  return found[0];
}
