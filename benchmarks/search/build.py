"""Time building the search index and training, through the command line, each beside the least that it could cost.

Indexing is compared with putting the same paragraphs into a bare FTS5 table, and training with running the model on
the same texts in a loop. All times are CPU seconds.
"""

import argparse
import json
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urljoin

from asynccrawl import Paragraph
from asynccrawl.search import local
from asynccrawl.search.indexing import embedded_text
from asynccrawl.search.settings import Embedding
from asynccrawl.search.words import TOKENIZER
from benchmarks import generated, measure, nginx, sites
from benchmarks.measure import ASYNCCRAWL
from benchmarks.server import Server


def indexing(db: Path, pages: int) -> list[tuple[str, float, float]]:
    with Server(generated.Site(pages)) as server:
        measure.run([ASYNCCRAWL, "crawl", server.hosts[0].url, "--name", "site", "--db", db])
    search = [ASYNCCRAWL, "search", "77", "--db", db]
    first = measure.run(search).cpu
    measure.run([ASYNCCRAWL, "remove", "site", "--db", db])
    after_removing = measure.run(search).cpu
    rows = [(text,) for number in range(pages) for text in generated.paragraphs(number)]
    started = time.process_time()
    with closing(sqlite3.connect(db.with_name("bare.db"))) as bare, bare:
        bare.execute(f'CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = "{TOKENIZER}")')
        bare.executemany("INSERT INTO words VALUES (?)", rows)
    floor = time.process_time() - started
    return [(f"first search of {pages:,} pages", first, floor), ("first search after remove", after_removing, floor)]


def training(db: Path) -> list[tuple[str, float, float]]:
    with nginx.serve(sites.root("python")) as server:
        measure.run([ASYNCCRAWL, "crawl", urljoin(server.url, "tutorial/"), "--subtree", "--db", db])
    texts = {
        embedded_text(document["title"], Paragraph("", each["text"], tuple(each["headings"])))
        for document in map(json.loads, measure.run([ASYNCCRAWL, "export", "--db", db]).stdout.splitlines())
        for each in document["paragraphs"]
    }
    model = local.load(Embedding())
    ours = measure.run([ASYNCCRAWL, "train", "--db", db]).cpu
    started = time.process_time()
    for text in texts:
        model.embed("", text)
    return [(f"train on {len(texts):,} paragraphs", ours, time.process_time() - started)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=measure.count, default=100_000)
    pages = parser.parse_args().pages
    with tempfile.TemporaryDirectory() as scratch:
        figures = indexing(Path(scratch, "large.db"), pages) + training(Path(scratch, "tutorial.db"))
    rows = [(name, f"{ours:.1f}", f"{floor:.1f}", f"{ours / floor:.2f}") for name, ours, floor in figures]
    measure.print_table(("", "CPU s", "floor", "ratio"), rows)


if __name__ == "__main__":
    main()
