// A source's exclusions, and a box to paste more into.

import { afterwards, exclude, pasted, restore, restoreRules } from "../curation.js";
import { askToDelete, preview } from "../deletions.js";
import { field } from "../dialog.js";
import { h, patch } from "../dom.js";
import { badge, button, card, empty, notice, showMore } from "../parts.js";
import { counted, number, readable, sentence } from "../words.js";

const BATCH = 200;

export function exclusionsTab(name) {
  const list = h("div");
  let shown = BATCH;

  function draw(source) {
    const rules = [...new Set(source.exclusions)].reverse();
    const undo = (rule) =>
      button("Restore", () => restoreRules(name, [rule]), {
        style: ".small",
        glyph: "undo",
        "aria-label": `Restore ${rule}`,
      });
    const row = (rule) =>
      h(
        "li",
        { "data-key": rule },
        h("div", h("span.code", readable(rule))),
        source.declared_exclusions.includes(rule) ? h("span.muted", "In the configuration file") : undo(rule),
      );
    const more = () => {
      shown += BATCH;
      draw(source);
    };
    const body = rules.length
      ? [h("ul.rows", rules.slice(0, shown).map(row)), showMore(rules.length, shown, more)]
      : empty("ban", "Nothing is excluded", "Exclude a page or a branch under Pages, or paste a list.");
    patch(list, card("In force", rules.length > 0 && h("span.count", number(rules.length)), body));
  }

  return { element: h("div.columns", list, card("Many at once", null, bulkForm(name))), draw };
}

function bulkForm(source) {
  const [problem, outcome] = [h("div.optional", { role: "alert" }), h("div.optional", { "aria-live": "polite" })];
  const box = h("textarea.code", {
    rows: 8,
    spellcheck: "false",
    placeholder: '[\n  "/blog/*",\n  "https://example.com/legal"\n]',
  });

  const apply = (change, done) => async () => {
    patch(problem);
    try {
      const patterns = pasted(box.value);
      if (!patterns.length) throw new Error("Name at least one URL or glob");
      const results = await change(source, patterns);
      if (!results) return;
      const failed = results.filter((each) => each.problem);
      box.value = failed.map((each) => each.rule).join("\n");
      show([...failed, ...results.filter((each) => !each.problem)], failed.length, done, BATCH);
    } catch (error) {
      patch(problem, notice("bad", sentence(error.message)));
    }
  };

  function show(results, failed, done, shown) {
    const line = ({ rule, matches, problem }) =>
      h(
        "li",
        h("div", h("span.code", readable(rule)), h("p", problem ? sentence(problem) : counted(matches, "URL"))),
        problem ? badge("bad", `Not ${done.toLowerCase()}`) : badge("good", done),
      );
    patch(
      outcome,
      h("strong", `${number(results.length - failed)} of ${number(results.length)} ${done.toLowerCase()}.`),
      failed > 0 && " The rest are still in the box.",
      h("ul.lines.results-of-rules", results.slice(0, shown).map(line)),
      showMore(results.length, shown, () => show(results, failed, done, shown + BATCH)),
    );
  }

  return h(
    "div.body.stack",
    field("URLs or globs", box, "A JSON array, or one a line. * stands for anything, and %2A for a star."),
    problem,
    h(
      "div.actions",
      button("Exclude these", apply(excludeMany, "Excluded"), { style: ".primary" }),
      button("Restore these", apply(restore, "Restored")),
    ),
    outcome,
  );
}

/** Returns each entry's result, or nothing if the user thinks better of it. */
async function excludeMany(source, patterns) {
  const fetchPage = preview(source, "exclude", { patterns });
  const first = fetchPage(0);
  let { results } = await first;
  const [sound, early] = [results.filter((each) => !each.problem), results.filter((each) => each.may_match_later)];
  if (!sound.length && !early.length) return results;
  const keep = h("input", { type: "checkbox" });
  const isDone = await askToDelete(source, fetchPage, {
    first,
    title: `Exclude ${number(sound.length)} of ${number(results.length)}?`,
    lead: ["What these match is left out from now on, with whatever only it leads to.", afterwards(source)],
    body:
      early.length > 0 &&
      h("label.check", keep, `Also save ${counted(early.length, "rule")} that nothing matches yet`),
    choices: { exclude: "Exclude" },
    async submit() {
      const chosen = [...sound, ...(keep.checked ? early : [])].map((each) => each.rule);
      const saved = chosen.length ? await exclude(source, chosen) : [];
      const matches = new Map(saved.map((each) => [each.rule, each.matches]));
      results = results.map((each) =>
        matches.has(each.rule) ? { rule: each.rule, matches: matches.get(each.rule) } : each,
      );
    },
  });
  return isDone && results;
}
