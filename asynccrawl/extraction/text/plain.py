"""Reads plain text."""

import re
from itertools import pairwise

from w3lib.encoding import html_encoding, http_content_type_encoding, to_unicode

from asynccrawl.errors import NodeError
from asynccrawl.extraction.blocks import Block, Reading
from asynccrawl.model import Reason

_UTF_8_LABEL = re.compile(r"""charset=["']?utf-?8["']?""", re.I)
_UNDERLINED = re.compile(r"(?:[=*#-]{3,}\n)?(\S.{0,150})\n([=~^*#-])\2{2,}(?:\n|$)")
_OWN_LINE = re.compile(r"\s|[-*•>|#] |\d+[.)] |\S+: |[\[\d][\d:/-]{7}")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")


def decode(data: bytes, content_type: str | None, url: str | None, encoding: str | None) -> tuple[str, str | None]:
    """Return a file's text, and its encoding if that is a guess. `encoding` is the one that the user named."""
    # Servers call every file UTF-8, so only another label says anything.
    label = f"text/plain; charset={encoding}" if encoding else _UTF_8_LABEL.sub("", content_type or "")
    used = html_encoding(label, data.replace(b"<", b" "), url=url)  # a text only quotes a <meta charset>
    text = to_unicode(data, used).removeprefix("\ufeff")
    if text.count("\0", 0, 400) > len(text[:400]) / 4:
        cause = "it is UTF-16 with no byte-order mark (set --encoding utf-16le or utf-16be), or UTF-32"
        raise NodeError(Reason.UNREADABLE, cause)
    return text, None if used.startswith("utf") or http_content_type_encoding(label) else used


def as_text(data: bytes | str) -> str:
    """Return a file's text, with its lines ended by a line feed alone."""
    text = decode(data, None, None, None)[0] if isinstance(data, bytes) else data
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def unfenced(text: str) -> str:
    """Take data out of the Markdown fence that it was copied with."""
    found = re.fullmatch(r"```\w* *\n(.*)\n```", text.strip(), re.S)
    return "\n" + found[1] if found else text


def read_plain(text: str) -> Reading:
    """Blank lines part the blocks, and an underlined line is a heading."""
    blocks = []
    underlines: list[str] = []
    text = "\n".join(line.rstrip() for line in text.splitlines())
    for part in re.split(r"\n\n+", text.strip("\n")):
        if (found := _UNDERLINED.match(part)) and re.search(r"\w", found[1]):
            if found[2] not in underlines:
                underlines.append(found[2])
            blocks.append(Block("heading", found[1], level=underlines.index(found[2]) + 1))
            part = part[found.end() :]
        blocks.append(Block("text", _unwrapped(part.split("\n"))))
    return Reading(blocks)


def joint(before: str, after: str) -> str:
    """Return what belongs between two lines of one sentence: a space, in the scripts that use them."""
    return "" if _UNSPACED.match(before[-1:] + after[:1]) else " "


def _unwrapped(lines: list[str]) -> str:
    """Undo the line breaks that only kept prose within a margin."""
    margin = max(map(len, lines))
    if not 50 <= margin <= 100:
        return "\n".join(lines)
    parts = [lines[0]]
    for above, line in pairwise(lines):
        full = len(above) + 1 + len(line.partition(" ")[0]) > margin * 0.9
        wrapped = full and not _OWN_LINE.match(line) and "   " not in above.lstrip()
        parts += (joint(above, line) if wrapped else "\n", line)
    return "".join(parts)
