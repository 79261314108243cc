"""Spells what a page shows as it would be typed, so that a search finds it."""

import re
import unicodedata

_RTL = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_RTL}]")

_LTR = f"[^\\W\\d_{_RTL}]"
_LEFT_TO_RIGHT = re.compile(_LTR)
_NUMBER = r"[$€£]?\d+(?:[.,:/+-]\d+)*%?"
_LTR_RUN = re.compile(rf"{_LTR}(?:[^{_RTL}]*(?:{_LTR}|\d))?|{_NUMBER}")
_RTL_RUN = re.compile(rf"[{_RTL}](?:(?:(?!{_LTR}).)*[{_RTL}])?")
_BRACKET = re.compile(r"[()\[\]]")
_MIRROR = str.maketrans("()[]", ")(][")

# Radicals that fonts give for the ideographs they resemble, ligatures, joined forms and the letters of formulas.
_LOOK_ALIKE = re.compile("[\u2e80-\u2fdf\uf900-\ufdff\ufe70-\ufefc\u210e\u2126\U0001d400-\U0001d7ff]+")
# Unicode gives these radicals no equivalent, so each is followed by its ideograph.
_RADICALS = (
    "⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻑長⻒镸⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马"
    "⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻫斉⻬齐⻭歯⻮齿⻯竜⻰龙⻲亀"
)
_REPAIRS = str.maketrans(_RADICALS[::2], _RADICALS[1::2], "\ufffd\ufffe\u200b\u0640")
# TeX draws an accent, and then the letter under it.
_ACCENTS = dict(zip("´¨ˆ˜ˇ˘˙˚˝¯", "\u0301\u0308\u0302\u0303\u030c\u0306\u0307\u030a\u030b\u0304", strict=True))
_ACCENTED = re.compile(f"(?!´[st]\\b)([{''.join(_ACCENTS)}])([A-Za-zı])")
_UNUSUAL = re.compile("[^\0-\x7f°-³À-ſ\u0391-\u04ff‐-‧€]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def spelled(seen: str) -> str:
    """Return a line, given from left to right as its glyphs stand, in logical order and ordinary letters."""
    if seen.isascii() or not _UNUSUAL.search(seen):
        return seen
    text = seen.encode("utf-16", "surrogatepass").decode("utf-16", "ignore") if _SURROGATE.search(seen) else seen
    if RIGHT_TO_LEFT.search(text):
        text = _logical(text)
    text = _LOOK_ALIKE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text.translate(_REPAIRS))
    return unicodedata.normalize("NFC", _ACCENTED.sub(_accented, text))


def as_seen(typed: str) -> str:
    """Return text from left to right as it would be drawn. Turning it round twice gives it back."""
    return _logical(typed) if RIGHT_TO_LEFT.search(typed) else typed


def reads_leftward(text: str) -> bool:
    if text.isascii() or not RIGHT_TO_LEFT.search(text):
        return False
    return len(RIGHT_TO_LEFT.findall(text)) >= len(_LEFT_TO_RIGHT.findall(text))


def _logical(seen: str) -> str:
    if reads_leftward(seen):
        return _reversed(seen)
    return _RTL_RUN.sub(lambda run: _reversed(run[0]), seen)


def _reversed(seen: str) -> str:
    """Read from the right, except in numbers and in the words of other scripts."""
    text = _LTR_RUN.sub(lambda run: run[0][::-1], seen)[::-1]
    # Some files name a bracket by its shape and some by its meaning.
    brackets = _BRACKET.findall(text)
    return text.translate(_MIRROR) if brackets and brackets[0] in ")]" and brackets[-1] in "([" else text


def _accented(found: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", found[2].replace("ı", "i") + _ACCENTS[found[1]])
    return letter if len(letter) == 1 else found[0]
