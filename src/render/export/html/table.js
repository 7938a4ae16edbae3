/**
 * @typedef {object} Column
 * @property {string} title
 * @property {number} width In pixels; the least, if it `grows`.
 * @property {boolean} [grows]
 * @property {boolean} [isNumber]
 * @property {(row: object) => number|string} key What it sorts by.
 * @property {(row: object) => Node|string} cell
 */

const ROW_HEIGHT = 30;
// Browsers cap an element's height; beyond this, a pixel of scrolling covers more than a pixel of rows.
const TALLEST = 15_000_000;

/** A sortable table that holds only the rows in view, so that its speed does not depend on their number. */
class Table {
  /** @param {(row: object|undefined) => void} onSelect */
  constructor(onSelect) {
    Object.assign(this, { onSelect, view: byId("table"), columns: [], rows: [], selected: 0, sorted: null });
    this.view.addEventListener("scroll", () => this.draw());
    this.view.addEventListener("keydown", (event) => {
      const page = Math.floor(this.view.clientHeight / ROW_HEIGHT) - 1;
      const all = this.rows.length;
      const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: all, Home: -all }[event.key];
      if (!step) return;
      event.preventDefault();
      this.select(Math.max(0, Math.min(all - 1, this.selected + step)));
    });
    new ResizeObserver(() => this.draw()).observe(this.view);
  }

  /** @param {Column[]} columns @param {object[]} rows In the order to show until a column is chosen. */
  show(columns, rows) {
    if (columns !== this.columns) this.setColumns(columns);
    this.unsorted = rows;
    this.rows = rows;
    if (this.sorted) {
      const { column, sign } = this.sorted;
      const keys = rows.map(column.key);
      const order = Array.from(rows.keys()).sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0));
      this.rows = order.map((index) => rows[index]);
    }
    byId("extent").style.height = `${Math.min(TALLEST, rows.length * ROW_HEIGHT)}px`;
    this.view.setAttribute("aria-rowcount", rows.length + 1);
    this.view.scrollTop = 0;
    this.select(0);
  }

  /** @param {Column[]} columns */
  setColumns(columns) {
    Object.assign(this, { columns, sorted: null });
    const tracks = columns.map(({ width, grows }) => (grows ? `minmax(${width}px, 1fr)` : `${width}px`));
    this.view.style.setProperty("--columns", tracks.join(" "));
    this.view.style.setProperty("--least-width", `${columns.reduce((sum, { width }) => sum + width, 12)}px`);
    const headers = columns.map((column) => {
      const header = element("button", column.isNumber ? "number" : "", column.title);
      header.role = "columnheader";
      header.onclick = () => {
        const sign = this.sorted?.column === column ? -this.sorted.sign : column.isNumber ? -1 : 1;
        this.sorted = { column, sign };
        headers.forEach((other) => other.removeAttribute("aria-sort"));
        header.ariaSort = sign > 0 ? "ascending" : "descending";
        this.show(columns, this.unsorted);
      };
      return header;
    });
    byId("head").replaceChildren(...headers);
  }

  /** @returns {number} Pixels of rows for each pixel of scrolling. */
  get pace() {
    const hidden = (height) => height + ROW_HEIGHT - this.view.clientHeight;
    const height = this.rows.length * ROW_HEIGHT;
    return height > TALLEST ? hidden(height) / hidden(TALLEST) : 1;
  }

  /** @param {number} index */
  select(index) {
    this.selected = index;
    const top = index * ROW_HEIGHT;
    const lowest = top + 2 * ROW_HEIGHT - this.view.clientHeight;
    this.view.scrollTop = Math.min(top, Math.max(lowest, this.view.scrollTop * this.pace)) / this.pace;
    this.draw();
    this.onSelect(this.rows[index]);
  }

  draw() {
    const offset = this.view.scrollTop * this.pace;
    const first = Math.floor(offset / ROW_HEIGHT);
    const inView = this.rows.slice(first, first + Math.ceil(this.view.clientHeight / ROW_HEIGHT) + 1);
    byId("rows").style.top = `${this.view.scrollTop - (offset % ROW_HEIGHT)}px`;
    byId("rows").replaceChildren(...inView.map((row, index) => this.drawRow(row, first + index)));
  }

  /** @param {object} row @param {number} index @returns {HTMLElement} */
  drawRow(row, index) {
    const cells = this.columns.map((column) => {
      const cell = element("div", column.isNumber ? "number" : "", column.cell(row));
      return Object.assign(cell, { role: "gridcell", title: cell.textContent });
    });
    const drawn = element("div", index === this.selected ? "row selected" : "row", ...cells);
    return Object.assign(drawn, { role: "row", ariaRowIndex: index + 2, onclick: () => this.select(index) });
  }
}

