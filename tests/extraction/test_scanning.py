"""The Cython loops answer as the Python ones do."""

import gc
import random
import runpy
import subprocess
import sys
from types import SimpleNamespace

import pytest
from selectolax.lexbor import LexborHTMLParser

from asynccrawl.extraction import compiled
from asynccrawl.extraction.html import scanning
from asynccrawl.extraction.html.dom import tag_id
from asynccrawl.extraction.html.skimming import LINES, PLAIN_PHRASES
from tests.support import require
from tests.support.soup import ATTRIBUTES, ODD_ATTRIBUTES, ODD_TAGS, TAGS, soup

NATIVE = "asynccrawl.extraction.html._scanning"
ODDITIES = [
    b"",
    b"<a href><a href=''><a HREF=x href=y><a href='\xff\xc3\xa9\0&amp;'><a hreflang=en><a h=1>",
    b"<svg><a xlink:href=x><a href=y><title>t</title></a></svg><x-y class=Copy><x-z><p>",
    b"<p><code style>a</code><p><code style=''>a</code><p><b><code style=x>a</code></b><p><b style=x><!-- c -->",
    b"<pre><i class=LINE></i></pre><pre><i class=li></i></pre><pre class=ln></pre><pre><i class></i></pre><b class=ln>",
    b"<template><a href=x><div></div></a></template><?instruction?><frameset><frame src=x>",
    b"<div>a<b>b<div>c<br>d<p></p></div></b>e<!-- f --> \xff<wbr>g\xc2\xa0</div><div><p>h<sup>2</sup></div>",
    b"<div><span>" * 1200,
]


@pytest.fixture
def native():
    require(compiled.FOLDER.exists() and sys.platform != "win32", "these sources are not compiled with Cython")
    assert scanning.Census.__module__ == NATIVE
    return scanning


@pytest.fixture
def python(monkeypatch):
    monkeypatch.setitem(sys.modules, NATIVE, None)
    return SimpleNamespace(**runpy.run_path(scanning.__file__))


def answers(module, root):
    census, elements = module.Census(root), root.css("*")
    skimmer = module.Skimmer(census, PLAIN_PHRASES, LINES, tag_id("code"))
    return (
        {
            tag: ([node.mem_id for node in census.tagged(tag)], census.values(tag, "href"), census.values(tag, "class"))
            for tag in {node.tag_id for node in elements} | {scanning.TEXT, scanning.COMMENT}
        },
        [(skimmer.is_plain(node), skimmer.prose(node)) for node in elements[:300]],
        [module.has_class_with(node, (b"lin", b"ln", b"copy")) for node in elements[:50]],
    )


def test_both_find_the_same_elements(native, python):
    for page in ODDITIES + [soup(seed, f"{TAGS} {ODD_TAGS}", ATTRIBUTES + ODD_ATTRIBUTES) for seed in range(300)]:
        root = LexborHTMLParser(page).root
        assert answers(native, root) == answers(python, root), page


def test_both_collapse_the_same_white_space(native, python):
    rng = random.Random(1)
    spaces = [chr(code) for code in range(0x3001) if chr(code).isspace()]
    for _ in range(5000):
        letters = rng.choice(["ab\0", "aé", "a€\u200b\ud800", "a🐝"])
        text = "".join(rng.choice(rng.choice([letters, spaces, " \n"])) for _ in range(rng.randrange(8)))
        assert native.collapse(text) == python.collapse(text), ascii(text)


@pytest.mark.parametrize("loops", ["native", "python"])
def test_a_census_outlives_its_parser_and_changes_to_the_tree(loops, request):
    tree = LexborHTMLParser("<div><a href=x>gone</a></div>")
    census = request.getfixturevalue(loops).Census(tree.root)
    tree.css_first("div").decompose()
    tree.body.inner_html = "<a href=y>new</a>" * 100
    del tree
    gc.collect()
    assert [node.attributes for node in census.tagged(tag_id("a"))] == [{"href": "x"}]
    assert census.values(tag_id("a"), "href") == ["x"]


def test_a_wrong_argument_is_refused_before_any_memory_is_read(native):
    tree, other = LexborHTMLParser("<p>a"), LexborHTMLParser("<p>b")
    with pytest.raises(TypeError):
        native.Census(SimpleNamespace(mem_id=8))
    with pytest.raises(TypeError):
        native.collapse(None)
    with pytest.raises(ValueError, match="another tree"):
        native.Skimmer(native.Census(tree.root), PLAIN_PHRASES, LINES, 0).prose(other.body)
    with pytest.raises(ValueError, match="outermost"):
        native.Skimmer(native.Census(tree.body), PLAIN_PHRASES, LINES, 0).prose(tree.body)


def test_the_python_loops_serve_a_selectolax_that_hides_lexbor(native):
    program = """
import selectolax.lexbor, asynccrawl
selectolax.lexbor.__file__ = "hidden"
from asynccrawl.extraction.html import scanning
print(scanning.Census.__module__, asynccrawl.extract("<p>Bees  dance.", "text/html").text)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{scanning.__name__} Bees dance.\n"
