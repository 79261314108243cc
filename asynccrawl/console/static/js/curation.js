// Excluding and restoring.

import { act, sourceNamed } from "./api.js";
import { askToDelete, preview } from "./deletions.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { toast } from "./parts.js";
import { counted, number, readable, sentence } from "./words.js";

const code = (text) => h("code", readable(text));

/** `rules` are the exclusions that already cover the pattern, if any. */
export async function toggle(source, pattern, rules, isFiltered = false) {
  if (!rules.length) {
    const isBranch = pattern.endsWith("*");
    askToDelete(source, preview(source, "exclude", { patterns: [pattern] }), {
      title: isBranch ? "Exclude this whole branch?" : "Exclude this page?",
      lead: [
        code(pattern),
        " is left out from now on, with whatever only it leads to.",
        isBranch && isFiltered && h("strong", " That includes the pages which the filter hides."),
        afterwards(source),
      ],
      choices: { exclude: "Exclude" },
      submit: () => exclude(source, [pattern]),
    });
  } else if (rules.some((rule) => rule.includes("*") && rule !== pattern)) {
    ask({
      title: `Restore all that ${rules.length > 1 ? "these rules exclude" : "this rule excludes"}?`,
      lead: [
        code(pattern),
        " is excluded by ",
        rules.map((rule, index) => [index > 0 && " and ", code(rule)]),
        ", and comes back only with the rest.",
      ],
      choices: { restore: "Restore" },
      submit: () => restoreRules(source, rules),
    });
  } else {
    await restoreRules(source, rules);
  }
}

export const afterwards = (source) =>
  ` You can restore it later.${sourceNamed(source).running ? " What the crawl stores meanwhile goes too." : ""}`;

/** This and `restore` return each entry's result. */
export async function exclude(source, patterns) {
  const { report, results } = await act("exclude", { source, patterns });
  const { skipped, deleted } = report;
  toast(
    skipped ? `${counted(skipped, "page")} excluded, ${counted(deleted, "document")} deleted.` : "The rule is saved.",
  );
  return results;
}

export async function restore(source, patterns) {
  const { report, results } = await act("restore", { source, patterns });
  const { discovered } = report;
  if (discovered)
    toast(`${number(discovered)} restored. The next crawl or extraction reads ${discovered > 1 ? "them" : "it"}.`);
  else if (results.every((each) => !each.problem)) toast("The rule is gone, and no page is waiting to be read for it.");
  return results;
}

export async function restoreRules(source, rules) {
  const failed = (await restore(source, rules)).find((each) => each.problem);
  if (failed) toast(`${readable(failed.rule)}: ${sentence(failed.problem)}`, { tone: "bad" });
}

/** A JSON array, or one a line. */
export function pasted(text) {
  let patterns = text.split("\n").filter((line) => !line.trim().startsWith("#"));
  if (/^\s*[[{"'“‘]/.test(text)) {
    try {
      patterns = JSON.parse(text.trim());
    } catch (error) {
      throw new Error(
        /[“”‘]/.test(text)
          ? "JSON needs straight quotes, and these are curly"
          : `That is not valid JSON: ${error.message.replace(/ is not valid JSON$/, "")}`,
      );
    }
    if (!Array.isArray(patterns) || patterns.some((each) => typeof each !== "string")) {
      throw new Error('The JSON must be an array of strings, such as ["/blog/*", "/legal"]');
    }
  }
  return patterns.map((each) => each.trim()).filter(Boolean);
}
