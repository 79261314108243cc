"""One model's vectors in memory, scanned exactly."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from asynccrawl.search.arrays import STORED, Floats
from asynccrawl.search.scope import Scope
from asynccrawl.search.sidecar import POSITION_BITS
from asynccrawl.search.vectors import Trained, paragraph_count
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection

Ids = NDArray[np.int64]

_ROWS_AT_ONCE = 256  # few enough to be transposed within the CPU's cache


@dataclass(frozen=True)
class Matrix:
    model: int
    ids: Ids
    """Of the paragraphs that have a vector, in order."""
    vectors: Floats
    """A column for each. BLAS scans that a third faster than rows, since it reads several streams of memory at once."""
    unembedded: list[int]
    """The paragraphs that have none yet."""

    @classmethod
    def load(cls, db: Connection, model: Trained) -> Self:
        rows = db.execute(
            """SELECT id, vector FROM paragraphs LEFT JOIN vectors ON model = ? AND vectors.text = paragraphs.text
               WHERE paragraphs.text IS NOT NULL ORDER BY id""",
            (model.id,),
        )
        ids: list[int] = []
        unembedded: list[int] = []
        vectors = np.empty((model.dimensions, paragraph_count(db)), np.float32)
        while some := rows.fetchmany(_ROWS_AT_ONCE):
            block = np.frombuffer(b"".join([vector or b"" for _, vector in some]), STORED).reshape(-1, model.dimensions)
            vectors[:, len(ids) : len(ids) + len(block)] = block.T
            for paragraph, vector in some:
                (ids if vector else unembedded).append(paragraph)
        return cls(model.id, np.array(ids, np.int64), vectors[:, : len(ids)], unembedded)

    def compare(self, query: Floats) -> "Similarities":
        return Similarities(self.ids, query @ self.vectors)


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
