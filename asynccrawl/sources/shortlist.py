"""Narrowing thousands of wildcard rules down to the few that could match a string."""

from collections import Counter, defaultdict
from collections.abc import Iterable

_GRAM = 4


class Shortlist:
    """Each rule is filed under the rarest run of four characters that a matching string must contain."""

    def __init__(self, literals: Iterable[Iterable[str]]) -> None:
        """Takes, for each rule, the literal pieces between its wildcards."""
        grams = [set().union(*map(_grams, pieces)) for pieces in literals]
        counts = Counter(gram for each in grams for gram in each)
        self._always = [rule for rule, each in enumerate(grams) if not each]
        self._filed = defaultdict(list)
        for rule, each in enumerate(grams):
            if each:
                self._filed[min(each, key=counts.__getitem__)].append(rule)

    def candidates(self, text: str) -> list[int]:
        """Return the rules' numbers."""
        found = filter(self._filed.__contains__, _grams(text)) if self._filed else ()
        return [*self._always, *(rule for gram in found for rule in self._filed[gram])]


def _grams(text: str) -> set[str]:
    return {text[start : start + _GRAM] for start in range(len(text) - _GRAM + 1)}
