// What the console offers where the library's messages would name a flag or a command.

import { act } from "./api.js";
import { askToDelete, changesOf, preview } from "./deletions.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { button, toast } from "./parts.js";
import { href } from "./routes.js";
import { start } from "./standing.js";
import { counted, readable } from "./words.js";

const SETTINGS = [
  ["--ignore-noindex", "Keep pages marked noindex", "ignore_noindex"],
  ["--subtree", "Stay under the start folder", "subtree"],
];

/** The control that does what a message advises, if there is one. */
export function remedy(source, message) {
  if (message?.includes("--keep-family"))
    return h("a.button", { href: href("learned", { source: source.name }) }, "See its family");
  const [, text, setting] = SETTINGS.find(([flag]) => message?.includes(flag)) ?? [];
  if (!setting || source.settings[setting]) return null;
  if (source.declared) return h("span.muted", "Set ", h("code", `${setting} = true`), " in the configuration file");
  return button(text, () => start(source, "crawl", { settings: { [setting]: true } }));
}

export function reviewHeld(source, run) {
  askToDelete(source.name, changesOf(run, "held"), {
    title: "Apply the deletions?",
    lead: "This crawls again, and deletes those that are still gone. Your approval covers only these, and outlasts a pause.",
    describe: (count) => `${counted(count, "document")} to delete:`,
    choices: { apply: "Crawl and delete" },
    irreversible: true,
    submit: () => start(source, run.mode === "discover" ? "discover" : "crawl", { approve: run.id }),
  });
}

export function pruneStale({ name }) {
  const fetchPage = preview(name, "prune");
  const first = fetchPage(0);
  askToDelete(name, fetchPage, {
    first,
    title: "Prune the stale documents?",
    lead: "The last crawl could not confirm them. Each comes back if a later crawl reads it.",
    choices: { prune: "Prune" },
    irreversible: true,
    async submit() {
      const { deleted } = await act("prune", { source: name, shown: (await first).count });
      toast(`${counted(deleted, "document")} deleted.`);
    },
  });
}

export const isDoubted = ({ reason, detail }) => reason === "stand_in" || Boolean(detail?.includes("with --only"));

export function acceptStandIn(source, { url, document }) {
  ask({
    title: "Accept this answer?",
    lead: [
      "This reads ",
      h("code", readable(url)),
      " again, and believes what it gets.",
      document && " That replaces its 1 stored document, or deletes it if the page has no text.",
    ],
    choices: { accept: "Accept" },
    danger: true,
    submit: () => start(source, "crawl", { only: [url] }),
  });
}
