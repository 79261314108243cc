# cython: boundscheck=False, wraparound=False, cdivision=True
"""The learned model: how likely each run is to be main content. `benchmarks/extraction/train.py` makes it."""

import json
from array import array
from functools import cache
from pathlib import Path
from typing import Any

from asynccrawl.extraction.html.features import WIDTH, Features, Floats, Linear, Singles, chance_of, zeros
from asynccrawl.extraction.html.lexicon import integers

# Most runs are clear after a few trees, and need no more.
BATCH = 8
CLEAR = 4.0


class Forest:
    """Each tree is its forks' features, their thresholds and its leaves' votes, all level by level.

    Trees are complete, so following one takes no branch that a processor could mispredict.
    """

    count: int
    depth: int
    columns: bytes
    thresholds: Singles
    votes: Floats

    def __init__(self, trees: list[Any]) -> None:
        self.count, self.depth = len(trees), len(trees[0][0]).bit_length()
        self.columns = bytes([column for tree in trees for column in (0, *tree[0])])
        self.thresholds = array("f", [threshold for tree in trees for threshold in (0, *tree[1])])
        self.votes = array("d", [vote for tree in trees for vote in tree[2]])
        sizes = {(len(columns) + 1, len(thresholds) + 1, len(votes)) for columns, thresholds, votes in trees}
        # Compiled, `chances` does not check its indexes.
        if self.count % BATCH or sizes != {(1 << self.depth,) * 3} or max(self.columns) >= WIDTH:
            raise ValueError("the model was trained on other features")

    def chances(self, features: Features) -> Floats:
        votes = zeros(features.count)
        forks = integers(BATCH)
        leaves: int = 1 << self.depth
        for batch in range(self.count // BATCH):  # each fits in the processor's nearest cache
            start: int = batch * BATCH * leaves
            for at in range(features.count):
                if not -CLEAR < votes[at] < CLEAR:
                    continue
                for tree in range(BATCH):
                    forks[tree] = 1
                for _ in range(self.depth):  # trees go down together, so the processor need not wait for each step
                    for tree in range(BATCH):
                        fork: int = start + tree * leaves + forks[tree]
                        is_right: int = features.values[at * WIDTH + self.columns[fork]] > self.thresholds[fork]
                        forks[tree] = 2 * forks[tree] + is_right
                vote: float = 0.0
                for tree in range(BATCH):
                    vote += self.votes[start + (tree - 1) * leaves + forks[tree]]
                votes[at] += vote
        for at in range(features.count):
            votes[at] = chance_of(votes[at])
        return votes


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


@cache
def trained() -> Classifier:
    return Classifier(json.loads(model_file().read_bytes()))
