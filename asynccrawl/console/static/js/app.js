// A view is a function of the route. It returns { element, title } and any of: `draw()`, called when the state or the
// route changes; and `focus()`. Views are kept when they are left, so that Back finds them as they were.

import { changes, refresh, sourceNamed, state } from "./api.js";
import { h, patch } from "./dom.js";
import { empty, notice } from "./parts.js";
import { here } from "./routes.js";
import { isReturning, noteArrival } from "./scrolls.js";
import { sidebar } from "./sidebar.js";
import { externalView } from "./views/external.js";
import { searchView } from "./views/search.js";
import { TABS, sourceView } from "./views/source.js";
import { sourcesView } from "./views/sources.js";
import { sentence } from "./words.js";

const VIEWS = new Map([
  ["sources", sourcesView],
  ["search", searchView],
  ["external", externalView],
]);
const PRESSES = ["Enter", " ", "Delete", "Backspace"];
const POLL_MILLISECONDS = 1000;

const main = document.querySelector("main");
const views = new Map();
let view, shown;

function lostView({ source }) {
  const title = source ? `There is no source named ${source}` : "There is no such page";
  return {
    title,
    element: empty("alert", title, "It may have been removed.", h("a.button", { href: "#sources" }, "See the sources")),
  };
}

function draw() {
  patch(document.getElementById("trouble"), state.trouble && notice("bad", sentence(state.trouble)));
  if (!state.sources) return;
  noteArrival();
  const route = here();
  patch(document.getElementById("sidebar"), sidebar(route));
  const ofSource = TABS.has(route.view) && sourceNamed(route.source);
  const wanted = ofSource ? `source ${route.source}` : VIEWS.has(route.view) ? route.view : location.hash;
  const isNew = wanted !== shown;
  if (isNew) {
    view = views.get(wanted) ?? (ofSource ? sourceView : (VIEWS.get(route.view) ?? lostView))(route);
    views.set(wanted, view);
    main.replaceChildren(view.element);
    document.title = `${view.title} · asynccrawl`;
  }
  view.draw?.();
  if (isNew && shown) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  if (isNew && !isReturning()) view.focus?.();
  shown = wanted;
}

/** After a press, another control is often in the same place: the next row's, or Pause. It was not meant. */
function dropRepeat(event) {
  const isClick = event.type === "click" && event.detail > 1 && event.target.closest("button, a, [role=treeitem]");
  const isKey = event.repeat && PRESSES.includes(event.key) && event.target.closest("button, [role=tree]");
  if (!isClick && !isKey) return;
  event.preventDefault();
  event.stopPropagation();
}

async function poll() {
  if (!document.hidden || !state.sources) await refresh();
  setTimeout(poll, POLL_MILLISECONDS);
}

changes.addEventListener("state", draw);
addEventListener("click", dropRepeat, true);
addEventListener("keydown", dropRepeat, true);
addEventListener("hashchange", draw);
document.getElementById("skip").onclick = () => main.focus();
poll();
