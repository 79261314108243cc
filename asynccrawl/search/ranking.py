"""One order from the scores of keywords and of vectors."""

from collections.abc import Mapping
from operator import itemgetter

from asynccrawl.compat import batched
from asynccrawl.search.sidecar import POSITION_BITS
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection

Scores = Mapping[int, float]

_REPEAT = 0.8  # what a paragraph keeps of its score for each better one in its document
_STUB, _SUBSTANTIAL = 0.75, 400  # what an empty paragraph keeps, and from how many characters one keeps all
_SHORTLIST = 50


def scaled(scores: Scores) -> Scores:
    """Give the best 1, and none less than 0."""
    best = max(scores.values(), default=0.0)
    return {each: max(score, 0.0) / best if best > 0 else float(score == best) for each, score in scores.items()}


def fused(keywords: Scores, vectors: Scores) -> Scores:
    """Average the two. A paragraph that came after the last training is judged by its keywords alone."""
    return {**keywords, **{each: (keywords.get(each, 0.0) + score) / 2 for each, score in vectors.items()}}


def top(db: Connection, scores: Scores, limit: int) -> list[tuple[int, float]]:
    """Return the best paragraphs, and of those with the same text only the best.

    BM25 and cosines both favour a stub, such as a "See also", that names the subject and says nothing of it.
    """
    weighed: dict[int, float] = {}
    seen: set[str] = set()
    ranked, wanted = [each for each, _ in _spread(scores)], limit + _SHORTLIST
    for some in batched(ranked, wanted):
        text = "json_extract(CAST(body AS TEXT), '$.text')"
        texts = dict(bulk.select(db, f"id, {text}", f"FROM paragraphs WHERE id {bulk.AMONG}", bulk.listed(some)))
        for each in some:
            if not texts[each] or texts[each] not in seen:  # a document with no text stands for its title
                seen.add(texts[each])
                weighed[each] = scores[each] * (_STUB + (1 - _STUB) * min(len(texts[each]) / _SUBSTANTIAL, 1))
        if len(weighed) >= wanted:
            break
    return _spread(weighed)[:limit]


def _spread(scores: Scores) -> list[tuple[int, float]]:
    """Order them such that one long document does not crowd out the rest."""
    kept: dict[int, float] = {}  # by document
    spread = {}
    for paragraph, score in _ordered(scores):
        share = kept.get(document := paragraph >> POSITION_BITS, 1.0)
        spread[paragraph], kept[document] = score * share, share * _REPEAT
    return _ordered(spread)


def _ordered(scores: Scores) -> list[tuple[int, float]]:
    return sorted(sorted(scores.items()), key=itemgetter(1), reverse=True)  # ties stay in the order of their ids
