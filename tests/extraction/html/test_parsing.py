import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import to_unicode

from asynccrawl.errors import NodeError
from asynccrawl.extraction.html import parse_html
from asynccrawl.model import Reason
from tests.support import public_data


@pytest.mark.parametrize(
    ("data", "content_type", "text"),
    [
        ("<meta charset=shift_jis><p>返品①".encode("cp932"), "text/html", "返品①"),
        ("<p>é".encode(), "text/html", "é"),
        ("<p>é".encode(), None, "é"),
        ("<meta charset=utf-8><p>“é”".encode("cp1252"), "text/html; charset=latin1", "“é”"),
        ("<meta charset=koi8-r><p>é".encode("utf-8-sig"), "text/html; charset=latin1", "é"),
        ("<p>é".encode("utf-16"), "text/html; charset=utf-8", "é"),
        ("<p>Привет, как ваши дела сегодня?".encode("cp1251"), "text/html", "Привет, как ваши дела сегодня?"),
        (b"<p>a\xffb", "text/html; charset=utf-8", "a\ufffdb"),
        ("\ufeff<meta charset=koi8-r><p>é", None, "é"),
    ],
)
def test_decoding(data, content_type, text):
    assert parse_html(data, content_type, None).tree.body.text() == text


def test_invalid_bytes_anywhere_are_survived(read):
    page = b"<meta charset=utf-8><title>\xff</title><h1 id=\xff \xfe=1 class=\xfd>\xff</h1><x\xff><a href=\xff>\xff</a>"
    assert read(page, link_targets=True).text.startswith("\ufffd\n\n\ufffd")


# Text that reads differently in each encoding of the suite. Its cases assume windows-1252 when nothing is declared,
# where a browser guesses, so the text is one for which that is also the guess.
PROBE = b"caf\xe9 cr\xe8me br\xfbl\xe9e \x93\xe0 la fran\xe7aise\x94"
# The cases, counted from 0, in which w3lib departs from the suite. We leave decoding to it.
DIFFERENCES = {
    "tests1": {
        11: "it forgives a space after Content-Type in http-equiv, and uses the encoding that the author meant",
        12: "the same, with the attributes in the other order",
        54: "a meta element in a script's text declares nothing",
        55: "nor does one in a script of plain text",
        56: "nor one in a style sheet",
    },
    "tests2": {
        4: "it takes the encoding from a meta element that is never closed",
        10: "it ignores a label in single quotes inside `content` and guesses, so a page in UTF-8 is still read right",
    },
}


@pytest.mark.parametrize(("name", "count"), [("tests1", 59), ("tests2", 22), ("test-yahoo-jp", 1)])
def test_html5lib_encoding_suite(name, count):
    cases = re.findall(rb"(?s)#data\n(.*?)\n#encoding\n(\S+)", public_data(f"encoding/{name}.dat").read_bytes())
    assert len(cases) == count
    differing = []
    for number, (data, encoding) in enumerate(cases):
        markup = parse_html(data + b"\n" + PROBE, "text/html", None).tree.raw_html.decode(errors="replace")
        if not markup.endswith(to_unicode(PROBE, encoding.decode())):
            differing.append(number)
    assert differing == list(DIFFERENCES.get(name, ()))


@pytest.mark.parametrize(
    "unit", ["<div>", "<span>", "<ul><li>", "<table><tr><td>", "<DIV class=a>some text ", "<div/>"]
)
@pytest.mark.parametrize("end", ["", "</div>"])
def test_absurd_nesting_is_refused(unit, end):
    with pytest.raises(NodeError, match="more than 10,000 deep") as raised:
        parse_html(unit * 100_000 + end * 100_000, None, None)
    assert raised.value.reason is Reason.UNREADABLE


@pytest.mark.parametrize("unit", ["<g>", "<g>/>", "<path/></svg><div/>", "<div/>", "<span/><x-y/>"])
def test_nesting_counts_in_a_drawing_and_after_it(unit):
    with pytest.raises(NodeError, match="more than 10,000 deep"):
        parse_html("<svg>" + unit * 100_000, None, None)


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        ("", "<p>x"),
        ("", "x<br>"),
        ("<table>", "<tr><td><font>x"),
        ("<svg>", "<path/>"),
        ("<svg>", "<g/><image/>"),
        ("<script>", "'<div>'"),
        ("<!--", "<b>"),
    ],
)
def test_a_long_page_of_unclosed_tags_is_not_deep(start, unit):
    assert parse_html(start + unit * 30_000, None, None).tree.body is not None


@pytest.mark.parametrize("tag", ["div", "font", "ul><li", "table><tr><td", "a href=x><div"])
def test_deep_nesting_loses_no_text(read, tag):
    text = read("<main>" + "".join(f"<{tag}>w{n}w " for n in range(1500)), content="main").text
    assert re.findall(r"w(\d+)w", text) == [str(n) for n in range(1500)]


@pytest.mark.parametrize("tag", ["x-y", "span", "div"])
@pytest.mark.parametrize(
    ("start", "settings"),
    [
        ("<nav>", {"keep": ["p"]}),
        ("<div class=a-table><div class=header>a</div><div class=header>b</div><div>c</div><div>", {}),
    ],
)
def test_the_deepest_page_fits_on_a_small_stack(read, head, tag, start, settings):
    before = threading.stack_size(512 * 1024)
    try:
        with ThreadPoolExecutor(1) as thread:
            document = thread.submit(read, f"{head}<main>{start}{f'<{tag}>' * 9000}<p>The bottom", **settings).result()
    finally:
        threading.stack_size(before)
    assert "The bottom" in document.text


def test_deep_shadow_roots_are_refused(read):
    with pytest.raises(NodeError, match="too deep"):
        read("<x-y><template shadowrootmode=open>" * 2000)


@pytest.mark.parametrize("unit", ["<p><font size={0}>w{0}w</p>", "<div><B class=c{0}><i id={0}>w{0}w</div>"])
def test_formatting_that_piles_up_is_not_copied(read, unit):
    markup = "".join(map(unit.format, range(9000)))
    assert len(parse_html(markup, None, None).tree.css("*")) < 30_000
    assert len(re.findall(r"w\d+w", read(markup, content="body").text)) == 9000


def test_no_part_of_a_removed_tag_becomes_text():
    markup = "".join(f"<p><font size={number} title='a>b'>w</p>" for number in range(9000))
    assert parse_html(markup, None, None).tree.body.text() == "w" * 9000


def test_formatting_piles_up_after_a_drawing_too():
    markup = "<svg>" + "".join(f"<p><b id='{number}'/>w</p>" for number in range(3000))
    assert len(parse_html(markup, None, None).tree.css("b")) < 100


def test_a_heavy_formatting_element_is_not_copied():
    markup = f"<p><b title={'x' * 100_000}>" + "<p>word" * 20_000
    assert len(parse_html(markup, None, None).tree.css("b")) < 100


@pytest.mark.parametrize("attribute", [" a{}", " a{}=1", ' a{}=">"', "/a{}='<'"])
def test_attributes_past_the_limit_are_cut(attribute):
    tree = parse_html(f"<p>One<div{''.join(map(attribute.format, range(40_000)))}>two</div>", None, None).tree
    assert len(tree.css_first("div").attributes) <= 512
    assert tree.body.text() == "Onetwo"


def test_attributes_are_counted_as_the_parser_counts_them():
    rng = random.Random(3)
    spellings = [" a{} ", " a{}=b ", " a{} = 'b c' ", ' a{}=b="c ', " a{}=\v' ", ' a{}=""', "/a{}= b/c ", "\f'{}=\"'\""]
    for _ in range(100):
        attributes = "".join(rng.choice(spellings).format(at) for at in range(rng.randint(480, 540)))
        markup = f"<div{attributes}>One</div><p>two"
        given, tree = LexborHTMLParser(markup).css_first("div").attributes, parse_html(markup, None, None).tree
        assert list(tree.css_first("div").attributes.items()) == list(given.items())[:512]
        assert tree.body.text() == "Onetwo"


def test_a_tag_without_an_end_is_read_once():
    markup = "<p>One" + f"<span/title={'x' * 1100}" * 40_000  # for each tag to read the rest would take many minutes
    assert parse_html(markup, None, None).tree.body.text() == "One"


def test_a_script_is_not_taken_for_a_tag():
    script = "if (a<b) " + "x = 1; " * 2000
    assert parse_html(f"<script>{script}</script><p>One", None, None).tree.css_first("script").text() == script
