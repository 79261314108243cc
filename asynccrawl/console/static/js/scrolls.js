// Back and Forward return to where the page was scrolled. A browser gives up before our content has arrived.

const SCROLLERS = ["html", ".tree-place", ".info"];
const PATIENCE_MILLISECONDS = 10_000;

const positions = new Map();
let entry, wanted, until;

export const isReturning = () => Boolean(wanted) && Date.now() < until;

/** Call it before each draw, while the page still shows the place that may just have been left. */
export function noteArrival() {
  if (entry && history.state === entry) return;
  if (entry) positions.set(entry, SCROLLERS.map((each) => document.querySelector(each)?.scrollTop ?? 0));
  entry = history.state ?? Math.random().toString(36);
  history.replaceState(entry, "");
  [wanted, until] = [positions.get(entry), Date.now() + PATIENCE_MILLISECONDS];
  queueMicrotask(restore);
}

function restore() {
  if (isReturning()) SCROLLERS.forEach((each, index) => document.querySelector(each)?.scrollTo(0, wanted[index]));
}

history.scrollRestoration = "manual";
new MutationObserver(restore).observe(document.querySelector("main"), { childList: true, subtree: true });
for (const input of ["wheel", "pointerdown", "keydown"])
  addEventListener(input, () => (wanted = null), { capture: true, passive: true });
