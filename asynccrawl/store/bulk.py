"""Many rows in one SQLite step.

Python gives up the GIL at every step, and winning it back from a busy event loop costs far more than the row does.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

import msgspec

from asynccrawl.compat import batched
from asynccrawl.store.database import Connection

T = TypeVar("T")

AMONG = "IN (SELECT value FROM json_each(?))"
"""Tests against a parameter made by `listed`."""

_MOST_ROWS = 128
_PORTION = 5000


def listed(values: Iterable[object]) -> str:
    return msgspec.json.encode(list(values)).decode()


def portions(values: Iterable[T]) -> Iterator[list[T]]:
    """A sitemap brings 50,000 nodes at once, and their rows would take more memory than all the rest of a crawl."""
    return batched(values, _PORTION)


def select(db: Connection, columns: str, rest: str, *parameters: object) -> list[Any]:
    """Return the rows of `SELECT columns rest` as lists. BLOBs must go through hex()."""
    (rows,) = db.execute(f"SELECT json_group_array(json_array({columns})) {rest}", parameters).fetchone()
    decoded: list[Any] = msgspec.json.decode(rows)
    return decoded


def execute(db: Connection, statement: str, rows: Sequence[Sequence[object]]) -> None:
    """Run a statement whose `{rows}` stands for a VALUES list."""
    done = 0
    while left := len(rows) - done:
        size = min(1 << (left.bit_length() - 1), _MOST_ROWS)  # few sizes, so prepared statements are reused
        values = ",".join([f"({','.join('?' * len(rows[0]))})"] * size)
        db.execute(statement.format(rows=f"VALUES {values}"), list(chain.from_iterable(rows[done : done + size])))
        done += size
