"""The vectors in the sidecar, each under its model and the digest of its text."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from asynccrawl.model import Document, Paragraph
from asynccrawl.net.secrets import Secret
from asynccrawl.search.indexing import text_key
from asynccrawl.search.results import EmbeddingError, Training
from asynccrawl.search.settings import Embedding
from asynccrawl.search.sidecar import POSITION_BITS
from asynccrawl.store.database import Connection

_FLOAT_BYTES = 4


class Trained(NamedTuple):
    id: int
    fingerprint: str
    dimensions: int
    remembered: bytes
    training: bytes | None

    @property
    def name(self) -> str:
        return str(msgspec.json.decode(self.remembered)["model"])

    def last_training(self) -> Training:
        if self.training:
            return msgspec.json.decode(self.training, type=Training)
        return Training(model=self.name, paragraphs=0, total=0, dimensions=self.dimensions)

    def settings(self) -> Embedding | None:
        """None if they held what cannot be remembered: a function, or a key given by value."""
        values = msgspec.json.decode(self.remembered)
        if values.pop("function") or (values["key"] and not any(values["key"].values())):
            return None
        return Embedding(**values | {"key": values["key"] and Secret(**values["key"])})


class Stored(NamedTuple):
    model: str
    """Its name and fingerprint."""
    dimensions: int
    vectors: list[list[bytes | None]]
    """For each paragraph of each document: little-endian float32, or None if it has no vector yet."""


def current(db: Connection) -> Trained | None:
    row = db.execute("SELECT models.* FROM models JOIN state ON model = id").fetchone()
    return row and Trained(*row)


def trained(db: Connection, fingerprint: str) -> Trained | None:
    row = db.execute("SELECT * FROM models WHERE fingerprint = ?", (fingerprint,)).fetchone()
    return row and Trained(*row)


def save(db: Connection, fingerprint: str, settings: Embedding, vectors: dict[bytes, bytes], report: Training) -> None:
    """Add vectors, and make their model, if it has any, the one that searches use when they name none."""
    for dimensions in {len(vector) // _FLOAT_BYTES for vector in vectors.values()}:
        db.execute("INSERT OR IGNORE INTO models VALUES (NULL, ?, ?, x'', NULL)", (fingerprint, dimensions))
        model = trained(db, fingerprint)
        assert model
        check_dimensions(model, settings, dimensions)
        db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", [(model.id, *row) for row in vectors.items()])
        db.execute("UPDATE state SET revision = revision + 1")
    db.execute(
        "UPDATE models SET settings = ?, training = ? WHERE fingerprint = ?",
        (_remembered(settings), msgspec.json.encode(report), fingerprint),
    )
    db.execute("UPDATE state SET model = id FROM models WHERE fingerprint = ?", (fingerprint,))


def check_dimensions(model: Trained, settings: Embedding, dimensions: int) -> None:
    if dimensions != model.dimensions:
        raise EmbeddingError(
            f"{settings.model} now gives {dimensions} dimensions, not {model.dimensions}: a new model needs a new name"
        )


def paragraph_count(db: Connection) -> int:
    return int(db.execute("SELECT count(text) FROM paragraphs").fetchone()[0])


def unembedded(db: Connection, model: Trained | None) -> list[bytes]:
    """Return the digest of each text that has no vector."""
    rows = db.execute(
        """SELECT text FROM paragraphs
           WHERE text IS NOT NULL AND NOT EXISTS (SELECT 1 FROM vectors WHERE model = ? AND text = paragraphs.text)
           GROUP BY text ORDER BY min(id)""",
        (model and model.id,),
    )
    return [text for (text,) in rows]


def paragraphs_of(db: Connection, keys: Sequence[bytes]) -> dict[bytes, tuple[Document, Paragraph]]:
    """Return a paragraph, with its document, for each of these digests, less any that a crawl has taken away."""
    found = {}
    for key in keys:
        for paragraph, document in db.execute(
            f"""SELECT paragraphs.body, details.body FROM paragraphs
                JOIN details ON number = id >> {POSITION_BITS} WHERE text = ? LIMIT 1""",
            (key,),
        ):
            found[key] = msgspec.json.decode(document, type=Document), msgspec.json.decode(paragraph, type=Paragraph)
    return found


def stored(db: Connection, documents: Sequence[Document]) -> Stored | None:
    if not (model := current(db)):
        return None
    query = "SELECT (SELECT vector FROM vectors WHERE model = ? AND text = ?)"
    found = [
        [db.execute(query, (model.id, text_key(document.title, each))).fetchone()[0] for each in document.paragraphs]
        for document in documents
    ]
    return Stored(f"{model.name}@{model.fingerprint[:12]}", model.dimensions, found)


def prune(db: Connection) -> int:
    """Drop the vectors of other models, and of texts that are gone. Return how many."""
    dropped = db.execute(
        """DELETE FROM vectors WHERE model IS NOT (SELECT model FROM state)
           OR NOT EXISTS (SELECT 1 FROM paragraphs WHERE text = vectors.text)"""
    ).rowcount
    db.execute("DELETE FROM models WHERE id IS NOT (SELECT model FROM state)")
    return dropped


def _remembered(settings: Embedding) -> bytes:
    """Paths are made absolute, since the next search may run from another folder."""
    if settings.is_local and (folder := Path(settings.model).expanduser()).is_dir():
        settings = replace(settings, model=str(folder.absolute()))
    values = {each.name: getattr(settings, each.name) for each in fields(settings)}
    if isinstance(key := settings.key, Secret):
        values["key"] = {"env": key.env, "file": key.file and str(Path(key.file).expanduser().absolute())}
    return msgspec.json.encode(values | {"function": settings.function is not None})
