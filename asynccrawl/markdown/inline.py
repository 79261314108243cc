"""Writes a stretch of text as inline Markdown that renders as that text, and never as HTML."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from unicodedata import category

from asynccrawl.markdown.spans import Span

# Control characters but tab and newline, and the overrides that make text read backwards.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_SAFE_LINK = re.compile(r"(https?://|ftp://|mailto:|tel:)\S", re.IGNORECASE)
_SAFE_IMAGE = re.compile(r"https?://\S", re.IGNORECASE)
_SPECIAL = re.compile(
    r"`|\\(?![^\W_]| \S)|<(?! )|&(?=#?\w+;)|(?<=\])\("
    r"|(?<! )[*~]|[*~](?! )"  # with a space on each side they mean nothing
    r"|(?<!\w)_+|(?<!_)_+(?!\w)"  # nor does an underscore within a word
)
_SPECIAL_IN_LINK = re.compile(rf"[\[\]]|{_SPECIAL.pattern}")
_UNSAFE_IN_URL = re.compile(r"[\x00-\x20\x7f<>\\|`]")
_SPECIAL_IN_URL = re.compile(r"[()]|&(?=#?\w+;)")
_BACKTICKS = re.compile("`+")
# Of marks that end together, the first is written outermost.
_NESTING = ("strike", "strong", "emphasis", "link")
_VERBATIM = ("code", "math")

_Mark = Span | str
"""Emphasis is its kind alone, so that neighbours merge. A link or a strike is its span, so that they do not."""


@dataclass(slots=True)
class _Segment:
    """Text whose marks do not change, or an image."""

    text: str
    marks: dict[str, _Mark]
    form: str = "text"
    """Or `code`, `math`, `markup` (written as it is) or `sign` (the `~~` of a strike)."""


_Token = tuple[str, str]
"""A form and its text."""


def write_inline(text: str, spans: Iterable[Span] = ()) -> str:
    """Line breaks are left as they are, and so is whatever would start a block."""
    spans = [fitted for span in spans if (fitted := _fitted(text, span))]
    tokens = _nest(_segments(text, spans), " ", " ") if spans else [("text", text)]
    parts: list[str] = []
    for form, group in groupby(tokens, key=lambda token: token[0]):
        part = CONTROLS.sub("", "".join(text for _, text in group))
        if form == "markup" and part[0] == "[" and parts and parts[-1].endswith("!"):
            parts[-1] = parts[-1][:-1] + "\\!"
        elif form == "text":
            part = _escaped(part, _SPECIAL)
            if not parts and part.lstrip().startswith("["):  # it could define a link, or be a task's box
                part = part.replace("[", "\\[", 1)
        elif form == "label":
            part = _escaped(part, _SPECIAL_IN_LINK)
        elif form in _VERBATIM and part:
            part = _code(part) if form == "code" else f"${_code(part)}$"
        parts.append(part)
    return "".join(parts)


def write_image(image: Span, linked: bool = True) -> str:
    """Return nothing unless its address is safe."""
    if not _SAFE_IMAGE.match(image.target):
        return ""
    alt = _escaped(" ".join(CONTROLS.sub("", image.alt).split()), _SPECIAL_IN_LINK)
    written = f"![{alt}]({_url(image.target)})"
    return f"[{written}]({_url(image.link)})" if linked and _SAFE_LINK.match(image.link) else written


def _fitted(text: str, span: Span) -> Span | None:
    """Return the part of a span that Markdown can mark, if any."""
    start, end = max(span.start, 0), min(span.end, len(text))
    if span.kind == "image":
        return span if start == end and _SAFE_IMAGE.match(span.target) else None
    if span.kind == "strike":
        return span if end - start > 4 and text[start : start + 2] == "~~" == text[end - 2 : end] else None
    if span.kind not in (*_NESTING, *_VERBATIM) or (span.kind == "link" and not _SAFE_LINK.match(span.target)):
        return None
    # Emphasis cannot begin or end between a letter and a punctuation mark.
    starred = span.kind in ("strong", "emphasis")
    while start < end and (
        _is_blank(text[start]) or (starred and start and _is_word(text[start - 1]) and not _is_word(text[start]))
    ):
        start += 1
    while start < end and (
        _is_blank(text[end - 1]) or (starred and _is_word(text[end : end + 1] or " ") and not _is_word(text[end - 1]))
    ):
        end -= 1
    return span.at(start, end) if start < end else None


def _segments(text: str, spans: list[Span]) -> list[_Segment]:
    starting: dict[int, list[Span]] = {0: [], len(text): []}
    for span in spans:
        for place in (span.end, span.start + 2, span.end - 2) if span.kind == "strike" else (span.end,):
            starting.setdefault(place, [])
        starting.setdefault(span.start, []).append(span)
    segments = []
    active: dict[str, Span] = {}
    for start, end in pairwise([*sorted(starting), len(text)]):
        active = {kind: span for kind, span in active.items() if span.end > start}
        for image in (span for span in starting[start] if span.kind == "image"):
            # The text has one space where the image had one on each side.
            gap = " " * (text[start - 1 : start] == " " and text[start : start + 1].isalnum())
            segments.append(_Segment(write_image(image, "link" not in active) + gap, _marks(active), "markup"))
        for span in starting[start]:
            held = active.get(span.kind)
            if span.kind != "image" and (not held or (span.end > held.end and span.kind != "strike")):
                active[span.kind] = span
        form = "math" if "math" in active else "code" if "code" in active else "text"
        if (strike := active.get("strike")) and (start < strike.start + 2 or end > strike.end - 2):
            form = "sign"
        if piece := CONTROLS.sub("", text[start:end]):
            segments.append(_Segment(piece, _marks(active), form))
    return segments


def _marks(active: dict[str, Span]) -> dict[str, _Mark]:
    return {kind: active[kind] if kind in ("link", "strike") else kind for kind in _NESTING if kind in active}


def _nest(segments: list[_Segment], before: str, after: str, plain: str = "text") -> list[_Token]:
    """`before` and `after` are the characters around the segments. A mark that could be misread is left out."""
    tokens: list[_Token] = []
    at = 0
    while at < len(segments):
        segment = segments[at]
        if not segment.marks:
            form = plain if segment.form in ("text", "sign") else segment.form
            # Code in a link's text could end the label of a link definition.
            tokens.append(
                (plain if plain == "label" and form != "markup" and "]:" in segment.text else form, segment.text)
            )
            before, at = segment.text[-1] if tokens[-1][0] == plain else ")", at + 1
            continue
        ends = {kind: _extent(segments, at, kind) for kind in segment.marks}
        kind = max(ends, key=ends.__getitem__)
        mark, inside = segment.marks[kind], segments[at : (end := ends[kind])]
        for each in inside:
            del each.marks[kind]
        if isinstance(mark, Span) and kind == "link":
            opening, closing = "[", f"]({_url(mark.target)})"
        else:
            if kind == "strike":
                whole = len(inside) > 2 and inside[0].text == "~~" == inside[-1].text
                inside = inside[1:-1] if whole and inside[0].form == "sign" == inside[-1].form else []
            following = _edge(segments[end], 0, outside=True) if end < len(segments) else after
            if not inside or not (opening := _delimiter(kind, inside, before, following)):
                continue
            closing = opening
        inner = _nest(inside, opening[-1], closing[0], "label" if kind == "link" else plain)
        tokens += [("markup", opening), *inner, ("markup", closing)]
        before, at = closing[-1], end
    return tokens


def _extent(segments: list[_Segment], start: int, kind: str) -> int:
    end, mark = start + 1, segments[start].marks[kind]
    while end < len(segments) and segments[end].marks.get(kind) == mark:
        end += 1
    return end


def _delimiter(kind: str, inside: list[_Segment], before: str, after: str) -> str:
    """Return a delimiter that CommonMark's flanking rules let open and close here, if there is one."""
    for index, outer in ((0, before), (-1, after)):
        if inside[index].text[index].isspace() or (_is_word(outer) and not _is_word(_edge(inside[index], index))):
            return ""
    if kind == "strike":
        return "" if "~" in (before, after) else "~~"
    sign = "_" if "*" in (before, after) else "*"
    if sign == "_" and any(outer == "_" or _is_word(outer) for outer in (before, after)):
        return ""
    return sign * 2 if kind == "strong" else sign


def _edge(segment: _Segment, index: int, outside: bool = False) -> str:
    """Return the character that a segment starts or ends with once written, or at worst might."""
    marked = "link" in segment.marks if outside else segment.marks
    return "." if (marked or segment.form != "text") and "]:" not in segment.text else segment.text[index]


def _is_blank(character: str) -> bool:
    return character.isspace() or bool(CONTROLS.match(character))


def _is_word(character: str) -> bool:
    return not character.isspace() and category(character)[0] not in "PS"


def _escaped(text: str, special: re.Pattern[str]) -> str:
    return special.sub(lambda found: "\\" + "\\".join(found[0]), text)


def _code(text: str) -> str:
    text = text.replace("\n", " ")
    fence = max(_BACKTICKS.findall(text), key=len, default="") + "`"
    padded = "`" in (text[0], text[-1]) or (text[0] == " " == text[-1] and text.strip(" "))
    return f"{fence} {text} {fence}" if padded else f"{fence}{text}{fence}"


def _url(url: str) -> str:
    url = _UNSAFE_IN_URL.sub(lambda found: f"%{ord(found[0]):02X}", CONTROLS.sub("", url))
    return _SPECIAL_IN_URL.sub(r"\\\g<0>", url)
