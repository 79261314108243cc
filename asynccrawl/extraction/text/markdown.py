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
from asynccrawl.extraction.text.inline import Inline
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
    blocks = _Builder().read(pyromark.events(text, options=_OPTIONS))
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
        inline = self._inline
        for event in events:
            if isinstance(event, str):
                inline.end_line(hard=event != "SoftBreak")
                continue
            [(name, value)] = event.items()
            if name == "Text" or name == "Html":
                inline.write(value)
            elif name == "Start":
                tag, detail = (value, None) if isinstance(value, str) else value.popitem()
                if not inline.open(tag, detail):
                    self._start(tag, detail)
            elif name == "End":
                tag, detail = (value, None) if isinstance(value, str) else value.popitem()
                if not inline.close(tag):
                    self._end(tag, detail)
            else:
                inline.add(name, value)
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
        if len(self._quotes) + len(self._numbers) > _DEEPEST:
            raise NodeError(Reason.UNREADABLE, "the Markdown's lists or quotes are nested too deeply")

    def _end(self, tag: str, detail: Any) -> None:
        if tag == "TableCell":
            self._rows[-1].append(self._inline.take())
        elif tag == "Item":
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
        around = [Span(0, len(block.text), "quote", serial) for serial in self._quotes if serial]
        if self._indents[-1] and block.kind != "list":
            around.append(Span(0, len(block.text), "item", self._indents[-1]))
            self._inline.end_line()
        if around:
            block.spans = [*around, *block.spans]
        self._blocks.append(block)


def _html(markup: str) -> Block:
    tree = LexborHTMLParser(re.sub(r"(?i)(?=<(?:p|div|br|li|t[rdh]|h[1-6])\b)", " ", markup))
    tree.strip_tags(["script", "style"])
    text = " ".join(tree.text().split())
    heading = re.fullmatch(r"\s*<h([1-6])\b(?:(?!</h).)*</h\1>\s*", markup, re.I | re.S)
    return Block("heading", text, level=int(heading[1])) if heading else Block("text", text)
