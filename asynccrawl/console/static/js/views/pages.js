// The tree, its filter, and the chosen page beside it.

import { follower, state, version } from "../api.js";
import { h } from "../dom.js";
import { attempt, button, empty, options } from "../parts.js";
import { go, here } from "../routes.js";
import { createTree } from "../tree.js";
import { REASONS, STATES } from "../words.js";
import { createPageInfo } from "./page.js";

const TYPING_MILLISECONDS = 200;

export function pagesTab(source) {
  const visit = (change, how) =>
    go("pages", { source, ...here(), view: null, ...("at" in change && { paragraph: null }), ...change }, how);
  const tree = createTree({ source, onChoose: (at) => visit({ at }), whenEmpty });
  const info = createPageInfo(source, visit);

  const text = h("input", {
    type: "search",
    placeholder: "Filter, or paste a URL",
    "aria-label": "Filter by text",
    spellcheck: "false",
  });
  let typing;
  text.oninput = () => {
    const typed = text.value.trim();
    // On a narrow screen, the chosen page would hide what the filter finds.
    const at = tree.element.offsetParent ? here().at : null;
    const change = /^https?:\/\/./.test(typed) ? { text: null, at: typed } : { text: typed, at };
    clearTimeout(typing);
    typing = setTimeout(() => text.isConnected && visit(change, { replace: true }), TYPING_MILLISECONDS);
  };
  const groups = Object.entries(REASONS).map(([label, reasons]) => h("optgroup", { label }, options(reasons)));
  const outcome = h("select", { "aria-label": "Filter by outcome" }, options({ "": "Any outcome", ...STATES }), groups);
  outcome.onchange = () => visit({ outcome: outcome.value }, { replace: true });

  function whenEmpty() {
    if (!here().text && !here().outcome)
      return empty("page", "No pages yet", "They appear here as a crawl finds them.");
    const clear = button("Clear the filter", () => visit({ text: null, outcome: null }));
    return empty(
      "search",
      "Nothing matches",
      "The filter looks at paths and names. To look inside the pages, use Search.",
      clear,
    );
  }

  const key = (name, does) => h("span", h("kbd", name), does);
  const keys = h("footer.keys", key("↑↓", "move"), key("←→", "fold"), key("Enter", "open"), key("Del", "exclude"));
  const element = h(
    "div.explorer.card",
    h("div.finder", h("div.filters", text, outcome), tree.element, keys),
    info.element,
  );
  const followTree = follower(() => (isTreeNew ? null : tree.reload()));
  let [shown, isTreeNew] = [{}, false];

  async function draw(current) {
    const route = here();
    const filter = { text: route.text ?? "", outcome: route.outcome ?? null };
    // A page holds still while a crawl goes on, unless the user has just changed something.
    const stored = current.running ? `running ${state.actions}` : version([current]);
    const [before, now] = [shown, { filter: JSON.stringify(filter), at: route.at, stored }];
    shown = now;
    element.toggleAttribute("data-chosen", Boolean(route.at));
    isTreeNew = now.filter !== before.filter;
    if (isTreeNew) {
      if (document.activeElement !== text) text.value = filter.text;
      outcome.value = filter.outcome ?? "";
      tree.show(filter);
    }
    followTree(stored, current.running && stored === before.stored);
    if (now.at === before.at && stored === before.stored) return info.draw();
    const isTyping = () => document.activeElement === text;
    if (before.at && !now.at && !isTyping()) tree.focus();
    const page = await info.show(route.at);
    if (now.at !== shown.at || now.at === before.at) return;
    // What had the focus may be gone: a link of the last page or, on a narrow screen, the tree.
    if (page && !isTyping() && (document.activeElement === document.body || !tree.element.offsetParent))
      info.element.focus({ preventScroll: true });
    await attempt(() => tree.select(page?.key));
  }

  return { element, draw };
}
