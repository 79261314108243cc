"""The learned model: how likely each run is to be main content. `benchmarks/extraction/train.py` makes it."""

import json
from array import array
from pathlib import Path
from typing import Any, TypeAlias

from asynccrawl.extraction.html.features import WIDTH, Features, Floats, Linear, chance_of, zeros

Integers: TypeAlias = "array[int]"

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
        self.columns = array("q", [column for tree in trees for column in tree[0]])
        self.thresholds = array("d", [threshold for tree in trees for threshold in tree[1]])
        self.votes = array("d", [vote for tree in trees for vote in tree[2]])
        if max(self.columns) >= WIDTH:
            raise ValueError("the model was trained on other features")

    def chances(self, features: Features) -> Floats:
        count, depth, forks = self.count, self.depth, (1 << self.depth) - 1
        chances = zeros(features.count)
        values, columns, thresholds, votes = features.values, self.columns, self.thresholds, self.votes
        for at in range(features.count):
            row, vote = at * WIDTH, 0.0
            for tree in range(count):
                if tree % BATCH == 0 and not -CLEAR < vote < CLEAR:
                    break
                first = tree * forks
                fork: int = 0
                for _ in range(depth):
                    fork = 2 * fork + 1 + (values[row + columns[first + fork]] > thresholds[first + fork])
                vote += votes[first + tree + fork - forks]
            chances[at] = chance_of(vote)
        return chances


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
