"""Turns a page's label, which is text, into a target and a weight for each of its runs."""

import re
from collections import defaultdict

from benchmarks.extraction.corpus import squash, words

SNIPPET_WEIGHT = 0.14
# aeb is small, and the strictest about captions and bylines.
SET_WEIGHTS = {"wcxb": 1, "aeb": 4}


def targets(page, runs):
    """Return (share of the run that is main content, weight) for each run. A weight of 0 means unknown."""
    if page.text is None:
        return _from_snippets(page, runs)
    shares = _from_text(page.text, [words(run.text) for run in runs])
    if not page.text or sum(share * len(run.text) for share, run in zip(shares, runs, strict=True)) < 0.4 * len(
        page.text
    ):
        return [(0.0, 0.0)] * len(runs)  # the label was made from something other than this HTML
    # As in the scores, every page counts about the same, and a run by its length.
    weights = [min((len(run.text) + 12) / max(len(page.text), 600), 0.3) * bool(words(run.text)) for run in runs]
    scale = SET_WEIGHTS[page.set] / max(1, sum(weights) / 6)
    return [(share, weight * scale) for share, weight in zip(shares, weights, strict=True)]


def _from_snippets(page, runs):
    texts = [squash(run.text) for run in runs]
    found = [(0.0, 0.0)] * len(runs)
    for share, snippets in ((0.0, page.unwanted), (1.0, page.wanted)):
        for snippet in map(squash, snippets):
            places = [at for at, text in enumerate(texts) if snippet in text]
            if not share or len(places) == 1:
                for at in places:
                    found[at] = share, SNIPPET_WEIGHT
    return found


def _from_text(text, runs):
    """A word is content if it is among four in a row that the label has too, or its run is a line of the label."""
    label, page = words(text), [word for run in runs for word in run]
    fours = {tuple(label[at : at + 4]) for at in range(len(label) - 3)}
    covered = [False] * len(page)
    for at in range(len(page) - 3):
        if tuple(page[at : at + 4]) in fours:
            covered[at : at + 4] = [True] * 4
    lines = {tuple(words(line)) for line in re.split(r"\n| - | \| |: ", text)}
    shares, at = [], 0
    for run in runs:
        shares.append((tuple(run) in lines or sum(covered[at : at + len(run)]) / len(run)) if run else 0.0)
        at += len(run)
    _drop_extra_copies(f" {' '.join(label)} ", runs, shares)
    return list(map(float, shares))


def _drop_extra_copies(label, runs, shares):
    copies = defaultdict(list)
    for at, run in enumerate(runs):
        if shares[at]:
            copies[" ".join(run)].append(at)
    for text, places in copies.items():
        if len(places) > 1:
            if len(text) < 80:  # of short ones, the real one is that in the best company
                places.sort(key=lambda at: -sum(shares[max(0, at - 2) : at + 3]))
            for at in places[max(1, label.count(f" {text} ")) :]:
                shares[at] = 0.0
