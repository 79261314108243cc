# cython: boundscheck=False, wraparound=False, cdivision=True
"""The learned model: how likely each run is to be main content. `benchmarks/extraction/train.py` makes it."""

import json
from array import array
from pathlib import Path
from typing import Any

from asynccrawl.extraction.html.features import WIDTH, Features, Floats, Linear, chance_of, zeros
from asynccrawl.extraction.html.lexicon import Integers

# Most runs are clear after a few trees, and need no more.
BATCH = 8
CLEAR = 4.0


class Forest:
    """Each tree is its forks' features, their thresholds and its leaves' votes, all level by level.

    Trees are complete, so following one takes no branch that a processor could mispredict.
    """

    count: int
    depth: int
    columns: Integers
    thresholds: Floats
    votes: Floats

    def __init__(self, trees: list[Any]) -> None:
        self.count, self.depth = len(trees), len(trees[0][0]).bit_length()
        self.columns = array("q", [column for tree in trees for column in (0, *tree[0])])
        self.thresholds = array("d", [threshold for tree in trees for threshold in (0, *tree[1])])
        self.votes = array("d", [vote for tree in trees for vote in tree[2]])
        sizes = {(len(columns) + 1, len(thresholds) + 1, len(votes)) for columns, thresholds, votes in trees}
        # Compiled, `chances` does not check its indexes.
        if (
            self.count % 2
            or sizes != {(1 << self.depth,) * 3}
            or not 0 <= min(self.columns) <= max(self.columns) < WIDTH
        ):
            raise ValueError("the model was trained on other features")

    def chances(self, features: Features) -> Floats:
        count, depth, leaves = self.count, self.depth, 1 << self.depth
        chances = zeros(features.count)
        values, columns, thresholds, votes = features.values, self.columns, self.thresholds, self.votes
        forks = _batch_of_zeros()
        for at in range(features.count):
            row, vote, first = at * WIDTH, 0.0, 0
            while first < count and -CLEAR < vote < CLEAR:
                # A batch goes down together, so that the processor need not wait for each step.
                size, start = min(BATCH, count - first), first * leaves
                for tree in range(size):
                    forks[tree] = 1
                for _ in range(depth):
                    for tree in range(size):
                        fork = start + tree * leaves + forks[tree]
                        forks[tree] += forks[tree] + (values[row + columns[fork]] > thresholds[fork])
                for tree in range(0, size, 2):
                    leaf = start + tree * leaves
                    vote += votes[leaf - leaves + forks[tree]] + votes[leaf + forks[tree + 1]]
                first += size
            chances[at] = chance_of(vote)
        return chances


def _batch_of_zeros() -> Integers:
    return array("q", [0]) * BATCH


class Classifier:
    linear: Linear
    forests: list[Forest]

    def __init__(self, model: dict[str, Any]) -> None:
        self.linear = Linear(model["names"], model["words"], model["kinds"], model["shape"])
        self.forests = [Forest(trees) for trees in model["forests"]]

    def chances(self, features: Features) -> Floats:
        chances = features.guesses
        for forest in self.forests:
            features.weigh(chances)
            chances = forest.chances(features)
        return chances


def model_file() -> Path:
    return Path(__file__).with_name("classifier.json")


def load() -> Classifier:
    return Classifier(json.loads(model_file().read_bytes()))
