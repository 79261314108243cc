"""Rendering a page's Markdown gives back its text and its structure."""

import random
from html import escape

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

RENDERER = MarkdownIt().enable(["table", "strikethrough"])
WORDS = [
    *("pump", "seal", "a*b*c", "__init__", "<b>", "&amp;", "[x](http://h/)", "![i]", "`", "~~", "|", "\\", "1.", "2)"),
    *("-", "+", "#", ">", "===", "---", "```", "<!--", "a_b", "*", "é", "中文", "[a]", "<http://h/>", "$5"),
]
STRUCTURE = {"h2", "ul", "ol", "li", "blockquote", "pre", "table", "td", "th", "strong", "em", "code", "s", "a"}


def words(rng):
    return escape(" ".join(rng.choices(WORDS, k=rng.randint(1, 4))))


def phrases(rng, tags=("strong", "em", "code", "s", "a")):
    parts = [words(rng)]
    for _ in range(rng.randrange(3) if tags else 0):
        tag = rng.choice(tags)
        inner = phrases(
            rng, () if tag == "code" else tuple(each for each in tags if each != tag and rng.random() < 0.3)
        )
        attributes = f' href="http://h.test/{rng.randrange(99)}"' * (tag == "a")
        parts += [f"<{tag}{attributes}>w {inner} w</{tag}>", words(rng)]
    return " ".join(parts)


def block(rng, depth):
    match rng.choice(["p", "p", "pre", "table", *(["ul", "ol", "blockquote"] if depth < 3 else [])]):
        case "p":
            return f"<p>{phrases(rng)}{rng.choice(['', '<br>' + words(rng)])}</p>"
        case "pre":
            return f"<pre><code>{words(rng)}\n\n  {words(rng)}\n{words(rng)}</code></pre>"
        case "table":
            rows = [rng.choice(["th", "td"]), *["td"] * rng.randint(1, 3)]
            return "<table>" + "".join(f"<tr><{tag}>{phrases(rng)}<{tag}>{phrases(rng)}" for tag in rows) + "</table>"
        case "blockquote":
            return f"<blockquote>{blocks(rng, depth + 1)}</blockquote>"
        case tag:
            items = (
                rng.choice([phrases(rng), phrases(rng) + blocks(rng, depth + 1), block(rng, depth + 1)]) for _ in "ab"
            )
            return f"<{tag}>{''.join(f'<li>{item}</li>' for item in items)}</{tag}>"


def blocks(rng, depth):
    return "".join(block(rng, depth) for _ in range(rng.randint(1, 2)))


def shown(markup):
    """Return each word with the elements around it."""
    found = []
    for node in LexborHTMLParser(markup).body.traverse(include_text=True):
        if node.is_text_node:
            around, parent = [], node.parent
            while parent:
                around += [parent.tag + parent.attributes.get("href", "")] if parent.tag in STRUCTURE else []
                parent = parent.parent
            found += [(word, around) for word in node.text_content.split()]
    return found


@pytest.mark.parametrize("size", [1200, 300])
def test_markdown_renders_as_the_page(read, size):
    for seed in range(80):
        rng = random.Random(seed)
        title = phrases(rng, ("em", "code", "a"))
        markup = f"<h1>Pumps</h1>{blocks(rng, 0)}<h2>{title}</h2>{blocks(rng, 0)}"
        markdown = read(f"<main>{markup}</main>", content="main", paragraph_size=size).markdown
        assert shown(RENDERER.render(markdown)) == shown(markup), seed
