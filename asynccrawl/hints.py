"""What to tell someone who has mistyped a name."""

from collections.abc import Iterable


def suggestion(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """The end of a message that offers the nearest valid spelling, if there is one."""
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    return did_you_mean(map(spellings.__getitem__, get_close_matches(word.lower(), spellings, 1, cutoff)))


def did_you_mean(likeliest_first: Iterable[str]) -> str:
    return next((f"; did you mean {each!r}?" for each in likeliest_first), "")
