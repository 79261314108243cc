"""Quality and CPU time of HTML extraction, beside trafilatura and Resiliparse.

    pip install resiliparse
    python -m benchmarks.extraction FOLDER                   # labelled pages: see corpus.py
    python -m benchmarks.extraction FOLDER --site            # any folder of HTML files: CPU time only
    python -m benchmarks.extraction FOLDER --only whole_job  # CPU time of all that a worker does

The shipped model was trained on the labelled pages, so its scores here flatter it. For scores on hosts that it has
not seen, run `python -m benchmarks.extraction.train FOLDER --cross-validate`.
"""

import argparse
from pathlib import Path
from time import process_time

from benchmarks.extraction import corpus, extractors

NAMES = ("asynccrawl", "trafilatura", "resiliparse")
BATCH = 20


def measure(pages, names):
    """Return each extractor's texts and CPU seconds. They take turns, so that a busy moment slows them alike."""
    texts, seconds = {name: [] for name in names}, dict.fromkeys(names, 0.0)
    for name in names:
        getattr(extractors, name)(pages[0])  # imports are not a cost of the page
    for start in range(0, len(pages), BATCH):
        for name in names:
            extract, began = getattr(extractors, name), process_time()
            texts[name] += map(extract, pages[start : start + BATCH])
            seconds[name] += process_time() - began
    return texts, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--site", action="store_true", help="the folder holds HTML files without labels")
    parser.add_argument("--only", nargs="+", choices=(*NAMES, "whole_job"), default=NAMES)
    parser.add_argument("--sets", nargs="+", choices=corpus.SETS, default=corpus.TRAINING_SETS)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth page")
    arguments = parser.parse_args()
    if arguments.site:
        labelled, pages = (
            [],
            [path.read_bytes() for path in sorted(arguments.folder.rglob("*.html"))[:: arguments.every]],
        )
    else:
        labelled = corpus.load(arguments.folder, arguments.sets)[:: arguments.every]
        pages = [page.html for page in labelled]
    if not pages:
        parser.error(f"no pages in {arguments.folder}")
    texts, seconds = measure(pages, ["bare_parse", *arguments.only])
    print(f"{len(pages)} pages; a bare parse takes {1000 * seconds['bare_parse'] / len(pages):.2f} ms")
    for name in arguments.only:
        scores = corpus.scores(labelled, texts[name]) if labelled and name in NAMES else {}
        quality = "".join(f"  {key} {value:.3f}" for key, value in scores.items())
        print(f"{name:<12} CPU {seconds[name] / seconds['bare_parse']:5.2f}x{quality}")


if __name__ == "__main__":
    main()
