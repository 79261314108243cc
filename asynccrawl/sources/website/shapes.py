"""A key's shape: the key with `0` for each number and each hexadecimal id. Keys are ASCII."""

from collections.abc import Iterable
from string import ascii_letters, digits

_DIGIT = 1
_HEX = 2
_WORD = 4
_SHORTEST_ID = 8
_CLASSES = dict.fromkeys(f"{ascii_letters}_", _WORD) | dict.fromkeys("abcdef", _WORD | _HEX)
_CLASSES |= dict.fromkeys(digits, _WORD | _HEX | _DIGIT)
_CLASS_OF: bytes = bytes([_CLASSES.get(chr(code), 0) for code in range(128)])


def shape_of(key: str) -> str:
    parts: list[str] = []
    start: int = 0
    at: int = 0
    while at < len(key):
        if (end := _past_number(key, at)) > at:
            parts.append(key[start:at])
            start = end
        at = max(end, at + 1)
    return "0".join([*parts, key[start:]])


def with_shape(shape: str, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if _has_shape(key, shape)]


def _has_shape(key: str, shape: str) -> bool:
    at: int = 0
    for place in range(len(shape)):
        end = _past_number(key, at)
        if at == len(key) or ord(shape[place]) != (48 if end > at else ord(key[at])):
            return False
        at = max(end, at + 1)
    return at == len(key)


def _past_number(key: str, at: int) -> int:
    """Return where the number or id that starts here ends. An id is a whole word."""
    if not _class_at(key, at - 1):
        end = _past(_HEX, key, at)
        if end - at >= _SHORTEST_ID and not _class_at(key, end):
            return end
    return _past(_DIGIT, key, at)


def _past(kind: int, key: str, at: int) -> int:
    while _class_at(key, at) & kind:
        at += 1
    return at


def _class_at(key: str, at: int) -> int:
    return _CLASS_OF[min(ord(key[at]), 127)] if 0 <= at < len(key) else 0
