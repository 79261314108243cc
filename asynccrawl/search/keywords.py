"""Ranking paragraphs by BM25."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import accumulate

from asynccrawl.search import words
from asynccrawl.search.scope import Scope
from asynccrawl.search.sidecar import POSITION_BITS
from asynccrawl.search.vectors import paragraph_count
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection

_WEIGHTS = "2, 2, 1, 1"  # title, headings, text, metadata
_MOST_TERMS = 32
_FEW = 10  # paragraphs, too few to show that a word is common
# What a hybrid query may spend, so that keywords cost about as much as the scan of the vectors.
_SCORED_SHARE, _PASSED_SHARE = 0.01, 0.2  # of all paragraphs: scoring one costs some 25 times more than passing it
_SMALL = 100_000  # an index with fewer paragraphs may spend as much as one with this many
_PHRASE_COST = 6  # times that of its rarest word


class Keywords:
    """For one revision of the index, whose word counts it remembers."""

    def __init__(self, db: Connection, revision: int) -> None:
        self.revision = revision
        self._db = db
        self._size = paragraph_count(db)
        self._frequency = lru_cache(50_000)(self._count)

    def best(self, query: str, scope: Scope, count: int) -> dict[int, float]:
        """Return the ids and scores of the best paragraphs."""
        terms, phrases = self._costs(query)
        return self._score([*terms, *phrases], scope, count)

    def best_beside(self, others: Collection[int], query: str, scope: Scope, count: int) -> dict[int, float]:
        """The same, quickly, where vectors have found other candidates.

        Rare words bring candidates of their own, common ones only add to scores, and the commonest are left out.
        """
        terms, phrases = self._costs(query)
        scored, passed = (share * max(self._size, _SMALL) for share in (_SCORED_SHARE, _PASSED_SHARE))
        if len(others) > scored + count:  # much of the index has no vectors yet
            return self._score([*terms, *phrases], scope, count)
        affordable = list(filter(self._frequency, _within(passed, terms | phrases)))
        rare = _within(scored, {each: self._frequency(each) for each in affordable})
        candidates = "+words.rowid IN (SELECT value FROM json_each(?) UNION ALL SELECT rowid FROM words(?))"
        return self._score(affordable, scope, count, candidates, bulk.listed(others), words.any_of(rare))

    def highlighted(self, query: str) -> list[str]:
        """Return the terms worth marking in a passage: not those of most paragraphs, unless there are no others."""
        terms, _ = self._costs(query)
        return [term for term, count in terms.items() if count <= max(self._size / 2, _FEW)] or list(terms)

    def _costs(self, query: str) -> tuple[dict[str, int], dict[str, int]]:
        """Return the query's rarest terms, and the phrases that hold them, each with the work that it takes."""
        found, phrases = words.terms(query)
        rarest = sorted(filter(self._frequency, found), key=self._frequency)[:_MOST_TERMS]
        terms = {term: self._frequency(term) for term in rarest}
        held = {phrase: [terms[term] for term in terms if f" {term} " in f" {phrase} "] for phrase in phrases}
        costs = sorted((_PHRASE_COST * min(counts), phrase) for phrase, counts in held.items() if counts)
        return terms, {phrase: cost for cost, phrase in costs[:_MOST_TERMS]}

    def _count(self, term: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM words(?)", (words.any_of([term]),)).fetchone()[0])

    def _score(self, terms: list[str], scope: Scope, count: int, test: str = "true", *values: str) -> dict[int, float]:
        if not terms:
            return {}
        condition, parameters = scope.condition(self._db)
        rows = self._db.execute(
            f"""SELECT words.rowid, -bm25(words, {_WEIGHTS}) AS score
                FROM words(?) CROSS JOIN documents ON number = words.rowid >> {POSITION_BITS}
                WHERE {test} AND {condition} ORDER BY score DESC LIMIT ?""",
            (words.any_of(terms), *values, *parameters, count),
        )
        return dict(rows)


def _within(budget: float, costs: Mapping[str, int]) -> list[str]:
    cheapest = sorted(costs, key=costs.__getitem__)
    totals = accumulate(costs[each] for each in cheapest)
    return [each for each, total in zip(cheapest, totals, strict=True) if total <= budget]
