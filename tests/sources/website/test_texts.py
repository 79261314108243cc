import random

import pytest

import asynccrawl
from asynccrawl.sources.website.texts import Corpus, Text, WordIndex, as_plain, untimed

WORDS = ["pump", "pumps", "valve", "a", "17", "1.5", "öl", "水"]


@pytest.mark.parametrize("seed", range(20))
def test_a_corpus_finds_what_reading_each_of_its_texts_would(seed):
    rng, index = random.Random(seed), WordIndex()
    texts = [
        Text(asynccrawl.extract(" ".join(rng.choices(WORDS, k=rng.randint(1, 12))), "text/plain"), [])
        for _ in range(30)
    ]
    for _ in range(10):
        corpus = Corpus(some := rng.choices(texts, k=rng.randrange(8)), index)
        for _ in range(30):
            whole, start = rng.choice(texts).plain, rng.randrange(10)
            fragments = whole[start : start + rng.randrange(20)], rng.choice(WORDS)
            assert corpus.has(fragments[0]) == any(fragments[0] in each.plain for each in some)
            assert set(corpus.having(*fragments)) == {
                each for each in some if all(map(each.plain.__contains__, fragments))
            }
        assert corpus.lacking(WORDS) == [word for word in WORDS if not any(f" {word} " in each.plain for each in some)]


def test_only_lines_that_its_own_texts_have_are_quoted():
    page, near, far = (
        Text(asynccrawl.extract(each, "text/plain"), [])
        for each in ("A pump.\n\nA valve.\n\nA seal.", "A pump.\n\nA valve. And more.", "A seal.")
    )
    corpus = Corpus([near, far], WordIndex())
    assert list(corpus.unquoted(page)) == ["A valve."]
    assert list(corpus.only([near]).unquoted(page)) == ["A valve.", "A seal."]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("The pump, the  valve: 1,250.5 l", "the pump the valve 1,250.5 l"),
        ("a naïve café of b2b_sales", "a naïve café of b2b sales"),
        ("see 水道 now", "see 水 道 now"),
        pytest.param("a b " * 500 + "cö", "a b " * 500 + "cö", id="long"),
    ],
)
def test_a_plain_text_is_its_words(text, plain):
    assert as_plain(text) == plain


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("took 1,250.5 ms at 09:30:00", "took  at "),
        ("seed 0.123456789, price 12.50", "seed , price 12.50"),
        ("v2.123456789 at 109:30:00 by 5 sailors", "v2.123456789 at 109:30:00 by 5 sailors"),
        pytest.param("1" * 1_000_000, "1" * 1_000_000, id="digits"),
    ],
)
def test_timings_are_dropped_and_other_numbers_stay(text, rest):
    assert untimed(text) == rest
