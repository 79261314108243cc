"""Joins a paragraph's runs into text with spans. Word cuts runs wherever the author once paused."""

import re
from collections.abc import Iterable
from itertools import groupby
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
_PLAIN = Run("")[1:]


def join_runs(runs: Iterable[Run]) -> str:
    runs = list(runs)
    for run in runs:
        if run[1:] != _PLAIN:
            return styled.strip(_marked(runs, _OUTERMOST_FIRST))
    return "".join([run.text for run in runs]).strip()


def _marked(runs: list[Run], kinds: tuple[SpanKind, ...]) -> str:
    """Mark the runs with the first of these kinds that any has, and within that with the rest."""
    for at, kind in enumerate(kinds):
        if any(map(look := attrgetter(kind), runs)):
            parts = []
            for value, group in groupby(runs, look):
                text = _marked(list(group), kinds[at + 1 :])
                parts.append(styled.marked(kind, text, value if kind == "link" else "") if value else text)
            return styled.join(parts)
    groups = [(up, "".join([run.text for run in group])) for up, group in groupby(runs, attrgetter("raised"))]
    return "".join([text.replace(text.strip(), raised(text.strip()), 1) if up else text for up, text in groups])
