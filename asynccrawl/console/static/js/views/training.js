// What the index says of its vectors, which outlasts the console and changes with every crawl.

import { act, call, changes, follower, isCrawling, state } from "../api.js";
import { h } from "../dom.js";
import { button } from "../parts.js";
import { ago, counted, number, sentence } from "../words.js";

/** Null if nothing has been trained, and undefined until that is known. */
export let trained;

const follow = follower(async () => {
  trained = await call("training").catch(() => null);
  changes.dispatchEvent(new Event("state"));
});

/** A short training can begin and end between two states, so its result counts too. */
export const trainingVersion = () => JSON.stringify([state.jobs.train?.running, state.jobs.train?.result?.finished]);

export const followTraining = () => follow(`${state.cursor} ${trainingVersion()}`, isCrawling());

export function trainingRow() {
  const { running, progress, error } = state.jobs.train ?? {};
  let words = "Keywords work at once. Training embeds the paragraphs, so that search finds their meaning too.";
  if (running)
    words = progress
      ? `${number(progress.embedded)} of ${counted(progress.total, "paragraph")} embedded`
      : "Indexing, and loading the model…";
  else if (trained?.total)
    words = `Only keywords find ${counted(trained.total, "paragraph")} so far. Train to embed them.`;
  else if (trained) words = `${counted(trained.paragraphs, "paragraph")}, all embedded with ${trained.model}.`;
  return h(
    "li",
    h(
      "div",
      h("p", words),
      !running && trained?.finished && h("p", `Last trained ${ago(trained.finished)}`),
      running && h("progress", { value: progress?.embedded, max: progress?.total, "aria-label": "Training" }),
      error && h("p.bad", sentence(error)),
    ),
    running ? button("Stop", () => act("stop", { job: "train" })) : button("Train", () => act("train")),
  );
}
