"""Shows a number as its cell does: 0.025 as 2.50%, 39219 as 17-May-07 (ECMA-376, part 1, 18.8.30 and 18.8.31)."""

import math
import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

# Formats that a file refers to by number alone. The dates that follow the reader's locale are given in ISO order.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    **dict.fromkeys((37, 38), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, *range(27, 32), 34, 35, 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((32, 33), "h:mm:ss"),
}

_TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.I | re.S)
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|am/pm|a/p|\[(h+|m+|s+)\]")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=600, rounding=ROUND_HALF_UP)


class _Section(NamedTuple):
    codes: tuple[str, ...]
    """Each token, in lower case."""
    literals: tuple[str, ...]
    """What each token shows if it stands for no part of the number."""
    condition: re.Match[str] | None
    is_date: bool


def display(value: float, code: str, from_1904: bool = False) -> str:
    """Return `value` in the format `code`, or as a plain number if the format cannot show it."""
    if code == "General" or not math.isfinite(value) or len(code) > 255:
        return _general(value)
    return _formatted(value, code, from_1904)


@lru_cache(maxsize=4096)  # dates and prices repeat
def _formatted(value: float, code: str, from_1904: bool) -> str:
    section, signed = _choose(_sections(code), value)
    try:
        if section.is_date:
            return _date(value, section, from_1904)
        shown = " ".join(_number(abs(value), section).split())
    except (ArithmeticError, ValueError):
        return _general(value)
    return "-" + shown if signed and value < 0 and re.search("[1-9]", shown) else shown


def _general(value: float) -> str:
    return f"{value:.15g}"


@lru_cache(maxsize=512)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    sections: list[_Section] = []
    for tokens in parts[:3]:
        codes = tuple(token.lower() for token in tokens)
        condition = next(filter(None, map(_CONDITION.fullmatch, codes)), None)
        if not sections or "@" not in codes:
            sections.append(
                _Section(codes, tuple(map(_literal, tokens)), condition, any(map(_DATE_PART.fullmatch, codes)))
            )
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency sign and a locale
        return token[2:-1].partition("-")[0]
    return {'"': token.strip('"'), "\\": token[1:], "_": " ", "*": " ", "[": ""}.get(token[0], token)


def _choose(sections: list[_Section], value: float) -> tuple[_Section, bool]:
    """Return the section for `value`, and whether it leaves the minus sign to us."""
    if any(each.condition for each in sections):
        for each in sections:
            if not each.condition or _COMPARE[each.condition[1]](value, float(each.condition[2])):
                return each, "-" not in each.literals and "(" not in each.literals
    elif value < 0 and len(sections) > 1:
        # A format may mark a loss by its colour alone, which text cannot show.
        positive, negative = ("".join(each.literals).replace(" ", "") for each in sections[:2])
        return sections[1], positive == negative
    elif value == 0 and len(sections) > 2:
        return sections[2], False
    return sections[0], True


def _number(value: float, section: _Section) -> str:
    codes, shown = section.codes, list(section.literals)
    places = [index for index, code in enumerate(codes) if code in _DIGITS]
    if not places:
        return "".join(
            _general(value) if code in ("general", "@") else text for code, text in zip(codes, shown, strict=True)
        )
    if "/" in codes[places[0] :] and (fraction := re.search(r"([#0?] +)?[#0?]+/([1-9]\d*|[#0?]+)", "".join(shown))):
        return (
            fraction.string[: fraction.start()].rstrip("#0?,")
            + _fraction(value, fraction)
            + fraction.string[fraction.end() :]
        )
    number = Decimal(_general(value)).scaleb(2 * codes.count("%"))
    end = next((index for index, code in enumerate(codes) if code in ("e+", "e-")), len(codes))
    point = codes.index(".") if "." in codes[:end] else end
    whole, decimals = [at for at in places if at < point], [at for at in places if point < at < end]
    grouped = False
    for at in range(places[0], end):
        if codes[at] == "," and codes[at - 1] in (*_DIGITS, ","):
            shown[at] = ""
            if whole and at < whole[-1]:
                grouped = True
            else:
                number = number.scaleb(-3)
    if end < len(codes):
        mantissa, _, exponent = f"{float(number):.{len(decimals)}E}".partition("E")
        number = Decimal(mantissa)
        shown[end:] = ["E" + (exponent if codes[end] == "e+" else exponent.lstrip("+"))]
    before, _, after = f"{_EXACT.quantize(number, Decimal(1).scaleb(-len(decimals))):f}".partition(".")
    before = before.lstrip("0").zfill(sum(codes[at] == "0" for at in whole))
    if grouped and before:
        before = f"{int(before):,}"
    for at in reversed(whole[1:]):  # literals may stand between digits, as in 000-0000
        before, shown[at] = (before, "") if grouped else (before[:-1], before[-1:])
    if whole:
        shown[whole[0]] = before
    after = after.rstrip("0").ljust(sum(codes[at] == "0" for at in decimals), "0")
    for place, at in enumerate(decimals):
        shown[at] = after[place : place + 1]
    if point < end:
        shown[point] = ("" if whole else before) + ("." if after else "")
    return "".join(shown)


def _fraction(value: float, pattern: re.Match[str]) -> str:
    mixed, below = pattern.groups()
    denominator = (
        int(below) if below[0] not in _DIGITS else Fraction(value).limit_denominator(10 ** len(below) - 1).denominator
    )
    numerator = round(value * denominator)
    if not mixed:
        return f"{numerator}/{denominator}"
    whole, numerator = divmod(numerator, denominator)
    return f"{whole or ''} {numerator}/{denominator}".lstrip() if numerator else str(whole)


def _date(value: float, section: _Section, from_1904: bool) -> str:
    if value < 0:
        raise ValueError("Excel has no dates before its epoch")
    codes, shown = section.codes, list(section.literals)
    decimals = min(codes.count("0"), 3)
    seconds = round(value * 86400, decimals)
    # Excel counts a 29 February 1900, so its first two months start a day later.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if value >= 60 else 31)
    moment = epoch + timedelta(seconds=seconds)
    hour = (moment.hour % 12 or 12) if "am/pm" in codes or "a/p" in codes else moment.hour
    for at, width, before, unit, after in _date_parts(codes):
        if codes[at][0] == "[":
            shown[at] = f"{int(seconds // {'h': 3600, 'm': 60, 's': 1}[unit]):0{width}}"
        elif unit == "a":
            shown[at] = ("AM" if moment.hour < 12 else "PM")[: width // 2]
        elif unit == "y":
            shown[at] = str(moment.year)[0 if width > 2 else 2 :]
        elif width > 2 and unit in "md":
            shown[at] = (_MONTHS[moment.month - 1] if unit == "m" else _DAYS[moment.weekday()])[
                : None if width > 3 else 3
            ]
        else:
            m = moment.minute if before == "h" or after == "s" else moment.month
            shown[at] = f"{ {'d': moment.day, 'h': hour, 'm': m, 's': moment.second}[unit]:0{min(width, 2)}}"
    if decimals:
        zeros = (at for at, code in enumerate(codes) if code == "0")
        for at, digit in zip(zeros, f"{moment.microsecond:06}", strict=False):
            shown[at] = digit
    return "".join(shown).strip()


@lru_cache(maxsize=512)
def _date_parts(codes: tuple[str, ...]) -> list[tuple[int, int, str, str, str]]:
    """Return each part's place and width, and its unit between those of its neighbours."""
    parts = [at for at, code in enumerate(codes) if _DATE_PART.fullmatch(code)]
    units = ["", *(codes[at].lstrip("[")[0] for at in parts), ""]
    return [(at, len(codes[at].strip("[]")), units[n], units[n + 1], units[n + 2]) for n, at in enumerate(parts)]
