// Text reaches the page only as text nodes and properties, so a name can never become markup.

/** @typedef {Node|string|null|false|undefined} Child */

/** @type {(tag: string, className: string, ...children: (Child|Child[])[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

/** A message, with its `quoted` parts set as code. @type {(tag: string, className: string, text: string) => HTMLElement} */
const prose = (tag, className, text) =>
  element(tag, className, text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part)));

/** @type {(id: string) => HTMLElement} */
const byId = (id) => document.getElementById(id);

const numberFormat = new Intl.NumberFormat("en-US");

/** @type {(value: number|null) => string} */
const number = (value) => (value === null ? "–" : numberFormat.format(value));

/** @type {(amount: number, noun: string) => string} */
const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** Nothing if it would be empty. @type {(title: string, ...parts: (Child|Child[])[]) => Child} */
const section = (title, ...parts) => parts.flat().some(Boolean) && element("section", "", element("h3", "", title), ...parts);
