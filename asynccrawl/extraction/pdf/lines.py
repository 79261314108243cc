"""Joins words into phrases, and phrases into lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from operator import attrgetter

from msgspec.structs import replace

from asynccrawl.extraction.pdf.geometry import Font, Line, Phrase, Rule, Word
from asynccrawl.extraction.pdf.rules import between
from asynccrawl.extraction.pdf.spelling import spelled
from asynccrawl.extraction.superscripts import raised
from asynccrawl.extraction.text.plain import joint

BULLET = re.compile(r"[•◦▪■●○‣⁃∙❑➢►\uf000-\uf0ff]\s?|[-\x02\xad‐–*·] |− (?!\d)")
FIGURE = re.compile(r"[-–−+(<>~±$€£¥]*\s?\.?\d[\d.,\s–]*[%)*†‡]*(?:\^\S+)?|[-–—†‡#*]+|\(?[nN][./]?[aA]\.?\)?")
"""A number as tables have them, or what stands for a missing one."""

Row = list[Phrase]
"""The phrases on one baseline, from left to right."""

# Gaps, in type sizes. The widest space between words, and that between figures, which is a thousands separator.
_WIDEST_SPACE = 0.85
_WIDEST_SEPARATOR = 0.42
_NARROWEST_SPACE = 0.12
_WIDE = re.compile("[\u2e80-\ud7af\uff00-\uffef]")
_LEADER = re.compile(r"[.·…_]+")


def join_words(words: list[Word], vertical: list[Rule]) -> list[Phrase]:
    """Join the words that are drawn in turn along one line, up to a wide gap or a rule."""
    phrases: list[Phrase] = []
    run: list[Word] = []
    right = baseline = size = 0.0
    for word in words:
        larger = size if size > word.size else word.size
        gap = (word.left - right) / larger
        if (
            run
            and -1 < gap < _WIDEST_SPACE
            and -0.6 * larger < word.baseline - baseline < 0.6 * larger
            and not (gap > _WIDEST_SEPARATOR and _are_figures(run[-1], word, gap))
            and not (vertical and gap > _NARROWEST_SPACE and is_walled(right, word, vertical))
        ):
            run.append(word)
            if word.right > right:
                right = word.right
            if word.size > size:
                baseline, size = word.baseline, word.size
        else:
            if run:
                phrases.append(_phrase(run, right, baseline, size))
            run, right, baseline, size = [word], word.right, word.baseline, word.size
    return [*phrases, _phrase(run, right, baseline, size)] if run else []


def _phrase(words: list[Word], right: float, baseline: float, size: float) -> Phrase:
    text = " ".join([word.text for word in words])
    length = len(text) + (0 if text.isascii() else len(_WIDE.findall(text)))
    return Phrase(words, words[0].left, right, baseline, size, words[0].order, length)


def _are_figures(before: Word, word: Word, gap: float) -> bool:
    """Whether two words are two numbers, rather than one with a separator or a typed space in it."""
    typed = word.font.monospace and gap < 0.7
    return not typed and bool(FIGURE.fullmatch(word.text) and FIGURE.fullmatch(before.text))


def is_walled(right: float, after: Word | Phrase, vertical: list[Rule]) -> bool:
    """Whether a rule stands between `right`, where some text ends, and the text after it."""
    middle = after.baseline - after.size / 3
    return any(rule.start < middle < rule.end for rule in between(vertical, right - 1, after.left + 1))


def in_rows(phrases: Iterable[Phrase]) -> list[Row]:
    """Group phrases by baseline, from the top down."""
    rows: list[Row] = []
    baseline = size = 0.0
    for phrase in sorted(phrases, key=attrgetter("baseline")):
        if rows and phrase.baseline - baseline < 0.45 * min(max(size, phrase.size), 1.5 * min(size, phrase.size)):
            rows[-1].append(phrase)
            if phrase.size > size:
                baseline, size = phrase.baseline, phrase.size
        else:
            rows.append([phrase])
            baseline, size = phrase.baseline, phrase.size
    for row in rows:
        row.sort(key=attrgetter("left"))
    return rows


def merged(row: Row) -> Phrase:
    if len(row) == 1:
        return row[0]
    return replace(
        max(row, key=attrgetter("length")),
        words=[word for phrase in row for word in phrase.words],
        left=row[0].left,
        right=max(phrase.right for phrase in row),
        order=min(phrase.order for phrase in row),
        length=sum(phrase.length + 1 for phrase in row) - 1,
    )


def as_line(row: Row) -> Line:
    phrase = merged(row)
    words = phrase.words
    letters = [word for word in words if word.text[0].isalpha()] or words
    font = letters[0].font
    if any(font):
        monospace = font.monospace and all(word.font.monospace for word in words if word.text.isascii())
        font = Font(all(word.font.bold for word in letters), monospace)
    size = sorted([letters[0].size, letters[len(letters) // 2].size, letters[-1].size])[1]
    level = letters[0].tag.level if letters[0].tag and letters[-1].tag else 0
    item = letters[0].tag.item if letters[0].tag else 0
    text = _typed(words) if font.monospace else text_of(phrase)
    return Line(text, phrase.left, phrase.right, phrase.baseline, size, font, level, len(row) > 1, item)


def text_of(phrase: Phrase) -> str:
    words = phrase.words
    if len(words) > 3 and phrase.length < 3.1 * len(words):
        words = list(_unspaced(words))
    high, small = phrase.baseline - 0.2 * phrase.size, 0.9 * phrase.size
    narrow = _NARROWEST_SPACE * phrase.size
    text = lifted = ""
    before = words[0]
    for word in words:
        plain = word.left - before.right > narrow and word.text < "\u3000"
        space = " " if plain else "" if word is before else _space(before, word)
        if word.baseline < high and (word.size < small or (text and not space and word.text.isdigit())):
            text, lifted = (text, lifted + space + word.text) if lifted else (text + space, word.text)
        elif lifted:
            lowered = not space and word.size < small
            text, lifted = text + raised(lifted) + ("_" if lowered else space) + word.text, ""
        else:
            text += space + word.text
        before = word
    return spelled(text + raised(lifted) if lifted else text)


def _space(before: Word, word: Word) -> str:
    gap = (word.left - before.right) / word.size
    if gap < _NARROWEST_SPACE and (word.order - before.order != len(before.text) + 1 or word.size != before.size):
        return ""
    return " " if gap > 0.5 or word.text < "\u3000" else joint(before.text, word.text)


def _unspaced(words: list[Word]) -> Iterator[Word]:
    """Join l e t t e r s that are set apart. A gap wider than theirs lies between words."""
    for single, group in groupby(words, key=lambda word: len(word.text) == 1 and not _LEADER.match(word.text)):
        run = list(group)
        if not single or sum(word.text.isalpha() for word in run) < max(4, 0.6 * len(run)):
            yield from run
            continue
        gaps = [word.left - before.right for before, word in pairwise(run)]
        widest = sorted(gaps)[len(gaps) // 2] + 0.15 * run[0].size
        joined = run[0]
        for gap, word in zip(gaps, run[1:], strict=True):
            if gap > widest:
                yield joined
                joined = word
            else:
                joined = replace(joined, text=joined.text + word.text, right=word.right)
        yield joined


def _typed(words: list[Word]) -> str:
    """Return monospaced words with as many spaces as fit between them."""
    longest = max(words, key=lambda word: len(word.text))
    pitch = max((longest.right - longest.left) / len(longest.text), 0.4 * longest.size)
    parts = [words[0].text]
    for before, word in pairwise(words):
        parts += (" " * min(80, round((word.left - before.right) / pitch + 0.2)), word.text)
    return spelled("".join(parts))
