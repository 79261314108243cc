"""Writes a stretch of text as inline Markdown that renders as that text, and never as HTML."""

import re
from unicodedata import category

from asynccrawl.markdown.offsets import Mark, in_order

# Control characters but tab and newline, and the overrides that make text read backwards.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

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
_ENTITY_START = re.compile(r"&(?=#?\w+;)")
_BACKTICKS = re.compile("`+")

# A bit for each kind of mark. Of the first four, which nest, the lowest is written outermost when they end together.
_STRIKE = 1
_STRONG = 2
_EMPHASIS = 4
_LINK = 8
_CODE = 16
_MATH = 32
_IMAGE = 64
_BITS: dict[str, int] = {
    "strike": _STRIKE,
    "strong": _STRONG,
    "emphasis": _EMPHASIS,
    "link": _LINK,
    "code": _CODE,
    "math": _MATH,
    "image": _IMAGE,
}
# The forms of text, beside `_CODE` and `_MATH`.
_TEXT = 128
_LABEL = 256  # a link's text
_MARKUP = 512  # written as it is
_SIGN = 1024  # the `~~` of a strike


class _Segment:
    """Text whose marks do not change, or an image."""

    text: str
    form: int
    marks: int
    """Neighbours with the same emphasis merge. Those with different links or strikes do not."""
    link: Mark | None
    strike: Mark | None


class _Open:
    """The marks that cover a place in the text. Of several of a kind, the one that goes on longest counts."""

    bits: int
    marks: list[Mark]

    def __init__(self) -> None:
        self.bits, self.marks = 0, []

    def add(self, mark: Mark) -> None:
        bit: int = _BITS[mark.kind]
        if self.bits & bit:
            held = self.of(mark.kind)
            if held is None or mark.end <= held.end or bit == _STRIKE:
                return
            self.marks.remove(held)
        self.bits |= bit
        self.marks.append(mark)

    def close(self, place: int) -> None:
        at: int = len(self.marks)
        while at:
            at -= 1
            if self.marks[at].end <= place:
                bit: int = _BITS[self.marks[at].kind]
                self.bits &= ~bit
                del self.marks[at]

    def of(self, kind: str) -> Mark | None:
        for mark in self.marks:
            if mark.kind == kind:
                return mark
        return None

    def segment(self, text: str, form: int) -> _Segment:
        segment: _Segment = _Segment.__new__(_Segment)
        segment.text, segment.form, segment.marks = text, form, self.bits & (_CODE - 1)
        segment.link = self.of("link") if self.bits & _LINK else None
        segment.strike = self.of("strike") if self.bits & _STRIKE else None
        return segment


class _Output:
    """Neighbours of one form are written as one, since what needs escaping depends on what stands beside it."""

    parts: list[str]
    form: int
    pending: list[str]

    def __init__(self) -> None:
        self.parts, self.form, self.pending = [], 0, []

    def add(self, form: int, text: str) -> None:
        if form != self.form:
            self.flush()
            self.form = form
        self.pending.append(text)

    def flush(self) -> None:
        if not self.pending:
            return
        part: str = self.pending[0] if len(self.pending) == 1 else "".join(self.pending)
        self.pending.clear()
        if self.form == _TEXT:
            part = _escaped(part, _SPECIAL) if self.parts else _opening(part)
        elif self.form == _LABEL:
            part = _escaped(part, _SPECIAL_IN_LINK)
        elif self.form != _MARKUP:
            part = _code(part) if self.form == _CODE else f"${_code(part)}$"
        elif part[0] == "[" and self.parts and self.parts[-1].endswith("!"):
            self.parts[-1] = self.parts[-1][:-1] + "\\!"
        self.parts.append(part)


def write_inline(text: str, marks: list[Mark]) -> str:
    """Line breaks are left as they are, and so is whatever would start a block. The marks are used up."""
    fitted: list[Mark] = [mark for mark in marks if _fit(text, mark)]
    if not fitted:
        return _opening(printable(text))
    output: _Output = _Output()
    _nest(_segments(text, in_order(fitted)), " ", " ", _TEXT, output)
    output.flush()
    return "".join(output.parts)


def write_image(image: Mark, linked: bool) -> str:
    """Return nothing unless its address is safe."""
    if not _SAFE_IMAGE.match(image.target):
        return ""
    alt = _escaped(" ".join(_CONTROLS.sub("", image.alt).split()), _SPECIAL_IN_LINK)
    written = f"![{alt}]({_url(image.target)})"
    return f"[{written}]({_url(image.link)})" if linked and _SAFE_LINK.match(image.link) else written


def _opening(text: str) -> str:
    """At the start, a bracket could define a link, or be a task's box."""
    text = _escaped(text, _SPECIAL)
    return text.replace("[", "\\[", 1) if "[" in text and text.lstrip().startswith("[") else text


def _fit(text: str, mark: Mark) -> bool:
    """Narrow a mark to what Markdown can mark, and return whether there is any of that."""
    bit: int = _BITS.get(mark.kind, 0)
    start: int = mark.start if mark.start > 0 else 0
    end: int = mark.end if mark.end < len(text) else len(text)
    if not bit or (bit == _LINK and not _SAFE_LINK.match(mark.target)):
        return False
    mark.start, mark.end = start, end
    if bit == _IMAGE:
        return start == end and _SAFE_IMAGE.match(mark.target) is not None
    if bit == _STRIKE:
        return end - start > 4 and text[start : start + 2] == "~~" == text[end - 2 : end]
    # Emphasis cannot begin or end between a letter and a punctuation mark.
    starred: bool = bit in (_STRONG, _EMPHASIS)
    while start < end and (
        _is_blank(text[start]) or (starred and start and not _is_word(text[start]) and _is_word(text[start - 1]))
    ):
        start += 1
    while start < end and (
        _is_blank(text[end - 1]) or (starred and not _is_word(text[end - 1]) and _is_word(text[end : end + 1] or " "))
    ):
        end -= 1
    mark.start, mark.end = start, end
    return start < end


def _segments(text: str, marks: list[Mark]) -> list[_Segment]:
    segments: list[_Segment] = []
    active: _Open = _Open()
    start: int = 0
    following: int = 0  # the first mark that has yet to open
    while start < len(text) or following < len(marks):
        active.close(start)
        first: int = following
        while following < len(marks) and marks[following].start == start:
            if marks[following].kind == "image":
                # The text has one space where the image had one on each side.
                gap = " " * (text[start - 1 : start] == " " and text[start : start + 1].isalnum())
                segments.append(active.segment(write_image(marks[following], not active.bits & _LINK) + gap, _MARKUP))
            following += 1
        for at in range(first, following):
            if marks[at].kind != "image":
                active.add(marks[at])
        end: int = marks[following].start if following < len(marks) else len(text)
        form: int = _MATH if active.bits & _MATH else _CODE if active.bits & _CODE else _TEXT
        for mark in active.marks:
            edge: int = mark.end
            if mark.kind == "strike":
                if start < mark.start + 2:
                    edge, form = mark.start + 2, _SIGN
                elif start < mark.end - 2:
                    edge = mark.end - 2
                else:
                    form = _SIGN
            end = min(end, edge)
        piece: str = printable(text[start:end])
        if piece:
            segments.append(active.segment(piece, form))
        start = end
    return segments


def _nest(segments: list[_Segment], before: str, after: str, plain: int, output: _Output) -> None:
    """`before` and `after` are the characters around the segments. A mark that could be misread is left out."""
    at: int = 0
    count: int = len(segments)
    while at < count:
        segment = segments[at]
        if not segment.marks:
            form: int = plain if segment.form in (_TEXT, _SIGN) else segment.form
            if plain == _LABEL and form != _MARKUP and "]:" in segment.text:
                form = plain  # code in a link's text could end the label of a link definition
            output.add(form, segment.text)
            before, at = segment.text[-1] if form == plain else ")", at + 1
            continue
        kind: int = 0
        end: int = at
        other: int = _STRIKE
        while other <= _LINK:
            extent: int = _extent(segments, at, other)
            if extent > end:
                kind, end = other, extent
            other *= 2
        inside: list[_Segment] = segments[at:end]
        for each in inside:
            each.marks &= ~kind
        if kind == _LINK and segment.link is not None:
            opening, closing = "[", f"]({_url(segment.link.target)})"
        else:
            if kind == _STRIKE:
                whole = len(inside) > 2 and inside[0].text == "~~" == inside[-1].text
                inside = inside[1:-1] if whole and inside[0].form == _SIGN == inside[-1].form else []
            following = _edge(segments[end], 0, outside=True) if end < count else after
            if not inside or not (opening := _delimiter(kind, inside, before, following)):
                continue
            closing = opening
        output.add(_MARKUP, opening)
        _nest(inside, opening[-1], closing[0], _LABEL if kind == _LINK else plain, output)
        output.add(_MARKUP, closing)
        before, at = closing[-1], end


def _extent(segments: list[_Segment], start: int, kind: int) -> int:
    """Return where the mark of this kind ends that the segment at `start` has, if it has one."""
    first, end = segments[start], start
    while end < len(segments) and segments[end].marks & kind:
        segment = segments[end]
        if (kind == _LINK and segment.link is not first.link) or (
            kind == _STRIKE and segment.strike is not first.strike
        ):
            break
        end += 1
    return end


def _delimiter(kind: int, inside: list[_Segment], before: str, after: str) -> str:
    """Return a delimiter that CommonMark's flanking rules let open and close here, if there is one."""
    if not (_flanks(inside[0], 0, before) and _flanks(inside[-1], -1, after)):
        return ""
    if kind == _STRIKE:
        return "" if "~" in (before, after) else "~~"
    sign = "_" if "*" in (before, after) else "*"
    if sign == "_" and ("_" in (before, after) or _is_word(before) or _is_word(after)):
        return ""
    return sign * 2 if kind == _STRONG else sign


def _flanks(segment: _Segment, index: int, outer: str) -> bool:
    return not segment.text[index].isspace() and (not _is_word(outer) or _is_word(_edge(segment, index)))


def _edge(segment: _Segment, index: int, outside: bool = False) -> str:
    """Return the character that a segment starts or ends with once written, or at worst might."""
    marked: int = segment.marks & _LINK if outside else segment.marks
    return "." if (marked or segment.form != _TEXT) and "]:" not in segment.text else segment.text[index]


def printable(text: str) -> str:
    return text if text.isprintable() or text.replace("\n", "").isprintable() else _CONTROLS.sub("", text)


def _is_blank(character: str) -> bool:
    return character.isspace() or (not character.isprintable() and bool(_CONTROLS.match(character)))


def _is_word(character: str) -> bool:
    return character.isalnum() or (not character.isspace() and category(character)[0] not in "PS")


def _escaped(text: str, special: re.Pattern[str]) -> str:
    for character in text:  # compiled, this is several times quicker than the search that it spares
        if character in "`\\<&[]*~_":
            return special.sub(_backslashed, text)
    return text


def _backslashed(found: re.Match[str]) -> str:
    return "\\" + "\\".join(found[0])


def _code(text: str) -> str:
    text = text.replace("\n", " ")
    fence = max(_BACKTICKS.findall(text), key=len) + "`" if "`" in text else "`"
    padded = "`" in (text[0], text[-1]) or (text[0] == " " == text[-1] and text.strip(" "))
    return f"{fence} {text} {fence}" if padded else f"{fence}{text}{fence}"


def _url(url: str) -> str:
    for character in url:
        if character <= " " or character in "<>\\|`" or character > "~":
            url = _UNSAFE_IN_URL.sub(_percent, _CONTROLS.sub("", url))
            break
    url = url.replace("(", "\\(").replace(")", "\\)")
    return _ENTITY_START.sub(_backslashed, url) if ";" in url else url


def _percent(found: re.Match[str]) -> str:
    return f"%{ord(found[0]):02X}"
