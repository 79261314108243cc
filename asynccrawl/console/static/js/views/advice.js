// What a source needs from the user, most pressing first.

import { h } from "../dom.js";
import { button, notice } from "../parts.js";
import { pruneStale, remedy, reviewHeld } from "../remedies.js";
import { href } from "../routes.js";
import { hasFailed, heldBy, isPartial, isPaused } from "../standing.js";
import { counted, sentence } from "../words.js";

export function advice(source) {
  const [run] = source.runs;
  if (source.waiting) return notice("warn", "The crawl is waiting", sentence(source.waiting));
  if (!run || source.running) return null;
  const { error, warnings } = run.report;
  const held = heldBy(source);
  const pages = (text, outcome) => h("a.button", { href: href("pages", { source: source.name, outcome }) }, text);
  return [
    held &&
      notice(
        "warn",
        `${counted(held.held, "deletion")} held back for your review`,
        "The crawl found so many documents gone that it deleted none, in case the source is at fault.",
        button("Review", () => reviewHeld(source, held)),
      ),
    hasFailed(run) &&
      notice(
        "bad",
        "The last run failed",
        `${sentence(error ?? "It gave no reason")} Put that right and crawl again, or remove the source if its address is wrong.`,
      ),
    source.discovered > 0 &&
      !isPaused(source) &&
      notice(
        "info",
        `${counted(source.discovered, "page")} found${isPartial(source) ? " so far" : ""}, and not yet extracted`,
        "Exclude what you do not want, then extract the rest.",
        pages("Review pages"),
      ),
    warnings.slice(0, 3).map((warning) => notice("warn", sentence(warning), null, remedy(source, warning))),
    source.stale > 0 &&
      !held &&
      notice(
        "info",
        counted(source.stale, "stale document"),
        "They are kept, though the last crawl could not confirm them.",
        pages("See them", "stale"),
        button("Prune", () => pruneStale(source)),
      ),
  ];
}
