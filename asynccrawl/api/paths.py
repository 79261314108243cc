"""`includePaths` and `excludePaths`: a stranger's regular expressions, held to a bounded time and size."""

import math
import re
from collections.abc import Sequence
from time import thread_time
from urllib.parse import unquote

import regex

from asynccrawl.errors import SourceError, UsageError
from asynccrawl.net import urls

MOST_PATTERNS = 50
LONGEST_PATTERN = 500
_MOST_REPEATS = 10_000
_MATCH_SECONDS = 0.25
_SECONDS_A_URL = 0.001
_VERBOSE = re.compile(r"\(\?[\w-]*x")


class PathFilter:
    """Tells whether a URL is wanted. Raises SourceError once the patterns have been too slow."""

    def __init__(self, include: Sequence[str], exclude: Sequence[str], *, whole_url: bool = False) -> None:
        if len(include) + len(exclude) > MOST_PATTERNS:
            raise UsageError(f"includePaths and excludePaths hold at most {MOST_PATTERNS} patterns between them")
        self._include = [_compiled(each) for each in map(str.strip, include) if each]
        self._exclude = [_compiled(each) for each in map(str.strip, exclude) if each]
        self._whole_url = whole_url
        self._seconds_left = _MATCH_SECONDS

    def __call__(self, url: str) -> bool:
        text = url if self._whole_url else url[len(urls.origin(url)) :].partition("?")[0]
        spellings = {text, unquote(text)}
        self._seconds_left = min(self._seconds_left + _SECONDS_A_URL, _MATCH_SECONDS)
        is_included = not self._include or self._finds(self._include, spellings)
        return is_included and not self._finds(self._exclude, spellings)

    def _finds(self, patterns: Sequence[regex.Pattern[str]], texts: set[str]) -> bool:
        for pattern in patterns:
            started = thread_time()
            try:
                is_found = any(pattern.search(text, timeout=_MATCH_SECONDS) for text in texts)
                self._seconds_left -= thread_time() - started
            except TimeoutError:
                is_found, self._seconds_left = False, -math.inf
            if self._seconds_left < 0:
                raise SourceError(f"the pattern {pattern.pattern!r} takes too long to match")
            if is_found:
                return True
        return False


def _compiled(pattern: str) -> regex.Pattern[str]:
    if len(pattern) > LONGEST_PATTERN:
        raise UsageError(f"a path pattern has at most {LONGEST_PATTERN} characters")
    # Compiling writes counted repeats out, so nested ones multiply. Verbose mode could hide their digits.
    counts = [int(each) or 1 for each in re.findall(r"\{(\d+)", pattern)]
    if (math.prod(counts) if "(" in pattern else sum(counts)) > _MOST_REPEATS or _VERBOSE.search(pattern):
        raise UsageError(f"the pattern {pattern!r} repeats too much, or is in verbose mode")
    try:
        return regex.compile(pattern, cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise UsageError(f"{pattern!r} is not a valid regular expression: {error}") from None
