"""Quality and CPU time of reading PDFs beside LiteParse.

    pip install liteparse
    python -m benchmarks.documents FOLDER [--ocr PAGES]

FOLDER holds PDFs, each with its tables in NAME.json as lists of rows of cell texts.
"""

import argparse
import json
import re
import unicodedata
from collections import Counter
from io import BytesIO
from itertools import pairwise, zip_longest
from pathlib import Path
from statistics import harmonic_mean, mean
from time import process_time

import pypdfium2

import asynccrawl


def timed(readers, inputs):
    """Return each reader's results and CPU seconds. They take turns, so that a busy moment slows them alike."""
    results, seconds = {name: [] for name in readers}, Counter()
    for read in readers.values():
        read(inputs[0])
    for data in inputs:
        for name, read in readers.items():
            began = process_time()
            results[name].append(read(data))
            seconds[name] += process_time() - began
    return results, seconds


def tables_in(markdown):
    for table in re.findall(r"(?m)(?:^\|.*\n?)+", markdown):
        yield [re.split(r"(?<!\\)\|", row)[1:-1] for row in table.splitlines() if row.strip("|:- ")]


def adjacencies(tables):
    """The measure of the ICDAR 2013 competition: each cell with the next one that differs, across and down."""
    found = Counter()
    for table in tables:
        rows = [[re.sub(r"<\w+>|[\W_]", "", unicodedata.normalize("NFKC", cell)) for cell in row] for row in table]
        for axis, lines in enumerate((rows, zip_longest(*rows))):
            found.update((axis, *pair) for line in lines for pair in pairwise(filter(None, line)) if pair[0] != pair[1])
    return found


def pdfs(paths):
    from liteparse import LiteParse

    peer = LiteParse(output_format="markdown", ocr_enabled=False, quiet=True)
    readers = {
        "asynccrawl": lambda data: asynccrawl.extract(data).text,
        "LiteParse": lambda data: peer.parse(data).text,
    }
    texts, seconds = timed(readers, [path.read_bytes() for path in paths])
    labels = [adjacencies(json.loads(path.with_suffix(".json").read_text())) for path in paths]
    pages = sum(len(pypdfium2.PdfDocument(path)) for path in paths)
    print(f"{len(paths)} PDFs, {pages} pages")
    for name in readers:
        pairs = list(zip(labels, (adjacencies(tables_in(text)) for text in texts[name]), strict=True))
        precision = mean((wanted & found).total() / (found.total() or 1) for wanted, found in pairs)
        recall = mean((wanted & found).total() / (wanted.total() or 1) for wanted, found in pairs)
        scores = f"F1 {harmonic_mean([precision, recall]):.3f}  precision {precision:.3f}  recall {recall:.3f}"
        print(f"{name:<12} tables {scores}  CPU {1000 * seconds[name] / pages:.1f} ms a page")


def scans(paths):
    """Render the first page of each file at 200 dpi, and count the words of its text layer that come back."""
    wanted, right, began = 0, 0, process_time()
    for path in paths:
        page = pypdfium2.PdfDocument(path)[0]
        page.render(200 / 72).to_pil().save(scan := BytesIO(), "PDF", resolution=200)
        read = asynccrawl.extract(scan.getvalue(), settings=asynccrawl.Extraction(ocr=True)).text
        layer = page.get_textpage().get_text_range().replace("\ufffe", "")
        words, found = (Counter(re.findall(r"\w+", text)) for text in (layer, read))
        wanted, right = wanted + words.total(), right + (words & found).total()
    print(f"OCR: {right / wanted:.1%} of {wanted:,} words, CPU {(process_time() - began) / len(paths):.1f} s a page")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ocr", type=int, default=0, metavar="PAGES", help="also read so many pages as scans")
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.folder.glob("*.pdf"))):
        parser.error(f"no PDFs in {arguments.folder}")
    pdfs(paths)
    if arguments.ocr:
        scans(paths[:: max(1, len(paths) // arguments.ocr)][: arguments.ocr])


if __name__ == "__main__":
    main()
