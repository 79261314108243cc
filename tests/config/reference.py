"""Writes docs/settings.md from the declarations: python -m tests.config.reference"""

import json
from typing import get_args

from asynccrawl import Embedding, Website
from asynccrawl.cli.settings import GROUPS, flag_of, form_of
from asynccrawl.declaration import EXTRACTION, SCOPE, declared, default_of, flattened, options_of, settable
from asynccrawl.sources.settings import Controls, Source
from tests.support import ROOT

PAGE = ROOT / "docs/settings.md"

INTRODUCTION = """\
<!-- Generated from the declarations of the settings: python -m tests.config.reference -->

# Settings

A key is both a keyword in Python and a key in [`asynccrawl.toml`](configuration.md). `extraction.drop` is the field
`drop` of `extraction=Extraction(...)`; `browser`, `login` and `transcription` take a `Browser`, a `Login` and a
`Transcription`. Times are in seconds and sizes in bytes, though [flags](cli.md) take units too. A value of the wrong
type, or out of bounds, is a `UsageError`. Where a list is wanted, one string will do.

A key marked * is for websites only. [Connectors](connectors.md) and [sinks](sinks.md) have keys of their own.

| A change to | Has this effect on the next run |
|---|---|
| scope | An unfinished crawl starts over instead of resuming, and a connector lists everything again. |
| extraction | Everything is fetched and extracted again. |
"""


def page():
    sections = [INTRODUCTION]
    for group, (title, _) in (*GROUPS.items(), ("", ("without a flag", None))):
        sections.append(table(title.capitalize(), [row for row in rows(Website) if row["group"] == group]))
    for title, kind in (("Controls for one run", Controls), ("Embedding", Embedding)):
        sections.append(table(title, list(rows(kind))))
    return "\n".join(sections)


def rows(kind):
    for key, annotation, field in flattened(kind):
        if not (rules := declared(field)).help:
            continue
        outer = key.partition(".")[0]
        affects = rules.affects | declared(settable(kind)[outer]).affects
        flag = flag_of(key, rules)
        choices = [f"`{each}`" for each in get_args(options_of(annotation)[0]) if isinstance(each, str)]
        notes = [", ".join(choices), f"at least {rules.least}" if (rules.least or 0) > 1 else ""]
        takes = "" if annotation is bool else " WORD" if choices else f" {form_of(annotation, rules)}"
        meaning = f"if false, {rules.help}" if flag.startswith("--no-") else rules.help
        yield {
            "group": rules.group,
            "Key": f"`{key}`" + " *" * (kind is Website and outer not in settable(Source)),
            "Flag": rules.group and f"`{flag}{takes}`",
            "Default": written(default_of(field)),
            "Meaning": meaning[0].upper() + meaning[1:] + "".join(f" ({note})" for note in notes if note),
            "Changes": ", ".join(name for name, bit in (("scope", SCOPE), ("extraction", EXTRACTION)) if affects & bit),
        }


def written(default):
    """As TOML has it."""
    if type(default) in (int, float):
        return f"{default:_}".removesuffix(".0") if default >= 10**5 else f"{default:g}"
    return json.dumps(default) if default or default is False else ""


def table(title, rows):
    columns = [name for name in rows[0] if name != "group" and any(row[name] for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row[name] for name in columns] for row in rows)]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
