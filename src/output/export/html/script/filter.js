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

/** @type {(name: Name) => string[]} */
const spellings = (name) => (name.spellings ??= [name.short, name.short.split("<")[0], name.full, name.symbol].map((form) => form.toLowerCase()));

/** `gfx90a` covers `gfx90a:xnack-`. @type {(wanted: string, target: string) => boolean} */
const coversTarget = (wanted, target) => wanted.split(":").every((part) => target.split(":").includes(part));

/** @type {(test: (spelling: string) => boolean) => Set<Name>} */
const namesWhere = (test) => new Set(names.filter((name) => spellings(name).some(test)));

/**
 * A glob must match a whole name. Otherwise each word must be within the name, or be the row's target.
 * @type {(typed: string, target: string) => (row: object) => boolean}
 */
function rowFilter(typed, target) {
  const text = typed.trim().toLowerCase();
  const covered = (wanted) => new Set(targets.filter((each) => coversTarget(wanted, each)));
  const tests = [];
  if (target) tests.push({ targets: covered(target), names: new Set() });
  if (/[*?[{]/.test(text)) {
    const pattern = globPattern(text);
    tests.push({ targets: new Set(), names: namesWhere((spelling) => pattern?.test(spelling) || spelling.includes(text)) });
  } else {
    for (const word of text.split(/\s+/).filter(Boolean)) {
      tests.push({ targets: covered(word), names: namesWhere((spelling) => spelling.includes(word)) });
    }
  }
  return (row) => tests.every((test) => test.names.has(row.name) || test.targets.has(row.target));
}

const targets = [...new Set([...data.units, ...changes].map(({ target }) => target))].sort();
/** Each processor, and after it its variants. */
const targetChoices = [...new Set(targets.flatMap((target) => [target.split(":")[0], target]))];
