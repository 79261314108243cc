"""URLs without an end: growing queries, repeating paths, calendars, and every file of a repository at every commit."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime

from asynccrawl.regexes import lazy_regex

_FUTURE_MONTHS = 3 * 12
_PAST_MONTHS = 200 * 12

_YEAR, _MONTH = r"(?P<year>(?:1[89]|2[01])\d\d)", r"(?P<month>1[0-2]|0?[1-9])"
_DATES = [
    lazy_regex(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!\d){_YEAR}(?:[-/_.]|%2F){_MONTH}(?!\d)",
        rf"(?=.*?[?&/]\w*(?:year|yr|\by)[=/]{_YEAR}(?!\d))(?=.*?[?&/]\w*(?:month|mon?|\bm)[=/]{_MONTH}(?!\d))^",
        rf"(?:date|day|month|week|cal\w*|\bym|\b[dm])[=/]{_YEAR}(?P<month>1[0-2]|0[1-9])(?:\d\d)?(?!\d)",
    )
]
_TIMESTAMP = lazy_regex(r"[?&](?:t|ts|time|timestamp|date|day|week|month|start)=(\d{8,10})(?!\d)", re.IGNORECASE)
_CALENDAR_WORD = lazy_regex(r"[ck]alend|\bcal\b|agenda|schedule|events?\b|date=|month=", re.IGNORECASE)

# A forge's path begins with an owner and a repository.
_HISTORY = lazy_regex(
    r"(?:/+[^/?]++){2,}?(?P<view>/(?:tree|blob|src|blame|commits)/(?:commit/)?(?=(?P<commit>[0-9a-f]{40})(?![^/?]))"
    r"|/-/blame/|/blame/(?:branch|tag|main|master)/)"
)
# A wiki sets its tools apart from its pages with a sign.
_PAST_OF_A_PAGE = lazy_regex(r"/(?:[_+](?:history|compare|diff)(?![^/?])|\+(?:meta/|highlight/|show/\+))")


def in_url(url: str, max_length: int, max_parameters: int) -> str | None:
    """Say what is wrong with a URL that only a loop would make."""
    if len(url) > max_length:
        return f"the URL is longer than {max_length:,} characters"
    path, _, query = url.partition("?")
    if query.count("&") >= max_parameters:
        return f"the URL has more than {max_parameters} query parameters"
    segments = path.split("/")[3:]
    if len(set(segments)) < len(segments) - 2:
        words = [each for each in segments if not each.isdigit() or len(segments) > 20]
        if max(Counter(words).values(), default=0) > 3 or len(words) - len(set(words)) > 5:
            return "its path repeats itself"
    return None


def history_in(key: str, start: str) -> str | None:
    """The part of a URL that shows a page's past, who wrote a file, or files at another commit than the start's."""
    if (tool := _PAST_OF_A_PAGE.search(key)) and tool[0] not in start:
        return tool[0]
    found = _HISTORY.match(key)
    return found["view"] if found and (found["commit"] or found["view"]) not in start else None


def beyond_the_calendar(key: str, steps: Iterable[str], today: date) -> list[str]:
    """Return the steps that lead off into the far future or past.

    Only stepping is cut: a page of any date is still crawled if an index or a sitemap names it.
    """
    if (here := month_of(key)) is None:
        return []
    now = today.year * 12 + today.month

    def overshoot(month: int) -> int:
        return max(month - now - _FUTURE_MONTHS, now - _PAST_MONTHS - month, 0)

    # Numbers such as /thread/2045/2 look like dates too, but they do not creep over the horizon.
    if overshoot(here) and not _CALENDAR_WORD.search(key):
        return []
    return [step for step in steps if (there := month_of(step)) is not None and overshoot(there) > overshoot(here)]


def month_of(key: str) -> int | None:
    """The month that a URL names, counted from the year 0."""
    if found := next(filter(None, (pattern.search(key) for pattern in _DATES)), None):
        return int(found["year"]) * 12 + int(found["month"])
    if (found := _TIMESTAMP.search(key)) and _CALENDAR_WORD.search(key):
        moment = datetime.fromtimestamp(int(found[1]), UTC)
        return moment.year * 12 + moment.month
    return None
