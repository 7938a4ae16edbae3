/**
 * @typedef {object} Column
 * @property {string} key Its name in the address.
 * @property {string} title
 * @property {number} width In characters. The first column also gets the room that is left.
 * @property {boolean} [isNumber]
 * @property {(row: object) => number|string} order What it sorts by.
 * @property {(row: object, room: number) => Child|Child[]} cell `room` is in characters.
 */

// Browsers cap an element's height; beyond this, a pixel of scrolling covers more than a pixel of rows.
const TALLEST = 15_000_000;
const CELL_PADDING = 12;

/** A table that holds only the rows in view, so that its speed does not depend on their number. */
class Table {
  /** @param {(row: object) => void} onClick @param {(sort: string) => void} onSort */
  constructor(onClick, onSort) {
    Object.assign(this, { onClick, onSort, view: byId("table"), columns: [], rows: [], selected: -1 });
    this.view.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.view);
  }

  /** @param {Column[]} columns @param {object[]} rows @param {string} sort As in the address. @param {Column[]} sortable */
  show(columns, rows, sort, sortable) {
    if (columns !== this.columns) this.setColumns(columns);
    const sign = sort.startsWith("-") ? -1 : 1;
    const column = sortable.find(({ key }) => key === sort.replace(/^-/, ""));
    const keys = column ? rows.map(column.order) : [];
    const order = (a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0);
    Object.assign(this, { sort, rows: column ? Array.from(rows.keys()).sort(order).map((index) => rows[index]) : rows });
    columns.forEach((each, index) => (byId("head").children[index].ariaSort = each !== column ? null : sign > 0 ? "ascending" : "descending"));
    byId("extent").style.height = `${Math.min(TALLEST, rows.length * this.rowHeight)}px`;
    this.view.ariaRowCount = rows.length + 1;
    this.view.scrollTop = 0;
  }

  /** @param {Column[]} columns */
  setColumns(columns) {
    this.columns = columns;
    byId("head").replaceChildren(...columns.map(({ key, title, isNumber }) => {
      const [first, second] = isNumber ? [`-${key}`, key] : [key, `-${key}`];
      const button = Object.assign(element("button", "", title), { onclick: () => this.onSort(this.sort === first ? second : first) });
      return Object.assign(element("div", isNumber ? "number" : "", button), { role: "columnheader", title: TERMS[title] ?? "" });
    }));
  }

  /** @returns {number} */
  get rowHeight() {
    return parseInt(getComputedStyle(this.view).getPropertyValue("--row-height"));
  }

  /** @returns {number} The pixels below the head. */
  get room() {
    return this.view.clientHeight - byId("head").offsetHeight;
  }

  /** @returns {number} Pixels of rows for each pixel of scrolling. */
  get pace() {
    const height = this.rows.length * this.rowHeight;
    return height > TALLEST ? (height - this.room) / (TALLEST - this.room) : 1;
  }

  /** The row that a key such as `ArrowDown` leads to. @param {string} key @returns {object|undefined} */
  rowAfter(key) {
    const [page, all] = [Math.max(1, Math.floor(this.room / this.rowHeight) - 1), this.rows.length];
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: all, Home: -all }[key];
    return step && this.rows[Math.max(0, Math.min(all - 1, this.selected + step))];
  }

  /** Marks a row, and scrolls to it. @param {object|undefined} row */
  select(row) {
    this.selected = this.rows.indexOf(row);
    const top = Math.max(0, this.selected) * this.rowHeight;
    this.view.scrollTop = Math.min(top, Math.max(top + this.rowHeight - this.room, this.view.scrollTop * this.pace)) / this.pace;
    this.draw();
  }

  /** Sizes the columns so that the edge of the view falls between two, and cuts no number. @returns {number[]} In characters. */
  fitColumns() {
    const character = byId("character").getBoundingClientRect().width;
    const widths = this.columns.map(({ width }) => Math.ceil(width * character) + CELL_PADDING + 1);
    let left = this.view.clientWidth;
    for (const width of widths) {
      if (width > left) break;
      left -= width;
    }
    if (widths[0] <= this.view.clientWidth) widths[0] += left;
    this.view.style.setProperty("--columns", widths.map((width) => `${width}px`).join(" "));
    this.view.style.setProperty("--width", `${widths.reduce((sum, width) => sum + width, 0)}px`);
    return widths.map((width) => Math.floor((width - CELL_PADDING) / character));
  }

  draw() {
    const [offset, height] = [this.view.scrollTop * this.pace, this.rowHeight];
    const first = Math.floor(offset / height);
    const inView = this.rows.slice(first, first + Math.ceil(this.view.clientHeight / height) + 1);
    const rooms = this.fitColumns();
    byId("rows").style.top = `${this.view.scrollTop - (offset % height)}px`;
    byId("rows").replaceChildren(...inView.map((row, index) => this.drawRow(row, first + index, rooms)));
    if (byId("selected")) this.view.setAttribute("aria-activedescendant", "selected");
    else this.view.removeAttribute("aria-activedescendant");
  }

  /** @param {object} row @param {number} index @param {number[]} rooms @returns {HTMLElement} */
  drawRow(row, index, rooms) {
    const cells = this.columns.map((column, position) =>
      Object.assign(element("div", column.isNumber ? "number" : "", column.cell(row, rooms[position])), { role: "gridcell" }));
    const isBad = row.kind ? row.kind === "regression" : row.verdict.tone === "bad";
    const drawn = element("div", isBad ? "row marked" : "row", cells);
    if (index === this.selected) drawn.id = "selected";
    const ariaSelected = String(index === this.selected);
    return Object.assign(drawn, { role: "row", ariaRowIndex: index + 2, ariaSelected, title: row.name.full, onclick: () => this.onClick(row) });
  }
}
