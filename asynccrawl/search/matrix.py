"""One model's vectors in memory, scanned exactly."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from asynccrawl.search.arrays import STORED, Floats
from asynccrawl.search.scope import Scope
from asynccrawl.search.sidecar import POSITION_BITS
from asynccrawl.search.vectors import Trained
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Matrix:
    model: int
    ids: Ids
    """Of the paragraphs that have a vector, in order."""
    vectors: Floats
    unembedded: list[int]
    """The paragraphs that have none yet."""

    @classmethod
    def load(cls, db: Connection, model: Trained) -> Self:
        rows = db.execute(
            """SELECT id, vector FROM paragraphs LEFT JOIN vectors ON model = ? AND vectors.text = paragraphs.text
               WHERE paragraphs.text IS NOT NULL ORDER BY id""",
            (model.id,),
        )
        ids, data, unembedded = [], bytearray(), []
        for paragraph, vector in rows:
            if vector:
                ids.append(paragraph)
                data += vector
            else:
                unembedded.append(paragraph)
        vectors = np.frombuffer(data, STORED).reshape(-1, model.dimensions)
        return cls(model.id, np.array(ids, np.int64), vectors, unembedded)

    def compare(self, query: Floats) -> "Similarities":
        return Similarities(self.ids, self.vectors @ query)


@dataclass(frozen=True)
class Similarities:
    """Every paragraph's cosine with one query."""

    ids: Ids
    cosines: Floats

    def nearest(self, db: Connection, scope: Scope, count: int) -> list[int]:
        # Usually enough of the very nearest are in scope, and the other documents need no look.
        rows = _highest(self.cosines, 2 * count)
        documents = self.ids[rows] >> POSITION_BITS
        rows = rows[np.isin(documents, _in_scope(db, scope, documents))]
        if len(rows) < count:
            rows = np.flatnonzero(np.isin(self.ids >> POSITION_BITS, _in_scope(db, scope, None)))
        nearest: list[int] = self.ids[rows[_highest(self.cosines[rows], count)]].tolist()
        return nearest

    def scores(self, paragraphs: Iterable[int]) -> dict[int, float]:
        """Return how much nearer than the average these are, for those that have a vector.

        Models differ widely in the cosine that they give to unrelated texts.
        """
        if not len(self.ids):
            return {}
        wanted = np.fromiter(paragraphs, np.int64)
        rows = np.searchsorted(self.ids, wanted).clip(max=len(self.ids) - 1)
        rows = rows[self.ids[rows] == wanted]
        return dict(zip(self.ids[rows].tolist(), (self.cosines[rows] - self.cosines.mean()).tolist(), strict=True))


def _highest(values: Floats, count: int) -> Ids:
    return np.argpartition(values, -count)[-count:] if len(values) > count else np.arange(len(values))


def _in_scope(db: Connection, scope: Scope, among: Ids | None) -> Ids:
    condition, parameters = scope.condition(db)
    if among is not None:
        condition, parameters = f"{condition} AND number {bulk.AMONG}", [*parameters, bulk.listed(among.tolist())]
    return np.array(bulk.select(db, "number", f"FROM documents WHERE {condition}", *parameters), np.int64).ravel()
