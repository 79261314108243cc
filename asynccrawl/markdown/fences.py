"""Fencing code, in a paragraph's plain text as in its Markdown."""

import re


def fence_for(code: str) -> str:
    longest: str = max(re.findall("`{3,}", code), key=len) if "```" in code else "``"
    return longest + "`"
