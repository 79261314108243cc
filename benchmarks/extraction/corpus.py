"""Labelled pages, and each set's own measure of an extraction.

The folder holds `wcxb`, `aeb` and `trafeval`, each with a `dev.jsonl.xz` of one page a line: `id`, `url`, `type`,
`html`, and either the main `text` or snippets that it should come `with` and `without`. `daniel`, in the
same form, is only ever evaluated on.
"""

import json
import lzma
import re
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

TRAINING_SETS = ("wcxb", "aeb", "trafeval")
SETS = (*TRAINING_SETS, "daniel")
WORD = re.compile(r"\w+")


class Page(NamedTuple):
    set: str
    id: str
    url: str
    type: str
    html: bytes
    text: str | None
    wanted: list[str]
    unwanted: list[str]


def load(folder: Path, sets=SETS, split: str = "dev") -> list[Page]:
    pages = []
    for name in sets:
        with lzma.open(folder / name / f"{split}.jsonl.xz", "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                html, snippets = row["html"].encode(errors="replace"), (row.get("with"), row.get("without"))
                pages.append(Page(name, row["id"], row["url"], row["type"], html, row.get("text"), *snippets))
    return pages


def words(text):
    return WORD.findall(text.lower())


def squash(text):
    return " ".join(text.split())


def f1(name, pages, texts):
    """wcxb: words, by page. trafeval: snippets, pooled. Others: runs of four words, by mean precision and recall."""
    pairs = [(page, text) for page, text in zip(pages, texts, strict=True) if page.set == name]
    if name == "trafeval":
        found = sum(squash(snippet) in squash(text) for page, text in pairs for snippet in page.wanted)
        strays = sum(squash(snippet) in squash(text) for page, text in pairs for snippet in page.unwanted)
        return 2 * found / (found + strays + sum(len(page.wanted) for page, _ in pairs))
    units = words if name == "wcxb" else fours
    bags = [(Counter(units(text)), Counter(units(page.text))) for page, text in pairs]
    counts = [((got & label).total(), got.total(), label.total()) for got, label in bags]
    if name == "wcxb":
        return fmean(2 * both / (got + label) if got + label else 1 for both, got, label in counts)
    precision = fmean(both / got for both, got, _ in counts if got)
    recall = fmean(both / label for both, _, label in counts if label)
    return 2 * precision * recall / (precision + recall)


def fours(text):
    found = WORD.findall(text)
    return [tuple(found[at : at + 4]) for at in range(max(len(found) - 3, 1))] if found else []


def labelled_elements(page, selector):
    """Return the words of each element that the page's label holds in full. Under four words, that may be chance."""
    tree = LexborHTMLParser(page.html)
    tree.strip_tags(["script", "style"])
    for node in tree.css("td, th, br, p, li, div"):
        node.insert_before(" ")
    label = _spaced(page.text, selector)
    found = (_spaced(node.text(), selector) for node in tree.css(selector))
    return [element for element in found if element.count(" ") > 4 and element in label]


def whole_share(pages, texts, selector):
    """Return the share of wcxb's labelled elements whose words all come out, in order and with nothing between."""
    kept = []
    for page, text in zip(pages, texts, strict=True):
        if page.set == "wcxb" and f"<{selector}".encode() in page.html:
            output = _spaced(text, selector)
            kept += [element in output for element in labelled_elements(page, selector)]
    return fmean(kept)


def _spaced(text, selector):
    """In code, numbers do not count, since some labels hold the line numbers, and neither does a fence."""
    if selector == "pre":
        text = re.sub(r"(?m)^```+[\w+#-]*$|\b\d+\b", "", text)
    return f" {' '.join(words(text))} "


def scores(pages, texts):
    found = {name: f1(name, pages, texts) for name in SETS if any(page.set == name for page in pages)}
    if "wcxb" not in found:
        return found
    return found | {"code": whole_share(pages, texts, "pre"), "rows": whole_share(pages, texts, "tr")}
