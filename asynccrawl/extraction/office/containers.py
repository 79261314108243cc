"""Opens the ZIP archives that most Office files are, within a limit, and streams their XML."""

import re
import sys
from collections.abc import Iterator, Mapping
from io import BytesIO
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from lxml import etree

from asynccrawl.errors import NodeError
from asynccrawl.extraction.grids import Budget
from asynccrawl.model import Reason

_CHUNK = 1 << 18
_MEDIA = re.compile(r"/media/|\.(png|jpe?g|gif|mp[34]|otf|ttf)$", re.I)


Element = tuple[str, str, dict[str, str], str]
"""An XML element that has just ended: its name, its parent's, its attributes and its text.

Names have no prefix, so strict and transitional files read alike.
"""


def open_archive(data: bytes, limit: int) -> ZipFile:
    """Open a ZIP file whose parts together have been seen to inflate to no more than `limit` bytes."""
    archive = ZipFile(BytesIO(data))
    Budget(limit).spend(sum(part.file_size for part in archive.infolist()))
    budget = Budget(limit)
    for part in archive.infolist():
        if part.flag_bits & 1:
            raise NodeError(Reason.ENCRYPTED, "the archive is protected by a password")
        if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise NodeError(Reason.UNREADABLE, "the archive is compressed in a way that Office never uses")
        part.file_size = sys.maxsize  # zipfile stops at the size in the header, which may lie
        with archive.open(part) as stream:
            while chunk := stream.read(_CHUNK):
                budget.spend(len(chunk))
    return archive


def without_media(archive: ZipFile, changed: Mapping[str, bytes]) -> bytes:
    """Copy a checked archive for another library to read, with some parts changed, and its media left empty."""
    copy = BytesIO()
    with ZipFile(copy, "w") as target:
        for name in dict.fromkeys(archive.namelist()):
            target.writestr(name, b"" if _MEDIA.search(name) else changed.get(name) or archive.read(name))
    return copy.getvalue()


def parsed(part: bytes) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    return etree.fromstring(part or b"<none/>", parser)


def elements(archive: ZipFile, name: str) -> Iterator[Element]:
    """Yield the elements of an XML part as they end, without building a tree."""
    ended: list[Element] = []
    opened: list[tuple[str, dict[str, str]]] = [("", {})]
    text: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        opened.append((tag.rpartition(":")[2] if ":" in tag else tag, attributes))
        text.clear()
        if len(opened) > 100:
            raise ValueError(f"{name} is nested too deeply")

    def end(_: str) -> None:
        tag, attributes = opened.pop()
        ended.append((tag, opened[-1][0], attributes, "".join(text)))
        text.clear()

    def refuse_doctype(*_: object) -> None:
        raise ValueError(f"{name} has a DOCTYPE")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text.append
    parser.StartDoctypeDeclHandler = refuse_doctype
    with archive.open(name) as stream:
        while True:
            chunk = stream.read(_CHUNK)
            parser.Parse(chunk, not chunk)
            yield from ended
            ended.clear()
            if not chunk:
                return
