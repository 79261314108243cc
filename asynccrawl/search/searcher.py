"""Answering one query, within one reading of the sidecar."""

from typing import TYPE_CHECKING, NamedTuple

from asynccrawl.search import hits, ranking, sidecar
from asynccrawl.search.keywords import Keywords
from asynccrawl.search.results import Hit, Mode
from asynccrawl.search.scope import Scope
from asynccrawl.search.vectors import Trained
from asynccrawl.store.database import Connection

if TYPE_CHECKING:  # these import NumPy
    from asynccrawl.search.arrays import Floats
    from asynccrawl.search.matrix import Matrix

_CANDIDATES = 200  # from each ranking, at least
_CACHE_KIB = 64_000


class QueryVector(NamedTuple):
    """A query's vector."""

    model: Trained
    vector: "Floats"


class Searcher:
    """Keeps what stays true from one query to the next. Only the sidecar's reading thread uses it."""

    def __init__(self) -> None:
        self._keywords: Keywords | None = None
        self._matrix: Matrix | None = None

    def find(
        self, db: Connection, query: str, embedded: QueryVector | None, mode: Mode, scope: Scope, limit: int
    ) -> list[tuple[int, Hit]]:
        db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        revision, count = sidecar.revision(db), max(_CANDIDATES, 2 * limit)
        if not self._keywords or self._keywords.revision != revision:
            self._keywords, self._matrix = Keywords(db, revision), None
        matrix = embedded and self._matrix_of(db, embedded.model)
        similarities = matrix.compare(embedded.vector) if matrix and embedded else None
        while True:
            if matrix and similarities:
                nearest = similarities.nearest(db, scope, count)
                if mode == "vectors":
                    scores = ranking.scaled(similarities.scores(nearest))
                else:
                    bm25 = self._keywords.best_beside(nearest + matrix.unembedded, query, scope, count)
                    cosines = similarities.scores({*nearest, *bm25})
                    scores = ranking.fused(ranking.scaled(bm25), ranking.scaled(cosines))
            else:
                scores = ranking.scaled(self._keywords.best(query, scope, count))
            best = ranking.top(db, scores, limit)
            if len(best) == limit or len(scores) < count:
                return hits.describe(db, best, self._keywords.highlighted(query))
            count *= 8  # most candidates were copies of one another

    def _matrix_of(self, db: Connection, model: Trained) -> "Matrix":
        from asynccrawl.search.matrix import Matrix

        if not self._matrix or self._matrix.model != model.id:
            self._matrix = None  # first, so that two are never in memory
            self._matrix = Matrix.load(db, model)
        return self._matrix
