"""Reading each format. LibreOffice writes the Office files and the PDF, which are kept in the cache."""

import csv
import io
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from pathlib import Path

import anydoc
import office_oxide
import pypdfium2
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

import asynccrawl
from benchmarks import generated, sites
from benchmarks.features.inputs import Inputs, Missing, html, row, section
from benchmarks.features.interfaces import Case, run

SECTIONS, ROWS, SLIDES = 30, 1000, 20
COLUMNS = ["Id", "Name", "Price", "Day", "Note"]
# What LibreOffice makes each format from, and its filter where the extension does not tell.
CONVERTED = {
    "pdf": "odt",
    "docx": "odt",
    "doc": "odt",
    "odt": "html",
    "rtf": "odt",
    "epub": "odt",
    "pptx": "pptx",
    "ppt": "pptx",
    "odp": "pptx",
    "xlsx": "csv",
    "xls": "csv",
    "ods": "csv",
}
FLOORS: dict[str, tuple[str, Callable[[bytes], object]]] = {
    "html": ("lexbor's text", lambda data: LexborHTMLParser(data).text()),
    "md": ("markdown-it-py's parse", lambda data: MarkdownIt().enable("table").parse(data.decode())),
    "txt": ("splitting into words", lambda data: data.decode().split()),
    "json": ("json, loads and dumps", lambda data: json.dumps(json.loads(data))),
    "pdf": ("PDFium's text", lambda data: [p.get_textpage().get_text_range() for p in pypdfium2.PdfDocument(data)]),
}


def reading(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    if not shutil.which("soffice"):
        raise Missing("LibreOffice writes the files: apt-get install libreoffice-{writer,calc,impress}")
    for kind in (*FLOORS, "csv", *(each for each in CONVERTED if each != "pdf")):
        data = (path := file(kind, inputs.size)).read_bytes()
        beside, floor = FLOORS.get(
            kind, ("anydoc", partial(anydoc.to_markdown_bytes, format=anydoc.format_from_extension(kind)))
        )
        yield Case(
            f"read {kind}",
            beside,
            partial(floor, data),
            library=lambda _, data=data, name=path.name: asynccrawl.extract(data, url=name),
            command=["read", path],
            api=("scrape", {"url": (url := inputs.publish(path))}),
            mcp=("fetch", {"url": url}),
            repeatable=True,
        )


def file(kind: str, size: int) -> Path:
    """Return a file of this format. Its folder is named for the text, so a change to that makes new files."""
    markdown = "# Handbook\n\n" + "".join(map(section, range(SECTIONS * size)))
    path = sites.CACHE / "features" / sha256(markdown.encode()).hexdigest()[:12] / f"handbook.{kind}"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        if kind not in CONVERTED:
            path.write_text(_text(kind, markdown, size))
            return path
        if kind == "pptx":
            slides = (
                f"# Slide {n}\n\n- " + "\n- ".join(generated.paragraphs(n)[0].split(". ")) for n in range(SLIDES * size)
            )
            office_oxide.create_from_markdown("\n\n".join(slides), "pptx", source := Path(scratch, path.name))
        else:
            source = file(CONVERTED[kind], size)
        reader = ["--infilter=HTML (StarWriter)"] * (source.suffix == ".html")
        profile = f"-env:UserInstallation={(sites.CACHE / 'features/libreoffice').as_uri()}"
        run(["soffice", profile, "--headless", *reader, "--convert-to", kind, "--outdir", path.parent, source])
    return path


def _text(kind: str, markdown: str, size: int) -> str:
    rows = list(map(row, range(ROWS * size)))
    csv.writer(table := io.StringIO()).writerows([COLUMNS, *rows])
    return {
        "md": markdown,
        "html": f"<!doctype html><meta charset=utf-8><title>Handbook</title><main>{html(markdown)}</main>",
        "txt": "\n\n".join(text for number in range(SECTIONS * size) for text in generated.paragraphs(number)),
        "csv": table.getvalue(),
        "json": json.dumps([dict(zip(COLUMNS, each, strict=True)) for each in rows]),
    }[kind]
