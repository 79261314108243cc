"""Reads Markdown: CommonMark with GitHub's additions, front matter and stray HTML."""

import re
from collections.abc import Iterable
from typing import Any

import pyromark
from selectolax.lexbor import LexborHTMLParser

from asynccrawl.errors import NodeError
from asynccrawl.extraction import styled
from asynccrawl.extraction.blocks import Block, Reading
from asynccrawl.extraction.tables import table_block
from asynccrawl.extraction.text.inline import SPAN_KINDS, Inline
from asynccrawl.markdown.spans import Span
from asynccrawl.model import Reason

_DEEPEST = 100
_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_GFM
)
_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?=(?:#.*\n)*[\w-]+ *[:=])((?:.*\n)*?)\1 *(?:\n|$)")
_FIELD = re.compile(r"""^(title|description|author|lang|language) *[:=] *(["']?)([^|>\s].*)\2$""", re.M)
_HEADING_ID = re.compile(r" ?\{ ?#([\w.:-]+) ?\}$")


def read_markdown(text: str) -> Reading:
    fields = {}
    if found := _FRONT_MATTER.match(text := text.lstrip("\n")):
        fields = {name: value for name, _, value in _FIELD.findall(found[2])}
        text = text[found.end() :]
    # The parser refuses lone surrogates.
    blocks = _Builder().read(pyromark.events(text.encode(errors="ignore").decode(), options=_OPTIONS))
    return Reading(blocks, fields.pop("title", None), fields.pop("lang", fields.pop("language", None)), fields)


class _Builder:
    """Makes blocks of the parser's events. A list is one block, until code or a table interrupts it."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._inline = Inline()
        self._quotes: list[str] = []
        self._numbers: list[int | None] = []  # the next one of each open list, or None for bullets
        self._indents = [""]
        self._rows: list[list[str]] = []
        self._language = ""

    def read(self, events: Iterable[Any]) -> list[Block]:
        """An event is a name, or a name with its value. So is the tag that starts or ends."""
        inline = self._inline
        for event in events:
            if type(event) is str:
                inline.end_line(hard=event != "SoftBreak")
            elif "Text" in event:
                inline.write(event["Text"])
            elif "Start" in event:
                if (tag := event["Start"]) not in ("TableCell", "Paragraph"):
                    tag, detail = (tag, None) if type(tag) is str else tag.popitem()
                    (inline.open if tag in SPAN_KINDS else self._start)(tag, detail)
            elif "End" not in event:
                inline.add(*event.popitem())
            elif (tag := event["End"]) == "TableCell":
                self._rows[-1].append(inline.take())
            else:
                tag, detail = (tag, None) if type(tag) is str else tag.popitem()
                inline.close(tag) if tag in SPAN_KINDS else self._end(tag, detail)
        return self._blocks

    def _start(self, tag: str, detail: Any) -> None:
        if tag == "Item":
            number = self._numbers[-1]
            marker = "- " if number is None else f"{number}. "
            self._numbers[-1] = None if number is None else number + 1
            self._inline.start_line(self._indents[-1] + marker)
            self._indents.append(self._indents[-1] + " " * len(marker))
            self._inline.indent = self._indents[-1]
        elif tag in ("TableHead", "TableRow"):
            self._rows.append([])
        elif tag in ("CodeBlock", "Table", "HtmlBlock"):
            self._flush()
            self._inline.start_line("")
            self._language = detail["Fenced"].strip().partition(" ")[0] if isinstance(detail, dict) else ""
        elif tag == "List":
            self._numbers.append(detail)
        elif tag == "BlockQuote":
            self._quotes.append("" if self._numbers else str(len(self._blocks)))
            if detail:
                self._inline.write(f"{detail}: ")
        elif tag == "FootnoteDefinition":
            self._inline.write(f"[{detail}] ")
        if tag in ("List", "BlockQuote") and len(self._quotes) + len(self._numbers) > _DEEPEST:
            raise NodeError(Reason.UNREADABLE, "the Markdown's lists or quotes are nested too deeply")

    def _end(self, tag: str, detail: Any) -> None:
        if tag == "Item":
            self._indents.pop()
            self._inline.indent = self._indents[-1]
        elif tag == "List":
            self._flush() if len(self._numbers) == 1 else self._inline.end_line()
            self._numbers.pop()
        elif tag == "Heading" and not self._numbers:
            text = styled.collapse(self._inline.take())
            named = _HEADING_ID.search(text) if text.endswith("}") else None
            text, anchor = (styled.substitute(_HEADING_ID, "", text), named[1]) if named else (text, None)
            self._blocks.append(Block("heading", text, level=int(detail[1]), anchor=anchor))
        elif tag in ("Paragraph", "Heading"):
            self._inline.end_line() if self._numbers else self._flush()
        elif tag == "CodeBlock":
            self._add(Block("code", self._inline.take().rstrip("\n"), language=self._language))
        elif tag == "Table":
            self._add(table_block(self._rows, 1))
            self._rows = []
        elif tag == "HtmlBlock":
            self._add(_html(self._inline.take()))
        elif tag == "BlockQuote":
            self._quotes.pop()

    def _flush(self) -> None:
        text = self._inline.take()
        if text or styled.spans_of(text):
            self._add(Block("list" if self._numbers else "text", text))

    def _add(self, block: Block) -> None:
        self._blocks.append(block)
        if not (self._quotes or self._numbers):
            return
        around = [Span(0, len(block.text), "quote", serial) for serial in self._quotes if serial]
        if self._indents[-1] and block.kind != "list":
            around.append(Span(0, len(block.text), "item", self._indents[-1]))
            self._inline.end_line()
        block.spans = [*around, *block.spans]


def _html(markup: str) -> Block:
    tree = LexborHTMLParser(re.sub(r"(?i)(?=<(?:p|div|br|li|t[rdh]|h[1-6])\b)", " ", markup))
    tree.strip_tags(["script", "style"])
    text = " ".join(tree.text().split())
    heading = re.fullmatch(r"\s*<h([1-6])\b(?:(?!</h).)*</h\1>\s*", markup, re.I | re.S)
    return Block("heading", text, level=int(heading[1])) if heading else Block("text", text)
