"""Trains the classifier of main content, or measures it on hosts that it has not seen.

pip install lightgbm scikit-learn
python -m benchmarks.extraction.train FOLDER                   # rewrites classifier.json
python -m benchmarks.extraction.train FOLDER --cross-validate
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch
from zlib import crc32

import lightgbm
import numpy as np
from publicsuffixlist import PublicSuffixList
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from asynccrawl.extraction.html import classifier, content, features, parse_html
from asynccrawl.extraction.html.layout import Layout
from asynccrawl.extraction.html.lexicon import words_in
from asynccrawl.extraction.html.metadata import Declarations, declarations
from asynccrawl.extraction.html.walk import walk
from asynccrawl.extraction.settings import Extraction
from benchmarks.extraction import corpus
from benchmarks.extraction.extractors import asynccrawl
from benchmarks.extraction.labels import targets

FOLDS = 5
SEEDS = 1, 2, 3  # one page can move a small set's score by .005, so one training says little
INNER_FOLDS = 3
KINDS = 64
# A name or a word gets a weight only if this many hosts use it, so none can stand for one site.
LEAST_HOSTS = 10
LEAST_WEIGHT = 0.04
# The depth and the number of the trees in each forest, and how fast they learn.
FORESTS = ((5, 24, 0.3), (6, 64, 0.19))
# The trees see some pages without their words, and some without names or metadata too, so that they can judge a
# language that has no weights, and markup that says little.
WITHHELD = ((), (), (), (), ("words",), ("words", "names"))
BOOSTING = {
    "objective": "cross_entropy",
    "boost_from_average": False,
    "max_bin": 63,
    "min_sum_hessian_in_leaf": 2,
    "lambda_l2": 10,
    "feature_fraction": 0.4,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
SUFFIXES = PublicSuffixList()


class Example(NamedTuple):
    host: str
    page: Declarations
    layout: Layout
    terms: sparse.csr_matrix
    shares: np.ndarray
    weights: np.ndarray


def host_of(page):
    """The registered domain. Some pages have only a file name, which starts with it."""
    found = re.search(r"[a-z0-9-]+(\.[a-z0-9-]+)+", page.url.lower())
    if found and "://" in page.url:
        return (SUFFIXES.privatesuffix(found[0]) or found[0]).partition(".")[0]
    return found[0].removeprefix("www.").partition(".")[0] if found else page.id


def fold_of(host):
    return crc32(host.encode()) % FOLDS


def examples_of(pages, targets=targets):
    """Return an example for each page that has text, and the terms that name the columns of all."""
    columns = defaultdict(lambda: len(columns))
    for term in [*(("shape", at) for at in range(4)), *(("kinds", at) for at in range(KINDS))]:
        columns[term]
    examples = []
    for page in pages:
        dom = parse_html(page.html, "text/html; charset=utf-8", None)
        layout = walk([dom.tree.body or dom.tree.root], Extraction(), None, {})
        if layout.runs:
            shares, weights = np.array(targets(page, layout.runs)).T
            terms = terms_of(layout, columns)
            examples.append(Example(host_of(page), declarations(dom, None), layout, terms, shares, weights))
    for each in examples:
        each.terms.resize(each.terms.shape[0], len(columns))
    return examples, list(columns)


def terms_of(layout, columns):
    """Spell out, for each run, the sum that `Features` takes with the weights."""

    def add(row, table, words, scale=1.0):
        for word in words:
            row[columns[table, word]] += scale * len(words) ** -0.5

    text = features.sizes(layout.runs)
    inherited = {None: Counter()}
    for box in layout.boxes:
        if box.start < box.end:
            row = inherited[box] = inherited[box.parent].copy()
            if not features.is_wrapper(box, text):
                add(row, "kinds", [box.kind])
                add(row, "names", box.name.words())
                add(row, "names", words_in(box.id))
    indices, values, ends = [], [], [0]
    for at, run in enumerate(layout.runs):
        row = inherited[run.box].copy()
        add(row, "names", run.name.words(), 0.5)
        add(row, "words", features.first_words(run.text))
        row[0], row[1] = 1, np.log(text[at + 1] - text[at])
        row[2], row[3] = run.linked / len(run.text), features.ending(run.text) == 1
        indices += row.keys()
        values += row.values()
        ends.append(len(indices))
    return sparse.csr_matrix((np.array(values, float), indices, ends), (len(layout.runs), len(columns)))


def fit_linear(examples, terms):
    used = defaultdict(list)
    for each in examples:
        used[each.host].append(each.terms.indices)
    hosts = np.bincount(np.concatenate([np.unique(np.concatenate(each)) for each in used.values()]))
    common = np.flatnonzero(hosts >= LEAST_HOSTS)
    shares, weights = stacked(examples)
    rows, weights = sample(shares, weights)
    inputs = sparse.vstack([each.terms for each in examples], "csr")[rows][:, common]
    regression = LogisticRegression(fit_intercept=False, solver="liblinear", tol=1e-2, random_state=1)
    found = regression.fit(inputs, shares[rows] > 0.5, weights).coef_[0].round(2).tolist()
    linear = {"names": {}, "words": {}, "kinds": [0.0] * KINDS, "shape": [0.0] * 4}
    for (table, key), weight in sorted(zip([terms[at] for at in common], found, strict=True)):
        if abs(weight) >= LEAST_WEIGHT:
            linear[table][key] = weight
    return linear


def stacked(examples):
    return np.concatenate([each.shares for each in examples]), np.concatenate([each.weights for each in examples])


def sample(shares, weights, least=0.02):
    """Most runs weigh little. Taking some of those at a greater weight trains as well, and sooner."""
    rows = np.flatnonzero(np.random.default_rng(1).random(len(shares)) * least < weights)
    return rows, np.maximum(weights[rows], least)


def fit(examples, terms, seed=1):
    """The trees learn from first guesses about hosts that the linear model has not seen, as all will be in use."""
    pages, ordered = [], []
    for fold in range(INNER_FOLDS):
        is_left_out = [crc32(each.host[::-1].encode()) % INNER_FOLDS == fold for each in examples]
        weights = fit_linear([each for each, out in zip(examples, is_left_out, strict=True) if not out], terms)
        linears = {tables: features.Linear(**weights | {table: {} for table in tables}) for tables in WITHHELD}
        for each, out in zip(examples, is_left_out, strict=True):
            if out:
                withheld = WITHHELD[len(pages) % len(WITHHELD)]
                page = each.page
                if "names" in withheld:
                    page = page._replace(facts={"title": page.facts.get("title", "")}, is_promoted=False)
                pages.append(features.Features(each.layout, page, linears[withheld]))
                ordered.append(each)
    shares, weights = stacked(ordered)
    rows, weights = sample(shares, weights)
    forests = []
    for depth, count, rate in FORESTS:
        forest = classifier.Forest(forests[-1]) if forests else None
        for page in pages:
            page.weigh(forest.chances(page) if forest else page.guesses)
        values = np.concatenate([np.asarray(page.values, np.float32).reshape(page.count, -1) for page in pages])
        settings = BOOSTING | {"max_depth": depth, "num_leaves": 2**depth, "learning_rate": rate, "seed": seed}
        booster = lightgbm.train(settings, lightgbm.Dataset(values[rows], shares[rows], weight=weights), count)
        forests.append([complete(tree["tree_structure"], depth) for tree in booster.dump_model()["tree_info"]])
    return fit_linear(examples, terms) | {"forests": forests}


def complete(root, depth):
    """Write a tree level by level. A leaf above the last level becomes a fork whose sides are the same."""
    columns, thresholds, level = [], [], [root]
    for _ in range(depth):
        columns += [node.get("split_feature", 0) for node in level]
        thresholds += [float(f"{node.get('threshold', 0):.4g}") for node in level]
        level = [node.get(side, node) for node in level for side in ("left_child", "right_child")]
    return columns, thresholds, [round(node["leaf_value"], 3) for node in level]


def cross_validate(pages, examples, terms, seed):
    """Return each page's text from the whole extractor, with a model that never saw its host."""
    texts = {}
    for fold in range(FOLDS):
        model = classifier.Classifier(fit([each for each in examples if fold_of(each.host) != fold], terms, seed))
        with patch.object(content, "trained", return_value=model):
            texts |= {at: asynccrawl(page.html) for at, page in enumerate(pages) if fold_of(host_of(page)) == fold}
    return [texts[at] for at in range(len(pages))]


def save(model):
    """Write a tree, or a table of weights, to a line."""

    def line(value):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    parts = [f'"{key}": {line(value)}' for key, value in model.items() if key != "forests"]
    forests = "\n], [\n".join(",\n".join(map(line, trees)) for trees in model["forests"])
    classifier.model_file().write_text("{\n" + ",\n".join([*parts, f'"forests": [[\n{forests}\n]]']) + "\n}\n", "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cross-validate", action="store_true")
    arguments = parser.parse_args()
    pages = corpus.load(arguments.folder, corpus.TRAINING_SETS)
    examples, terms = examples_of(pages)
    if arguments.cross_validate:
        runs = [corpus.scores(pages, cross_validate(pages, examples, terms, seed)) for seed in SEEDS]
        for name in runs[0]:
            scores = [each[name] for each in runs]
            print(f"{name:<10}{np.mean(scores):.3f}  ({min(scores):.3f} to {max(scores):.3f})")
    else:
        save(fit(examples, terms))


if __name__ == "__main__":
    main()
