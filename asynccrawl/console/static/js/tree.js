// A source's hierarchy, loaded a level and a page at a time. It is an ARIA tree: one tab stop, and arrows.

import { toggle } from "./curation.js";
import { h, patch } from "./dom.js";
import { icon } from "./icons.js";
import { createLevels } from "./levels.js";
import { attempt, badge, failure, loading, outcomeBadge } from "./parts.js";
import { isReturning } from "./scrolls.js";
import { number } from "./words.js";

const OPEN_UP_TO = 20; // a filter opens the branches that hold no more matches than this
const MOST_STEPS = 20; // requests spent on opening the way to a page
const TYPING_MILLISECONDS = 700;

/** A website's folder, whose node is only its index page. */
const isGlob = ({ pattern }) => pattern.endsWith("*");
const isExcluded = (entry) =>
  entry.rules.length > 0 || (!isGlob(entry) && entry.node?.reason === "excluded" && !entry.node.stale);

function nodeBadge(entry) {
  const drawn = outcomeBadge(entry.node);
  if (isGlob(entry)) drawn.prepend("Index page: ");
  return drawn;
}

export function createTree({ source, onChoose, whenEmpty }) {
  const element = h("div.tree-place");
  let [levels, rows] = [createLevels(source, {}), []];
  let active, chosen, error, showing, isFiltered;
  let [typed, typedAt] = ["", 0];

  async function drawAfter(reading) {
    error = await reading.then(() => null).catch((problem) => problem);
    draw();
  }

  /** Start again, with a filter of text and outcome. */
  function show(filter) {
    levels = createLevels(source, filter);
    isFiltered = Boolean(filter.text || filter.outcome);
    const isFew = (entry, entries) => isFiltered && Math.max(entry.count, entries.length) <= OPEN_UP_TO;
    showing = drawAfter(levels.open("", (entry, entries) => entries.length === 1 || isFew(entry, entries)));
  }

  const reload = () => showing.then(() => drawAfter(levels.reread()));

  function flatten(branch, depth, parent) {
    const { entries, next } = levels.get(branch);
    const found = entries.flatMap((entry, index) => {
      const row = {
        id: `${branch} ${entry.pattern}`,
        entry,
        depth,
        parent,
        position: index + 1,
        size: next ? -1 : entries.length,
      };
      return isOpen(row) && !isWithin(parent, entry.branch) ? [row, ...flatten(entry.branch, depth + 1, row)] : row;
    });
    return next ? [...found, { id: `${branch} `, branch, depth, parent }] : found;
  }

  const isOpen = ({ entry }) => Boolean(entry?.branch) && levels.has(entry.branch);
  const isWithin = (row, branch) => Boolean(row) && (row.entry.branch === branch || isWithin(row.parent, branch));
  const current = () => rows.find((row) => row.id === active) ?? rows[0];

  const expand = ({ entry }) => levels.open(entry.branch).then(draw);

  function collapse({ entry }) {
    levels.close(entry.branch);
    draw();
  }

  async function more({ branch }) {
    const [first] = await levels.extend(branch);
    if (first) active = `${branch} ${first.pattern}`;
    draw();
  }

  const flip = (row) => (isOpen(row) ? collapse(row) : expand(row));

  function curate({ entry }) {
    if (!entry) return;
    // With no rule of its own, it is out because of what leads to it, and its page says so.
    if (isExcluded(entry) && !entry.rules.length) return onChoose(entry.node.key);
    return toggle(source, entry.pattern, entry.rules, isFiltered);
  }

  function choose(row) {
    if (!row.entry) return more(row);
    const { node, branch } = row.entry;
    const isOnlyAFolder = !node || (branch && node.kind === "folder" && node.state === "crawled");
    return isOnlyAFolder ? flip(row) : onChoose(node.key);
  }

  function move(row, block = "nearest") {
    if (!row) return;
    active = row.id;
    draw();
    if (!isReturning()) element.querySelector("[data-active]")?.scrollIntoView({ block, container: "nearest" });
  }

  function seek(letter, from) {
    typed = (Date.now() - typedAt < TYPING_MILLISECONDS ? typed : "") + letter.toLowerCase();
    typedAt = Date.now();
    const first = from + (typed.length === 1);
    const matches = ({ entry }) => entry?.name.toLowerCase().replace(/^\//, "").startsWith(typed);
    move(rows.slice(first).find(matches) ?? rows.find(matches));
  }

  function onkeydown(event) {
    const row = current();
    const at = rows.indexOf(row);
    const respond =
      {
        ArrowDown: () => move(rows[at + 1]),
        ArrowUp: () => move(rows[at - 1]),
        ArrowRight: () => (isOpen(row) ? move(rows[at + 1]) : row.entry?.branch && expand(row)),
        ArrowLeft: () => (isOpen(row) ? collapse(row) : move(row.parent)),
        PageDown: () => move(rows[at + 15] ?? rows.at(-1)),
        PageUp: () => move(rows[at - 15] ?? rows[0]),
        Home: () => move(rows[0]),
        End: () => move(rows.at(-1)),
        Enter: () => choose(row),
        " ": () => choose(row),
        Delete: () => curate(row),
        // It is Delete on a Mac, unless it is mending a typo.
        Backspace: () => Date.now() - typedAt > TYPING_MILLISECONDS && curate(row),
      }[event.key] ??
      (event.key.length === 1 && (() => seek(event.key, at)));
    if (!respond || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    attempt(respond);
  }

  function drawRow(row, index, isActive) {
    const { entry } = row;
    const clicking = (respond) => (event) => {
      event.stopPropagation();
      move(row);
      attempt(() => respond(row));
    };
    const attributes = {
      role: "treeitem",
      id: `row-${index}`,
      "aria-level": row.depth + 1,
      "data-active": isActive,
      onclick: clicking(choose),
    };
    const indent = Array.from({ length: row.depth }, () => h("span.guide"));
    if (!entry) return h("div.row.further", attributes, indent, h("span.twist"), "Show more");
    const { node, branch } = entry;
    const isOut = isExcluded(entry);
    return h(
      "div.row",
      {
        ...attributes,
        "aria-expanded": branch ? isOpen(row) : null,
        "aria-selected": Boolean(node) && node.key === chosen,
        "aria-posinset": row.position,
        "aria-setsize": row.size,
        "data-excluded": isOut,
      },
      indent,
      branch ? h("span.twist", { onclick: clicking(flip) }, icon("chevron")) : h("span.twist"),
      icon(branch || node?.kind === "folder" ? "folder" : "page"),
      h("span.name", { title: node?.title ?? entry.name }, entry.name),
      isOut ? badge(null, "Excluded") : node && (node.state !== "crawled" || node.stale) && nodeBadge(entry),
      branch && h("span.count", number(entry.count)),
      h(
        "span.curate",
        { onclick: clicking(curate), title: isOut ? "Restore" : "Exclude", "aria-hidden": true },
        icon(isOut ? "undo" : "ban"),
      ),
    );
  }

  function draw() {
    rows = levels.has("") && !error ? flatten("", 0) : [];
    if (!rows.length) return patch(element, error ? failure(error, reload) : levels.has("") ? whenEmpty() : loading());
    const at = rows.indexOf(current());
    const attributes = {
      role: "tree",
      tabindex: 0,
      "aria-label": "Pages",
      "aria-activedescendant": `row-${at}`,
      onkeydown,
    };
    patch(
      element,
      h(
        "div.tree",
        { "data-key": "tree", ...attributes },
        rows.map((row, index) => drawRow(row, index, index === at)),
      ),
    );
  }

  /** Mark the page with this key and, where keys are paths, open the way to it. */
  async function select(key) {
    chosen = key;
    await showing;
    draw();
    const find = () => rows.find(({ entry }) => key && entry?.node?.key === key);
    if (!key || find() === current()) return;
    const holds = (entry) => entry.branch && key.startsWith(isGlob(entry) ? entry.branch : `${entry.branch}/`);
    const leadsThere = ({ entry, branch }) =>
      entry
        ? holds(entry) && !levels.has(entry.branch)
        : key.startsWith(branch || "/") && key >= levels.get(branch)?.next;
    for (let steps = 0; steps < MOST_STEPS && key === chosen && !find(); steps++) {
      const row = rows.find(leadsThere);
      if (!row) return;
      await (row.entry ? expand(row) : more(row));
    }
    move(find(), "center");
  }

  return { element, show, select, reload, focus: () => element.querySelector(".tree")?.focus() };
}
