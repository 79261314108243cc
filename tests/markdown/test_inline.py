import random
import re

import pytest
from markdown_it import MarkdownIt

from asynccrawl import Document, Paragraph
from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.paragraphs import build_paragraphs
from asynccrawl.extraction.styled import Styled, collapse, join, marked
from asynccrawl.extraction.tables import table_block
from asynccrawl.markdown.spans import Span

PARSER = MarkdownIt().enable(["table", "strikethrough"])
SIGNS = [*"*_`[]()<>!&#\\~|-+=:.;$\"'1a中 ", " ", " ", "word", "&amp;", "<b>", "](http://x)", "1. ", "__", "é"]


def image(url, alt=""):
    return Styled("", [Span(0, 0, "image", url, alt)])


def document(*blocks, size=1200):
    return Document(paragraphs=build_paragraphs(blocks, size))


def phrase(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 4)):
        if depth < 3 and rng.random() < 0.4:
            kind = rng.choice(["link", "strong", "emphasis", "code", "strike"])
            parts.append(marked(kind, phrase(rng, depth + 1), "http://h/a_(b)&copy;" * (kind == "link")))
        else:
            parts.append(image("http://h/i", rng.choice(SIGNS)) if rng.random() < 0.05 else rng.choice(SIGNS))
    return join(parts)


@pytest.mark.parametrize("kind", ["text", "heading", "list", "table"])
def test_any_marked_text_renders_as_itself(kind):
    rng = random.Random(kind)
    for _ in range(1500):
        if not (text := collapse(phrase(rng))) or (kind == "list" and text.startswith(("[ ] ", "- ", "1. ", "11. "))):
            continue
        block = Block(kind, join(["- ", text]) if kind == "list" else text, level=1)
        markdown = document(table_block([[text]], 1) if kind == "table" else block).markdown
        (line,) = [token for token in PARSER.parse(markdown) if token.type == "inline"]
        assert not any(token.type == "html_inline" for token in line.children), markdown
        assert {token.attrs["href"] for token in line.children if "href" in token.attrs} <= {"http://h/a_(b)&copy;"}
        shown = "".join("~~" if token.tag == "s" else token.content for token in line.children if token.tag != "img")
        assert shown.split() == text.split(), (markdown, getattr(text, "spans", None))


@pytest.mark.parametrize(
    ("parts", "markdown"),
    [
        (["snake_case, a*b*c, 2 * 3 and __init__"], r"snake_case, a\*b\*c, 2 * 3 and \_\_init\_\_"),
        ([marked("strong", "Note:"), "text"], "**Note**:text"),
        (
            [marked("strong", join(["see ", marked("link", "this", "http://h/"), " "])), "now"],
            "**see [this](http://h/)** now",
        ),
        ([marked("code", marked("link", "f()", "http://h/"))], "[`f()`](http://h/)"),
        ([marked("link", "run", "javascript:alert(1)"), image("data:image/png,x")], "run"),
        ([marked("link", image("http://h/i", "Plan"), "http://h/"), " x"], "[![Plan](http://h/i)](http://h/) x"),
        ([marked("strike", "90"), " 65, ", marked("math", "r^2")], "~~90~~ 65, $`r^2`$"),
    ],
)
def test_markup_is_written_as_a_person_would(parts, markdown):
    assert document(Block("text", join(parts))).markdown == markdown


def test_blocks_that_were_split_are_whole_again():
    blocks = [
        Block("heading", marked("code", "pump"), level=1),
        Block("text", image("http://h/i")),
        Block("text", join([marked("emphasis", "It turns. " * 20), "The end."])),
        Block("code", "\n".join(f"step({n})" + "\n" * (n % 3) for n in range(28)), language="py"),
        table_block(
            [["a", marked("code", "b")], *([str(n), marked("link", "x|y", "http://h/")] for n in range(30))], 1
        ),
        Block("list", "\n".join(f"{n}. step\n   - part" for n in range(1, 10))),
    ]
    whole, split = document(*blocks, size=10_000), document(*blocks[:1], *blocks[2:], size=80)
    assert whole.markdown.startswith("# `pump`\n\n![](http://h/i)\n\n*It turns.")
    assert len(split.paragraphs) > 12
    assert split.markdown == whole.markdown
    assert all(each.markdown.startswith("| a | `b` |\n|---|---|") for each in split.paragraphs if "x\\|y" in each.text)


def test_a_paragraph_without_spans_keeps_its_blocks():
    text = "Use a*b.\n\n- one\n  - two\n\n```c\n*p\n\n*q\n```\n\n| a | b |"
    assert Paragraph("1", text).markdown == text.replace("a*b", r"a\*b").replace("| a", "|  |  |\n|---|---|\n| a")


def test_redacting_a_paragraph_leaves_no_target_behind():
    text = join([marked("code", "Write"), " to ", marked("link", "Ann", "mailto:ann@h.test")])
    (paragraph,) = document(Block("text", text)).paragraphs
    assert paragraph.replace(anchor="x").markdown == "`Write` to [Ann](mailto:ann@h.test)"
    assert paragraph.replace(text=re.sub(r"\S+@\S+", "", paragraph.text)).markdown == "`Write` to Ann"
    assert paragraph.replace(text="Do not write").markdown == "Do not write"
