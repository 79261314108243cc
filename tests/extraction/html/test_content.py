"""Which parts of a page are kept."""

import json
import re
import subprocess
import sys

import pytest

from asynccrawl.extraction.html import classifier, content
from tests.support.soup import ATTRIBUTES, ODD_ATTRIBUTES, ODD_TAGS, TAGS, soup

MENU = "".join(f"<li><a href=/{n}>Section {n}</a>" for n in range(30))
BEFORE = f"""<a class=skip-link href=#m>Skip to content</a><header><p>Honey for all</p></header>
<nav><ul>{MENU}</ul></nav><div class=cookie-banner><p>We use cookies to give you a better experience.</div>"""
AFTER = """<aside class=sidebar><h3>Popular posts</h3>
<ul><li><a href=/a>Ten hives</a><li><a href=/b>Wax</a></ul></aside>
<div class=newsletter><p>Subscribe to our newsletter</p><input><button>Go</button></div>
<footer><p>All rights reserved</footer><noscript>Please enable JavaScript</noscript>"""


@pytest.mark.parametrize("tag", ["main", "article", "div"])
def test_furniture_is_dropped(read, head, prose, tag):
    assert read(f"{head}{BEFORE}<{tag}>{prose()}</{tag}>{AFTER}").text == read(prose()).text


def test_the_model_drops_teasers_and_comments_inside_main(read, prose):
    teasers = "".join(f"<div class=card><a href=/{n}><h3>Story {n}</h3></a><p>Read more</div>" for n in range(6))
    comments = "<ol id=comments class=comment-list><li class=comment><p>Great post, thanks for sharing it!</ol>"
    page = f"<meta property=og:title content=x>{BEFORE}<main><article>{prose()}</article>"
    page += f"<div class=related>{teasers}</div>"
    assert read(page + comments).text == read(prose()).text


def test_a_quotation_keeps_its_source(read, prose):
    said = "<p>The swarm left the old hive at noon, and settled in the pear tree by the wall an hour later.</p>"
    source = "<p>— The Apiary (@apiary) <a href=//social.test/1>November 18, 2019</a></p>"
    page = f"<meta property=og:title content=x>{BEFORE}<div>{prose()}<blockquote class=twitter-tweet>{said}{source}"
    assert read(f"{page}</blockquote></div>{AFTER}").text.endswith("— The Apiary (@apiary) November 18, 2019")


@pytest.mark.parametrize(
    "sentence",
    ["养蜂人每年春天打开蜂箱，查看第{}个巢框并记录蜂群的需要。", "يفتح النحال الخلية رقم {} في الربيع ويفحص الإطارات."],
)
def test_any_script(read, sentence):
    body = "".join(f"<p>{sentence.format(n) * 3}" for n in range(8))
    assert read(f"<meta property=og:title content=x>{BEFORE}<div>{body}</div>{AFTER}").text == read(body).text


def test_a_form_may_wrap_the_page(read, head, prose):
    controls = (
        "<label for=q>Find</label><input id=q><select><option>All</select><button>Go</button><textarea>x</textarea>"
    )
    assert read(f"{head}<form>{controls}<div>{prose()}</div></form>").text == read(prose()).text


@pytest.mark.parametrize(
    "layout",
    [
        "<aside>{}</aside>",
        "<main></main><aside>{}</aside>",
        "<nav>{}",
        "<footer>{}</footer>",
        "<div class=navbar>{}",
        "<noscript>{}</noscript>",
    ],
)
def test_content_where_furniture_belongs(read, head, prose, layout):
    assert read(f"{head}<body><nav><ul>{MENU}</ul></nav>{layout.format(prose())}").text == read(prose()).text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("Hello", "Hello"),
        ("<h1>Contact</h1><p>Call us<p>555 0100<p><a href=/map>Map</a>", "Contact\n\nCall us\n\n555 0100\n\nMap"),
        ("<a href=/a>One</a> <a href=/b>Two</a>", "One Two"),
        (f"<main><h1>Shut</h1><p>Back soon.</main><footer>{'Terms apply. ' * 50}</footer>", "Shut\n\nBack soon."),
        (f"<nav><ul>{MENU}</ul></nav><div id=app></div><noscript>Enable JavaScript</noscript>", ""),
        ("", ""),
    ],
)
def test_a_short_page_keeps_its_text_and_gains_none(read, head, body, text):
    assert read(f"{head}<body>{body}").text == text


def test_an_index_keeps_its_links(read, head):
    assert read(f"{head}{BEFORE}<main><h1>Index</h1><ul>{MENU}</ul></main>{AFTER}").text.count("- Section") == 30


def test_a_manual_may_be_about_cookies(read, prose):
    section = "<section id=cookies><h2>Cookies</h2><p><a href=c>Jar</a></section>"
    page = f"<meta name=generator content=DocBook>{prose(section)}"
    assert "Cookies\n\nJar" in read(page).text


@pytest.mark.parametrize(
    ("signature", "is_manual"),
    [
        ("<script src=//cdn.test/a.js></script><script src=_static/documentation_options.js?v=1></script>", True),
        ("\n<!-- Book generated using mdBook -->", True),
        ("<!-- Photos of the Sphinx -->", False),
    ],
)
def test_a_generator_need_not_sign_in_a_meta_element(read, prose, signature, is_manual):
    aside = "<aside class=sidebar><p><a href=/more>Read more</a></aside>"
    page = f"<head>{signature}<meta property=og:title content=x></head>{BEFORE}<main>{prose()}{aside}</main>"
    assert ("Read more" in read(page).text) == is_manual


def test_a_table_keeps_its_caption(within):
    table = "<table><tr><th>Hive<th>Honey<tr><td>North<td>12</table>"
    assert "Photo credit" in within(f"<figure>{table}<figcaption class=credit>Photo credit</figure>").text


def test_a_title_before_main_is_kept(read, head):
    assert read(f"{head}<header><h1>Bees</h1></header><main><p>They fly.</main>").text == "Bees\n\nThey fly."


def test_trafilatura_reads_a_page_that_the_model_is_unsure_of(read, prose, monkeypatch):
    page = (
        f"<meta property=og:title content=x>{BEFORE}<article>{prose('<p>They say <q>buzz</q> all day long.')}</article>"
    )
    assert "“buzz”" in read(page).text
    unsure = json.loads(classifier.model_file().read_bytes()) | {"forests": [], "shape": [-99, 0, 0, 0]}
    monkeypatch.setattr(content, "trained", lambda: classifier.Classifier(unsure))
    assert read(page).text == read(page, extractor="trafilatura").text != ""
    assert "“buzz”" not in read(page).text


def test_the_fallback_prints_nothing(prose):
    script = f"""from asynccrawl import Extraction, extract
assert extract({prose()!r}, "text/html", settings=Extraction(extractor="trafilatura")).text"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr == b""


def test_an_ordinary_page_imports_nothing_heavy(prose):
    script = f"""import sys
from asynccrawl.extraction.settings import Extraction
settings = Extraction()
assert "selectolax" not in sys.modules
from asynccrawl.extraction.html import html_document, parse_html
assert html_document(parse_html({"<meta property=og:title content=x>" + prose()!r}, None, None), None, settings).text
assert not {{"trafilatura", "lxml", "numpy"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_dropdowns_can_be_stripped_again_and_again(read, head, prose):
    dropdown = "<select><button><selectedcontent></button><optgroup><option selected>a<option>b</optgroup></select>"
    page = f"{head}<form>{dropdown * 20}</form><pre><button>{dropdown}</button>x</pre>{prose()}"
    assert len({read(page, drop=["select", "option"]).text for _ in range(100)}) == 1


@pytest.mark.parametrize("generator", ["", "<meta name=generator content=Sphinx>"])
def test_tag_soup_loses_no_word(read, generator):
    for seed in range(300):
        markup = soup(seed, TAGS, ATTRIBUTES)
        document = read(f"{generator}<main>{markup}")
        assert set(re.findall(r"w\d+w", document.text)) == set(re.findall(r"w\d+w", markup)), seed


@pytest.mark.parametrize("settings", [{}, {"drop": ["b", "td"], "keep": ["span", "li"], "link_targets": True}])
def test_any_soup_is_read_and_gives_clean_text(read, head, settings):
    for seed in range(200):
        document = read(head + soup(seed, f"{TAGS} {ODD_TAGS}", ATTRIBUTES + ODD_ATTRIBUTES), **settings)
        assert "\0" not in document.text, seed
        assert all(paragraph.text.strip() for paragraph in document.paragraphs), seed


def test_a_banner_before_main_keeps_its_tagline(read):
    banner = "<header class=hero><div><h1>Apiary</h1><p>Bees made simple<p><a href=/docs>Get started</a></div></header>"
    page = (
        f"<meta name=generator content=Docusaurus><div>Version 2</div>{banner}<main><h3>Calm</h3><p>No stings.</main>"
    )
    assert read(page).text == "Apiary\n\nBees made simple\n\nCalm\n\nNo stings."


def test_every_member_of_a_typedoc_class_is_kept(read):
    members = [f"<a href=/{n}>Hive{n}</a>.open(): <a href=/void>void</a>" for n in range(40)]
    sections = "".join(f"<section class=tsd-member><div class=tsd-signature>{each}</div></section>" for each in members)
    page = f"<script id=tsd-search-script src=search.js></script><h1>Class Hive</h1>{sections}"
    assert read(page).text.count(".open(): void") == 40


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<h3><code>Optional</code><span>timeout</span></h3><p>In seconds", "Optional timeout\n\nIn seconds"),
        ("<p><code>os.</code><span>path</span> and <code>int</code>s", "os.path and ints"),
        ("<p><span class=item-label>Weight</span><span>2 kg</span>", "Weight 2 kg"),
        ("<p><span class=type-name-label>Hive.</span><code>open</code>", "Hive.open"),
        ('<details class="alert alert--info"><summary>More</summary><p>Wax melts.</details>', "More\n\nWax melts."),
    ],
)
def test_no_word_is_fused_or_invented(read, markup, text):
    assert read(markup).text == text


@pytest.mark.parametrize("name", ["post-signature", "message-signature", "related-posts", "pager"])
def test_prose_that_is_named_as_boilerplate_is_dropped(read, head, prose, name):
    assert read(f"{head}<main>{prose()}<div class={name}>{prose()}</div></main>").text == read(prose()).text
