// Which rows the filter box and the list of targets keep.

/** As `--kernel` reads a glob: `*`, `?`, `[a-c]`, `{a,b}`, and `\` before one of those. @type {(glob: string) => RegExp|null} */
function globPattern(glob) {
  const literal = (text) => text.replace(/[^\w\s]/g, (mark) => (mark < "\x7f" ? `\\${mark}` : mark));
  const translate = (text) => text.replace(/\\(.)|\[([!^]?)([^\]]+)\]|\{([^{}]*)\}|\*+|./gs, (token, escaped, not, set, choices) => {
    if (escaped) return literal(escaped);
    if (set) return `[${not && "^"}${set.replaceAll("\\", "\\\\")}]`;
    if (choices !== undefined) return `(?:${choices.split(",").map(translate).join("|")})`;
    return token[0] === "*" ? ".*" : token === "?" ? "." : literal(token);
  });
  try {
    return new RegExp(`^${translate(glob)}$`, "i");
  } catch {
    return null; // A range such as [z-a], perhaps half typed.
  }
}

/** In lower case. @type {(name: Name) => string[]} */
function spellings(name) {
  const template = name.short.split("<")[0];
  const unscoped = name.short.slice(template.lastIndexOf(":") + 1);
  return (name.spellings ??= [name.short, template, unscoped, unscoped.split("<")[0], name.full, name.symbol].map((form) => form.toLowerCase()));
}

/** `gfx90a` covers `gfx90a:xnack-`. @type {(wanted: string, target: string) => boolean} */
const coversTarget = (wanted, target) => wanted.split(":").every((part) => target.split(":").includes(part));

/** @type {(test: (spelling: string) => boolean) => Set<Name>} */
const namesWhere = (test) => new Set(names.filter((name) => spellings(name).some(test)));

/** @type {(wanted: string) => Set<string>} */
const targetsCovered = (wanted) => new Set(targets.filter((each) => coversTarget(wanted, each)));

/** The names that hold `text`, or that it matches as a glob. Demanglers differ in spaces. @type {(text: string) => Set<Name>} */
function namesFor(text) {
  const pattern = /[*?[{]/.test(text) ? globPattern(text) : null;
  const tight = text.replace(/(\.kd|\[clone \.kd\])$/, "").trim().replaceAll("> >", ">>").replaceAll("> >", ">>");
  return namesWhere((spelling) => spelling.includes(tight) || pattern?.test(spelling));
}

/** Part of a lint's name, which must be long enough not to be any letters. @type {(row: object, word: string) => boolean} */
const hasLint = (row, word) => word.length > 3 && !!(row.kernel ?? row).panel?.findings.some((id) => shared[id].rule.includes(word));

/**
 * Keeps a row if all the text fits its name, or if each word fits its name, its target or one of its lints.
 * @type {(typed: string, target: string) => (row: object) => boolean}
 */
function rowFilter(typed, target) {
  const text = typed.trim().toLowerCase();
  const onTarget = targetsCovered(target);
  const words = text.split(/\s+/).filter(Boolean).map((word) => ({ word, names: namesFor(word), targets: targetsCovered(word) }));
  const whole = words.length > 1 ? namesFor(text) : new Set();
  const fits = (row, { word, names, targets }) => names.has(row.name) || targets.has(row.target) || hasLint(row, word);
  return (row) => (!target || onTarget.has(row.target)) && (whole.has(row.name) || words.every((word) => fits(row, word)));
}

const targets = [...new Set([...data.units, ...changes].map(({ target }) => target))].sort();
/** Each processor, and after it its variants. */
const targetChoices = [...new Set(targets.flatMap((target) => [target.split(":")[0], target]))];
