import random
import re

import pytest

from asynccrawl.sources.website.shapes import shape_of, with_shape

PARTS = ["/", "-", "_", "?p=", ".html", "0", "17", "2026", "a", "g", "beef", "0123abcd", "deadbeefcafe", "ABCDEF12"]


def test_numbers_and_ids_are_all_alike():
    assert shape_of("/t/17/0123abcd/v2.html?page=30") == "/t/0/0/v0.html?page=0"
    assert with_shape("/t/0", ["/t/17", "/t/", "/t/17/2", "/u/17", "/t/deadbeef", "/t/beef"]) == [
        "/t/17",
        "/t/deadbeef",
    ]


@pytest.mark.parametrize("seed", range(10))
def test_a_shape_picks_the_keys_that_have_it(seed):
    rng = random.Random(seed)
    keys = ["".join(rng.choices(PARTS, k=rng.randrange(5))) for _ in range(200)]
    shapes = {key: re.sub(r"\b[0-9a-f]{8,}\b|\d+", "0", key) for key in keys}
    for key, shape in shapes.items():
        assert shape_of(key) == shape
        assert with_shape(shape, shapes) == [each for each in shapes if shapes[each] == shape]
