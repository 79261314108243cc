"""The compiled modules stand in for their sources only while they are the same, and give the same documents."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import asynccrawl
from asynccrawl.extraction import compiled
from tests.support import require
from tests.support.soup import ATTRIBUTES, ODD_ATTRIBUTES, ODD_TAGS, TAGS, soup

HEADS = "", "<meta name=generator content=Sphinx>", "<meta property=og:title content=Bees>"
PROGRAM = """
import json, sys, asynccrawl
from asynccrawl.extraction.html import walk

choices = asynccrawl.Extraction(), asynccrawl.Extraction(drop=["b"], keep=["li"], link_targets=True, paragraph_size=200)
documents = [asynccrawl.extract(page, "text/html", settings=each) for page in json.load(sys.stdin) for each in choices]
print(json.dumps([walk.__file__.endswith(".py"), [each.to_dict() for each in documents]]))
"""


@pytest.fixture
def copy(tmp_path):
    require(compiled.FOLDER.exists(), "these sources are not compiled: install again, with a C compiler")
    return shutil.copytree(Path(asynccrawl.__file__).parent, tmp_path / "asynccrawl")


def extracted_by(package, pages):
    answer = subprocess.check_output(
        [sys.executable, "-c", PROGRAM], input=json.dumps(pages), cwd=package.parent, text=True
    )
    return json.loads(answer)


def test_an_edit_takes_effect_at_once_and_the_sources_give_the_same_documents(copy):
    pages = [
        head + soup(seed, f"{TAGS} {ODD_TAGS}", ATTRIBUTES + ODD_ATTRIBUTES) for head in HEADS for seed in range(200)
    ]
    pages += [
        f"{head}<main>{f'<{tag}>deep ' * depth}" for head in HEADS for tag in ("div", "ul><li") for depth in (150, 400)
    ]
    was_interpreted, before = extracted_by(copy, pages)
    with (copy / "extraction/html/layout.py").open("a") as source:
        source.write("\n")
    is_interpreted, after = extracted_by(copy, pages)
    assert (was_interpreted, is_interpreted) == (False, True)
    assert before == after


def test_any_compiled_module_may_be_imported_first(copy):
    files = [each.relative_to(compiled.FOLDER) for each in compiled.FOLDER.rglob("*.*")]
    assert len(files) > 1
    for file in files:
        module = ".".join((*file.parts[:-1], file.name.partition(".")[0]))
        subprocess.run([sys.executable, "-c", f"import asynccrawl.extraction.{module}"], cwd=copy.parent, check=True)
