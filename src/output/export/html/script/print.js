// Paper cannot be clicked, so it gets the findings of all the rows in place of one kernel's panel.

const MOST_PRINTED = 500;

/** @type {(row: object) => HTMLElement} */
function printedRow(row) {
  const title = element("h2", "mono", shorten(row.name.short, 160), " ", element("span", "faint", row.target));
  if (row.kind) return element("section", "", title, prose("p", "", `${row.kind}: ${row.message}`), row.cause && prose("p", "", row.cause));
  const figures = data.columns.map(([key, name]) => `${name} ${figure(row, key)}`).join(" · ");
  return element("section", "", title, element("p", "faint", figures), row.panel.findings.map((id) => drawFinding(shared[id])));
}

/** @type {(rows: object[]) => void} */
function drawForPrinting(rows) {
  const rest = rows.length - MOST_PRINTED;
  byId("printed").replaceChildren(...rows.slice(0, MOST_PRINTED).map(printedRow),
    element("p", "faint", rest > 0 && `${count(rest, "more row")} are left out. A filter chooses others.`));
}
