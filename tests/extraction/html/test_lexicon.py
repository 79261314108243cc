import random
import sys

from asynccrawl.extraction.html.lexicon import Lexicon, is_space_code


def test_white_space_is_what_python_takes_it_to_be():
    codes = range(sys.maxunicode + 1)
    assert list(filter(is_space_code, codes)) == [code for code in codes if chr(code).isspace()]


def test_a_lexicon_knows_its_words_and_no_others():
    rng = random.Random(1)
    words = list({"".join(rng.choices("abcdefgh", k=rng.randint(2, 6))): None for _ in range(3000)})
    numbers = {word: rng.randint(-500, 500) for word in words[::2]}
    lexicon = Lexicon(numbers, True)
    assert [lexicon.read(word, 0) >> 4 for word in words] == [numbers.get(word, 0) for word in words]
