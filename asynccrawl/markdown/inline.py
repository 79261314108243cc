"""Writes a stretch of text as inline Markdown that renders as that text, and never as HTML."""

import re
from collections.abc import Iterable
from unicodedata import category

from asynccrawl.markdown.spans import Span

# Control characters but tab and newline, and the overrides that make text read backwards.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_SAFE_LINK = re.compile(r"(https?://|ftp://|mailto:|tel:)\S", re.IGNORECASE)
_SAFE_IMAGE = re.compile(r"https?://\S", re.IGNORECASE)
# Each alternative starts with its character and then looks behind, so that the engine can skip all other text.
_SPECIAL = re.compile(
    r"`|\\(?![^\W_]| \S)|<(?! )|&(?=#?\w+;)|\((?<=\]\()"
    r"|\*(?<! \*)|\*(?! )|~(?<! ~)|~(?! )"  # with a space on each side they mean nothing
    r"|_(?<!\w_)_*|_(?<!__)_*(?!\w)"  # nor does an underscore within a word
)
_SPECIAL_IN_LINK = re.compile(rf"\[|\]|{_SPECIAL.pattern}")
_UNSAFE_IN_URL = re.compile(r"[\x00-\x20\x7f<>\\|`]")
_SPECIAL_IN_URL = re.compile(r"\(|\)|&(?=#?\w+;)")
_PLAIN_URL = re.compile(r"[\w/:.#?=%~+,@-]*", re.ASCII)
_BACKTICKS = re.compile("`+")
# Of marks that end together, the first is written outermost.
_NESTING = ("strike", "strong", "emphasis", "link")
_VERBATIM = ("code", "math")
_INLINE = frozenset((*_NESTING, *_VERBATIM, "image"))

_Mark = Span | str
"""Emphasis is its kind alone, so that neighbours merge. A link or a strike is its span, so that they do not."""


class _Segment:
    """Text whose marks do not change, or an image."""

    text: str
    marks: dict[str, _Mark]
    form: str
    """`text`, `code`, `math`, `markup` (written as it is) or `sign` (the `~~` of a strike)."""

    def __init__(self, text: str, marks: dict[str, _Mark], form: str) -> None:
        self.text, self.marks, self.form = text, marks, form


_Token = tuple[str, str]
"""A form and its text."""


def write_inline(text: str, spans: Iterable[Span] = ()) -> str:
    """Line breaks are left as they are, and so is whatever would start a block."""
    marked: list[Span] = []
    for span in spans:
        if span.kind in _INLINE and (fitted := _fitted(text, span)):
            marked.append(fitted)
    tokens: list[_Token] = []
    if marked:
        _nest(_segments(text, marked), " ", " ", "text", tokens)
    else:
        tokens.append(("text", _printable(text)))
    parts: list[str] = []
    for form, part in _merged(tokens):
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


def _merged(tokens: list[_Token]) -> list[_Token]:
    """Join neighbours of one form."""
    merged: list[_Token] = []
    start = 0
    for end in range(1, len(tokens) + 1):
        if end == len(tokens) or tokens[end][0] != tokens[start][0]:
            is_alone = end == start + 1
            merged.append(tokens[start] if is_alone else (tokens[start][0], "".join([t[1] for t in tokens[start:end]])))
            start = end
    return merged


def _fitted(text: str, span: Span) -> Span | None:
    """Return the part of a span that Markdown can mark, if any."""
    kind: str = span.kind
    start: int = span.start if span.start > 0 else 0
    end: int = span.end if span.end < len(text) else len(text)
    if kind == "image":
        return span if start == end and _SAFE_IMAGE.match(span.target) else None
    if kind == "strike":
        return span if end - start > 4 and text[start : start + 2] == "~~" == text[end - 2 : end] else None
    if kind == "link" and not _SAFE_LINK.match(span.target):
        return None
    # Emphasis cannot begin or end between a letter and a punctuation mark.
    starred = kind in ("strong", "emphasis")
    while start < end and (
        _is_blank(text[start]) or (starred and start and _is_word(text[start - 1]) and not _is_word(text[start]))
    ):
        start += 1
    while start < end and (
        _is_blank(text[end - 1]) or (starred and _is_word(text[end : end + 1] or " ") and not _is_word(text[end - 1]))
    ):
        end -= 1
    if start >= end:
        return None
    return span if start == span.start and end == span.end else span.at(start, end)


def _segments(text: str, spans: list[Span]) -> list[_Segment]:
    starting: dict[int, list[Span]] = {}
    edges = {0, len(text)}
    for span in spans:
        starting.setdefault(span.start, []).append(span)
        edges.add(span.end)
        if span.kind == "strike":
            edges.update((span.start + 2, span.end - 2))
    places = sorted(edges.union(starting))
    segments: list[_Segment] = []
    active: dict[str, Span] = {}
    for start, end in zip(places, [*places[1:], len(text)]):  # noqa: B905
        for kind in tuple(active):
            if active[kind].end <= start:
                del active[kind]
        opening = starting.get(start, ())
        for span in opening:
            if span.kind == "image":
                # The text has one space where the image had one on each side.
                gap = " " * (text[start - 1 : start] == " " and text[start : start + 1].isalnum())
                segments.append(_Segment(write_image(span, "link" not in active) + gap, _marks(active), "markup"))
        for span in opening:
            held = active.get(span.kind)
            if span.kind != "image" and (not held or (span.end > held.end and span.kind != "strike")):
                active[span.kind] = span
        if start == end or not (piece := _printable(text[start:end])):
            continue
        form = "math" if "math" in active else "code" if "code" in active else "text"
        if (strike := active.get("strike")) and (start < strike.start + 2 or end > strike.end - 2):
            form = "sign"
        segments.append(_Segment(piece, _marks(active) if active else {}, form))
    return segments


def _marks(active: dict[str, Span]) -> dict[str, _Mark]:
    marks: dict[str, _Mark] = {}
    for kind in _NESTING:
        if kind in active:
            marks[kind] = active[kind] if kind in ("link", "strike") else kind
    return marks


def _nest(segments: list[_Segment], before: str, after: str, plain: str, tokens: list[_Token]) -> None:
    """`before` and `after` are the characters around the segments. A mark that could be misread is left out."""
    at: int = 0
    count: int = len(segments)
    while at < count:
        segment = segments[at]
        if not segment.marks:
            form = plain if segment.form in ("text", "sign") else segment.form
            if plain == "label" and form != "markup" and "]:" in segment.text:
                form = plain  # code in a link's text could end the label of a link definition
            tokens.append((form, segment.text))
            before, at = segment.text[-1] if form == plain else ")", at + 1
            continue
        kind, end = "", at
        for other in segment.marks:
            if (extent := _extent(segments, at, other)) > end:
                kind, end = other, extent
        mark, inside = segment.marks[kind], segments[at:end]
        for each in inside:
            del each.marks[kind]
        if isinstance(mark, Span) and kind == "link":
            opening, closing = "[", f"]({_url(mark.target)})"
        else:
            if kind == "strike":
                whole = len(inside) > 2 and inside[0].text == "~~" == inside[-1].text
                inside = inside[1:-1] if whole and inside[0].form == "sign" == inside[-1].form else []
            following = _edge(segments[end], 0, outside=True) if end < count else after
            if not inside or not (opening := _delimiter(kind, inside, before, following)):
                continue
            closing = opening
        tokens.append(("markup", opening))
        _nest(inside, opening[-1], closing[0], "label" if kind == "link" else plain, tokens)
        tokens.append(("markup", closing))
        before, at = closing[-1], end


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
    if sign == "_" and ("_" in (before, after) or _is_word(before) or _is_word(after)):
        return ""
    return sign * 2 if kind == "strong" else sign


def _edge(segment: _Segment, index: int, outside: bool = False) -> str:
    """Return the character that a segment starts or ends with once written, or at worst might."""
    marked = "link" in segment.marks if outside else segment.marks
    return "." if (marked or segment.form != "text") and "]:" not in segment.text else segment.text[index]


def _printable(text: str) -> str:
    return text if text.isprintable() else CONTROLS.sub("", text)


def _is_blank(character: str) -> bool:
    return character.isspace() or (not character.isprintable() and bool(CONTROLS.match(character)))


def _is_word(character: str) -> bool:
    return not character.isspace() and category(character)[0] not in "PS"


def _escaped(text: str, special: re.Pattern[str]) -> str:
    return special.sub(_backslashed, text)


def _backslashed(found: re.Match[str]) -> str:
    return "\\" + "\\".join(found[0])


def _code(text: str) -> str:
    text = text.replace("\n", " ")
    fence = max(_BACKTICKS.findall(text), key=len) + "`" if "`" in text else "`"
    padded = "`" in (text[0], text[-1]) or (text[0] == " " == text[-1] and text.strip(" "))
    return f"{fence} {text} {fence}" if padded else f"{fence}{text}{fence}"


def _url(url: str) -> str:
    if _PLAIN_URL.fullmatch(url):
        return url
    url = _UNSAFE_IN_URL.sub(lambda found: f"%{ord(found[0]):02X}", CONTROLS.sub("", url))
    return _SPECIAL_IN_URL.sub(r"\\\g<0>", url)
