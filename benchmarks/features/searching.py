"""Indexing, keyword search and training. benchmarks.search.speed times hybrid queries, which need a large index."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from asynccrawl import Embedding, Paragraph
from asynccrawl.search.indexing import embedded_text
from asynccrawl.search.words import TOKENIZER, any_of
from benchmarks import generated, measure
from benchmarks.features.inputs import Inputs, Missing, exported
from benchmarks.features.interfaces import Case, run

TRAINED_PAGES = 3
QUERY = generated.PROSE[500].split()[3:6]


def keywords(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    def index(path: Path) -> None:
        rows = [(d["title"], " ".join(p["headings"]), p["text"]) for d in inputs.stored() for p in d["paragraphs"]]
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(f'CREATE VIRTUAL TABLE words USING fts5 (title, headings, text, tokenize = "{TOKENIZER}")')
            db.executemany("INSERT INTO words VALUES (?, ?, ?)", rows)

    def search() -> None:
        with closing(sqlite3.connect(bare)) as db:
            best = "SELECT snippet(words, 2, '<', '>', '', 40) FROM words(?) ORDER BY rank LIMIT 10"
            assert db.execute(best, (any_of(QUERY),)).fetchall()

    query, indexed = " ".join(QUERY), Path(shutil.copy(inputs.database, inputs.folder / "indexed.db"))
    run([measure.ASYNCCRAWL, "search", query, "--db", indexed])
    index(bare := inputs.folder / "words.db")
    case = partial(
        Case,
        library=lambda crawler: crawler.search(query),
        command=["search", query],
        console=("search", {"query": query, "limit": 10}),
        mcp=("search", {"query": query, "limit": 10}),
    )
    yield case("first search", "filling an FTS5 table", partial(index, Path("bare.db")), database=inputs.database)
    yield case("search", "an FTS5 query", search, database=indexed, repeatable=True)

    def look_up(sql: str, *parameters: str) -> None:
        with closing(sqlite3.connect(plain)) as db:
            assert db.execute(sql, parameters).fetchall()

    plain, url, warm = inputs.plain, inputs.urls[-1], partial(Case, database=indexed, repeatable=True)
    one, every = "SELECT body FROM documents WHERE url = ?", "SELECT count(length(body)) FROM documents"
    yield warm(
        "get a document", "a row of a bare table", partial(look_up, one, url), mcp=("get_document", {"url": url})
    )
    yield warm("list the sources", "reading a bare table", partial(look_up, every), mcp=("list_sources", {}))


def training(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    if not find_spec("onnxruntime"):
        raise Missing("it needs the embed extra")
    from asynccrawl.search import local

    database, pages = inputs.folder / "few.db", str(TRAINED_PAGES * inputs.size)
    run([measure.ASYNCCRAWL, "crawl", inputs.urls[0], "--max-pages", pages, "--db", database])
    texts = {
        embedded_text(document["title"], Paragraph("", each["text"], tuple(each["headings"])))
        for document in exported(database)
        for each in document["paragraphs"]
    }

    def embed() -> None:
        model = local.load(Embedding())
        for text in texts:
            model.embed("", text)

    local.load(Embedding())  # which downloads it the first time
    ours = {"library": lambda crawler: crawler.train(), "command": ["train"], "console": ("train", {})}
    yield Case("train", "the model in a loop", embed, database=database, **ours)
