"""Writes raised text so that ten cubed does not read as 103."""

from asynccrawl.extraction import styled
from asynccrawl.regexes import lazy_regex

# The endings of ordinals, and signs that are raised anyway.
_PLAIN = lazy_regex(r"st|nd|rd|th|e|er|re|ème|TM|SM|\[\w+\]|\W*")
_ONE_TERM = lazy_regex(r"[-−+]?\w+[-−+]?|\d+(,\d+)+|\([^()]*\)")


def raised(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    return styled.join(["^", text] if _ONE_TERM.fullmatch(text) else ["^(", text, ")"])
