"""Writes the date for an age such as "5 minutes ago", which would be wrong at once and change at every visit."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.line import Line
from asynccrawl.extraction.html.nodes import Node, attribute
from asynccrawl.regexes import lazy_regex

_AMOUNT = r"(an?|one|a few|\d\d?) ?([smhdwy]|(sec|second|min|minute|hr|hour|day|week|mo|month|yr|year)s?)"
_AGE = lazy_regex(
    rf"(?i)(about |over |almost |less than )?{_AMOUNT}((,| and)? {_AMOUNT})? ago|just now"
    r"|vor (\d\d?|eine[mr]) (sek|min|std|stunde|tag|woche|monat|jahr)\w*\.?|(il y a|hace|há) (\d\d?|une?|una|uma?) \w+"
    r"|\d\d? \w+ (geleden|fa|temu|sedan|назад|önce)|\d\d? ?[秒分钟時間小时日天週周ヶか个月年]{1,2}前"
)
_DATE = lazy_regex(
    r"\b(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d"
    r"|(\d\d?\.? [^\W\d]{3,9}\.?|[^\W\d]{3,9}\.? \d\d?),? \d{4})(?!\d)"
)
# Without "ago" it may be a duration or a length, unless its element is named like a date.
_BARE_AGE, _NAMED_DATE = lazy_regex(r"\d\d?[smhdwy]"), lazy_regex(r"(?i)(?<![a-z])(date|age|ago|timeago|timestamp)\b")
_TIME = lazy_regex(r"\d:\d\d")
_LONGEST_WEEKDAY = 12
_LONGEST_BARE_AGE = 3  # such as "43s"


def give_date(line: Line, node: Node, kind: int, present: int) -> None:
    """Take an element that has just been read into the line. `present` says which attributes it has."""
    if kind == tags.INSERTED or kind == tags.STRIKE:
        return  # their date is that of the edit
    if not (present & names.HAS_DATETIME or line.ends_with("ago") or line.length - line.written <= _LONGEST_BARE_AGE):
        return  # a title is too common to look at each
    words = line.last_words()
    is_bare_age = _BARE_AGE.fullmatch(words) and _NAMED_DATE.search(attribute(node, "class"))
    if (is_bare_age or _AGE.fullmatch(words)) and tags.words_of(node) == words:
        moment = (attribute(node, "datetime") or attribute(node, "title"))[:100]
        # A title may name some other day. One that stands for the age has a time too, or little else.
        if date := _DATE.search(moment):
            is_alone = not is_bare_age and len(moment) - len(date[0]) <= _LONGEST_WEEKDAY
            if is_alone or _TIME.search(moment):
                line.rewrite(date[0])
