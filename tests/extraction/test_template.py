"""Taking blocks out of a page's paragraphs."""

import random
from array import array

import pytest

from asynccrawl import Extraction
from asynccrawl.extraction.html import parse_html
from asynccrawl.extraction.html.document import outlined_document
from asynccrawl.extraction.paragraphs import paragraph_id
from asynccrawl.extraction.template.census import Sample, ballot, sections
from asynccrawl.extraction.template.outline import BRIEF, Doubt, numbers, pack_doubts
from asynccrawl.extraction.template.trimming import Trim, trim, untrim
from tests.support.sites import prose

URL = "http://a.test/"


def read(markup, size=1200):
    dom = parse_html(markup.encode(), "text/html", URL)
    return outlined_document(dom, URL, Extraction(content="body", paragraph_size=size))


def trimmed(before, body, after, size=1200):
    """The page, less whatever it shares with one that has another body."""
    document, outline = read(before + body + after, size)
    other = read(f"{before}<div class=own><h2>Other</h2><p>{prose('other')}</p></div>{after}", size)[1]
    result, outline = trim(document, outline, Trim(set(numbers(other.marks))))
    assert untrim(result, outline) == document
    copies = {}
    assert all(each.id == paragraph_id(None, each.headings, each.text, copies) for each in result.paragraphs)
    return result


@pytest.mark.parametrize("seed", range(40))
def test_a_trimmed_page_reads_like_one_without_its_frame(seed):
    rng = random.Random(seed)
    frame = [
        f"<div class=slogan>Pumps that <b>last</b>, {prose('slogan')[: rng.choice([50, 300])]}.</div>",
        "<ul class=more>" + "".join(f"<li><a href=/{n}>The page with the number {n}</a>" for n in range(9)) + "</ul>",
        "<div class=box><h2>Our letter</h2><div>It comes <i>monthly</i>, and it says very little.</div></div>",
    ]
    parts = [f"<p>A <a href=/{n}>link</a> and <em>more</em>. {prose(n)}</p>" for n in range(rng.choice([1, 3, 60]))]
    body = f"<div class=own><h2>The <code>pump</code></h2>{''.join(parts)}</div>"
    rng.shuffle(frame)
    cut, size = rng.randint(0, 3), rng.choice([100, 1200])
    before = rng.choice(["", "<h1>The Works</h1>"]) + "".join(frame[:cut])
    result = trimmed(before, body, "".join(frame[cut:]), size)
    assert result.markdown == read(body, size)[0].markdown


def test_a_heading_of_the_pages_own_outlives_what_was_under_it():
    body = f"<div class=own><h2>Pump</h2><p>{prose('pump')}</p><h3>Reviews (3)</h3></div>"
    assert trimmed("", body, "<div><a href=/write>Write one yourself</a></div>").text.endswith("Reviews (3)")


def test_a_dropped_heading_does_not_copy_the_paragraphs_under_it():
    body = "".join(f"<h2>Part {n}</h2><p>{prose(n)}</p>" for n in range(20))
    document, outline = read(f"<h1>The <b>Works</b></h1><div class=own>{body}</div>")
    result, outline = trim(document, outline, Trim(numbers(outline.marks)[:1]))
    assert "Works" not in result.markdown
    assert untrim(result, outline) == document
    assert len(outline.undo) < len(document.text) / 3


def test_a_sample_does_not_depend_on_the_order_of_its_pages():
    rng, found = random.Random(0), set()
    pages = [array("q", [mark for mark in range(1, 40) if rng.random() < 0.5]).tobytes() for _ in range(1000)]
    ballots = [ballot(f"/{n}", marks, b"") for n, marks in enumerate(pages)]
    for _ in range(3):
        sample = Sample("")
        for each in rng.sample(ballots, len(ballots)):
            sample.add([each])
        found.add(frozenset(sample.template()))
    assert len(found) == 1
    assert 5 < len(found.pop()) < 35


@pytest.mark.parametrize(
    ("mark", "pages", "kept_on"),
    [
        (7, "s" * 11, "one"),
        (7, "s" * 10, "all"),
        (7, "ddd", "one"),
        (7, "dd-", "one"),
        (7, "dd", "all"),
        (7, "d-", "all"),
        (7, "bbb", "all"),
        (7, "d--", "none"),
        (7, "dpp", "all"),
        (7, "ds---", "one"),
        (7, "b---", "one"),
        (7, "s---", "all"),
        (BRIEF, "ddddd-----", "all"),
        (BRIEF, "dddddd-----", "one"),
        (BRIEF, "d--", "none"),
    ],
)
def test_how_many_of_twenty_pages_make_a_template(mark, pages, kept_on):
    """Extraction is (s)ure of a block, (d)oubts it, doubts it as the (b)ody, or leaves out all (-) or (p)art of it."""
    sample, packed = Sample(""), array("q", [mark]).tobytes()
    outlines = {
        "s": (packed, b""),
        "d": (packed, pack_doubts([], [Doubt(mark, False, [1, 2])])),
        "b": (packed, pack_doubts([], [Doubt(mark, True, [1, 2])])),
        "-": (b"", pack_doubts([1, 2, 3], [])),
        "p": (b"", pack_doubts([2, 3], [])),
        " ": (b"", b""),
    }
    sample.add([ballot(f"/{n}", *outlines[each]) for n, each in enumerate(pages.ljust(20))])
    assert {True: "one", False: "none", None: "all"}[sample.template().get(mark)] == kept_on


def test_a_label_stays_with_its_value():
    label = "<div class=label>Price</div><div class=value>{} pounds</div>".format
    document, outline = read(f"<h1>Pump</h1><p>{prose('a')}</p>{label(12)}")
    shared = set(numbers(read(label(30))[1].marks))
    assert trim(document, outline, Trim(shared))[0] == document


@pytest.mark.parametrize(
    ("key", "expected"),
    [("/", ("",)), ("/a/b/c?d=/e/", ("", "/a/", "/a/b/")), ("//b.test/", ("//b.test",)), ("//b/a/", ("//b", "//b/a/"))],
)
def test_sections(key, expected):
    assert sections(key) == expected
