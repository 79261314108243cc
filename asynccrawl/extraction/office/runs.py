"""Joins a paragraph's runs into text with spans. Word cuts runs wherever the author once paused."""

import re
from collections.abc import Iterable
from itertools import compress, groupby
from operator import attrgetter
from typing import NamedTuple

from asynccrawl.extraction import styled
from asynccrawl.extraction.superscripts import raised
from asynccrawl.markdown.spans import SpanKind

CODE_FONT = re.compile(r"\bmono\b|courier|consolas|menlo|monaco|lucida console|\bcode\b", re.I)


class Run(NamedTuple):
    text: str
    link: str = ""
    strike: bool = False
    strong: bool = False
    emphasis: bool = False
    code: bool = False
    math: bool = False
    raised: bool = False


_OUTERMOST_FIRST: tuple[SpanKind, ...] = ("link", "strike", "strong", "emphasis", "code", "math")


def join_runs(runs: Iterable[Run]) -> str:
    runs = list(runs)
    used = {name for run in runs if any(run[1:]) for name in compress(Run._fields, run)}
    if not used:
        return "".join([run.text for run in runs]).strip()
    return styled.strip(_marked(runs, [kind for kind in _OUTERMOST_FIRST if kind in used]))


def _marked(runs: list[Run], kinds: list[SpanKind]) -> str:
    if not kinds:
        groups = ((up, "".join(run.text for run in group)) for up, group in groupby(runs, attrgetter("raised")))
        return "".join(text.replace(text.strip(), raised(text.strip()), 1) if up else text for up, text in groups)
    parts = []
    for value, group in groupby(runs, attrgetter(kinds[0])):
        text = _marked(list(group), kinds[1:])
        parts.append(styled.marked(kinds[0], text, value if kinds[0] == "link" else "") if value else text)
    return styled.join(parts)
