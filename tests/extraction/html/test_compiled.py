"""The compiled modules give the same documents as their sources."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import asynccrawl
from asynccrawl.extraction.html import walk
from tests.support import require
from tests.support.soup import ATTRIBUTES, ODD_ATTRIBUTES, ODD_TAGS, TAGS, mutated, soup

PACKAGE = Path(asynccrawl.__file__).parent
HEADS = "", "<meta name=generator content=Sphinx>", "<meta property=og:title content=Bees>"
PROGRAM = """
import json, sys, asynccrawl

choices = asynccrawl.Extraction(), asynccrawl.Extraction(drop=["b"], keep=["li"], link_targets=True, paragraph_size=200)
pages = [page.encode("latin1") for page in json.load(sys.stdin)]
documents = [asynccrawl.extract(page, "text/html", "http://h/a/b", settings=each) for page in pages for each in choices]
print(json.dumps([[each.to_dict(), each.markdown] for each in documents]))
"""


@pytest.fixture(autouse=True)
def compiled():
    require(not walk.__file__.endswith(".py"), "these sources are not compiled: install again, with a C compiler")


def run(folder, *arguments, input=None):
    return subprocess.check_output([sys.executable, *arguments], input=input, cwd=folder, text=True)


def test_the_sources_give_the_same_documents(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "asynccrawl", ignore=shutil.ignore_patterns("*.so"))
    pages = [h + soup(seed, f"{TAGS} {ODD_TAGS}", ATTRIBUTES + ODD_ATTRIBUTES) for h in HEADS for seed in range(100)]
    pages += [f"<main>{f'<{tag}>deep ' * depth}" for tag in ("div", "ul><li") for depth in (60, 120, 400)]
    samples = [file.read_bytes() for file in sorted(Path(__file__).with_name("pages").glob("*.html"))]
    pages += [mutated(seed, samples).decode("latin1") for seed in range(200)]
    compiled, interpreted = (run(each, "-c", PROGRAM, input=json.dumps(pages)) for each in (PACKAGE.parent, tmp_path))
    assert json.loads(compiled) == json.loads(interpreted)
    assert "(compiled)" in run(PACKAGE.parent, "-m", "asynccrawl", "--version")
    assert "(pure Python)" in run(tmp_path, "-m", "asynccrawl", "--version")


def test_no_source_is_newer_than_the_extension_that_hides_it():
    extensions = {file: file.with_name(file.name.partition(".")[0] + ".py") for file in PACKAGE.rglob("[!_]*.so")}
    stale = [source.name for file, source in extensions.items() if source.stat().st_mtime > file.stat().st_mtime]
    assert not stale, "run python hatch_build.py"
