# cython: boundscheck=False, wraparound=False
"""Looks up the words of a text without making a string of any, which would cost more than the rest of the walk."""

from array import array
from typing import TypeAlias

Integers: TypeAlias = "array[int]"
Codes: TypeAlias = "array[int]"

MOST_WORDS = 15  # also the mask of a count
_MASK = 0xFFFFFFFFFFFF
_ZERO = array("q", [0])


class Lexicon:
    """A hash table of words, each with a number."""

    slots: Codes  # where each entry is, or 0; kept apart and small, since most words have none
    entries: Integers  # a key, and then its number
    last: int
    adds: bool  # the numbers of a text's words are summed, and not joined as flags

    def __init__(self, numbers: dict[str, int], adds: bool = False) -> None:
        self.adds = adds
        self.last = (4 << len(numbers).bit_length()) - 1
        self.slots, self.entries = array("H", [0]) * (self.last + 1), integers(2 * len(numbers) + 2)
        for place, (word, number) in enumerate(numbers.items(), 1):
            self._set(2 * place, word, number)

    def _set(self, entry: int, word: str, number: int) -> None:
        key = 1
        for character in word:
            key = mixed(key, ord(character))
        self.entries[entry], self.entries[entry + 1] = key, number
        self.slots[self._slot(key)] = entry

    def _slot(self, key: int) -> int:
        slot = ((key ^ key >> 24) & 0xFFFFFFF) * 0x61C88647 >> 16 & self.last
        # One branch, which is seldom taken. Whether a word is known cannot be predicted.
        while (self.slots[slot] != 0) & (self.entries[self.slots[slot]] != key):
            slot = (slot + 1) & self.last
        return slot

    def prefetch(self) -> int:
        """Read the table into the processor's cache. Parsing evicts it, and word by word it comes back slowly."""
        seen: int = 0
        for at in range(0, len(self.slots), 32):
            seen += self.slots[at]
        for at in range(0, len(self.entries), 8):
            seen += self.entries[at] & 1
        return seen  # or the compiler would leave the reading out

    def get(self, key: int) -> int:
        return self.entries[self.slots[self._slot(key)] + 1]

    def read(self, text: str, longest: int, words: "list[str] | None" = None) -> int:
        """Look up the words at the start of a text, and add them to `words`. camelCase is two words, and `a` is none.

        Return their joined numbers times `MOST_WORDS + 1`, plus how many there were.
        """
        key: int = 1
        length: int = 0
        at: int = 0
        was_lower: bool = False
        found: int = 0
        for character in text:
            code: int = ord(character)
            is_lower: bool = 97 <= code <= 122 or code > 160
            if not is_lower:
                is_upper: bool = 65 <= code <= 90
                if was_lower or not is_upper:
                    if length > 1:
                        found = self._note(found, key, text, at - length, at, words)
                    key, length = 1, 0
                code = code + 32 if is_upper else 0
            if code:
                key, length = mixed(key, code), length + 1
            was_lower, at = is_lower, at + 1
            if at == longest:
                return found
        if length > 1:
            found = self._note(found, key, text, at - length, at, words)
        return found

    def _note(self, found: int, key: int, text: str, start: int, end: int, words: "list[str] | None") -> int:
        if found & MOST_WORDS == MOST_WORDS:
            return found
        if words is not None:
            words.append("".join([each.lower() if each <= "Z" else each for each in text[start:end]]))
        number = self.get(key) * (MOST_WORDS + 1)
        return (found + number if self.adds else found | number) + 1


def integers(count: int) -> Integers:
    return _ZERO * count


def mixed(key: int, code: int) -> int:
    return (key * 131 + code) & _MASK


def is_space_code(code: int) -> bool:
    """What `str.isspace` says of a code point."""
    if code < 0x1680:
        return 9 <= code <= 13 or 28 <= code <= 32 or code in (0x85, 0xA0)
    return 0x2000 <= code <= 0x200A or code in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


_EMPTY: Lexicon = Lexicon({})


def words_in(text: str, longest: int = 0) -> list[str]:
    words: list[str] = []
    _EMPTY.read(text, longest, words)
    return words
