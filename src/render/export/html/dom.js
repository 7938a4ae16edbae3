// Text reaches the page only as text nodes and properties, so a name can never become markup.

/** @type {(tag: string, className: string, ...children: (Node|string|null|false|undefined)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

/** A message, with its `quoted` parts set as code. @type {(tag: string, className: string, text: string) => HTMLElement} */
const prose = (tag, className, text) =>
  element(tag, className, ...text.split("`").map((part, index) => (index % 2 ? element("code", "mono", part) : part)));

/** @type {(id: string) => HTMLElement} */
const byId = (id) => document.getElementById(id);

const numberFormat = new Intl.NumberFormat("en-US");

/** @type {(value: number|null) => string} */
const number = (value) => (value === null ? "–" : numberFormat.format(value));

const data = JSON.parse(byId("data").textContent);

/** @type {(name: number) => string} */
const readable = (name) => data.names[name][1] ?? data.names[name][0];

/** @type {Record<string, string>} */
const BOUND_SIGNS = { exact: "", estimate: "≈", at_least: "≥" };

