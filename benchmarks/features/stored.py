"""Exporting and deleting what is stored. The floors do the same to documents kept as JSON in a bare table."""

import csv
import gzip
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from asynccrawl import Crawler
from benchmarks.features.inputs import SOURCE, Inputs
from benchmarks.features.interfaces import Case


def text_of(document: dict[str, Any]) -> str:
    return "\n\n".join(each["text"] for each in document["paragraphs"])


def write_files(inputs: Inputs) -> None:
    for number, document in enumerate(inputs.stored()):
        with Path(f"{number}.md").open("w") as file:
            print(text_of(document), file=file, flush=True)
            os.fsync(file)


def exports(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    def lines(line: Any) -> None:
        Path("out").write_text("\n".join(map(line, inputs.stored())))

    def table() -> None:
        with Path("out").open("w") as file:
            rows = ((each["url"], *part.values()) for each in inputs.stored() for part in each["paragraphs"])
            csv.writer(file).writerows(rows)

    def bodies() -> None:
        Path("out").write_bytes(b"".join(gzip.compress(page.read_bytes(), 6) for page in pages))

    async def read(form: str, crawler: Crawler) -> None:
        _ = [getattr(document, form) async for document in crawler.documents()]

    case = partial(Case, database=inputs.plain and inputs.database)
    pages = list(inputs.folder.glob("www/part-*/*.html"))
    as_json, as_text = ("json.dumps", partial(lines, json.dumps)), ("joining the text", partial(lines, text_of))
    yield case("export jsonl", *as_json, library=partial(read, "text"), command=["export", "-o", "out"])
    yield case("export changes", *as_json, command=["export", "--since", "0", "-o", "out"])
    yield case("export records", *as_json, command=["export", "--format", "records", "-o", "out"])
    yield case("export markdown", *as_text, library=partial(read, "markdown"), command=["export", "-o", "out.md"])
    yield case(
        "export urls",
        "listing the URLs",
        partial(lines, lambda each: each["url"]),
        command=["export", "--format", "urls"],
    )
    yield case("export csv", "csv.writer", table, command=["export", "-o", "out.csv"])
    yield case("export warc", "gzip of each page", bodies, command=["export", "-o", "out.warc.gz"])
    yield case(
        "export a folder",
        "writing with fsync",
        partial(write_files, inputs),
        command=["export", "--format", "markdown", "-o", "out/"],
    )


def curation(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    def delete(glob: str, finish: str) -> None:
        with closing(sqlite3.connect(inputs.plain)) as kept, closing(sqlite3.connect("bare.db")) as db:
            kept.backup(db)
            db.executescript(f"BEGIN; DELETE FROM documents WHERE url GLOB '*{glob}'; {finish}")

    case, rule = partial(Case, database=inputs.plain and inputs.database), "/*7.html"
    yield case(
        "exclude a tenth",
        "a copy and DELETE",
        partial(delete, rule, "COMMIT"),
        library=lambda crawler: crawler.exclude(SOURCE, [rule]),
        command=["exclude", rule],
        console=("exclude", {"source": SOURCE, "patterns": [rule]}),
    )
    yield case(
        "preview that",
        "a copy and DELETE",
        partial(delete, rule, "ROLLBACK"),
        console=("preview", {"source": SOURCE, "action": "exclude", "patterns": [rule]}),
    )
    yield case(
        "remove",
        "a copy, DELETE and VACUUM",
        partial(delete, "", "COMMIT; VACUUM"),
        library=lambda crawler: crawler.remove(SOURCE),
        command=["remove", SOURCE],
        console=("remove", {"source": SOURCE}),
    )
