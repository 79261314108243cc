"""Feeds mutated pages to the compiled walk. Run it under valgrind, which reports any stray read or write.

PYTHONMALLOC=malloc valgrind -q --undef-value-errors=no python -m benchmarks.extraction.fuzz FOLDER --pages 500
"""

import argparse
from contextlib import suppress
from pathlib import Path

from asynccrawl import Extraction, extract
from asynccrawl.errors import NodeError
from tests.support.soup import ATTRIBUTES, ODD_ATTRIBUTES, ODD_TAGS, TAGS, mutated, soup

SETTINGS = Extraction(), Extraction(drop=["b", "td"], keep=["li", "span"], link_targets=True, paragraph_size=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="HTML files to mutate, such as tests/extraction/html/pages")
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    samples = [file.read_bytes() for file in sorted(arguments.folder.glob("*.html"))]
    for seed in range(arguments.seed, arguments.seed + arguments.pages):
        page = mutated(seed, samples) if seed % 3 else soup(seed, f"{TAGS} {ODD_TAGS}", ATTRIBUTES + ODD_ATTRIBUTES)
        try:
            with suppress(NodeError):
                assert "\0" not in extract(page, "text/html", "http://h/a/b", settings=SETTINGS[seed % 5 == 0]).markdown
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    print(f"{arguments.pages} pages were read")


if __name__ == "__main__":
    main()
