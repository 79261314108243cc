# cython: boundscheck=False, wraparound=False
"""What the model knows about each run. None of it names a site.

A linear model gives each run a first guess, from its shape, its first words and the names of the boxes around it.
`weigh` then sets the guesses beside those of the run's neighbours and containers, for trees to judge. Their verdicts
are better guesses, so that is done twice. `Good` text is text weighted by the guesses.
"""

from array import array
from math import exp, log
from typing import Any, TypeAlias

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.layout import HEADING, Box, Layout, Run
from asynccrawl.extraction.html.lexicon import MOST_WORDS, Lexicon, words_in
from asynccrawl.extraction.html.metadata import Declarations

Floats: TypeAlias = "array[float]"
Singles: TypeAlias = "array[float]"  # of 32 bits

FIXED = 44
"""How many features do not depend on the guesses. They come first in a row."""
WIDTH = 77
# The names of a box that holds this much of the page describe the page, as "has-sidebar" does, and not the box.
WRAPPER_SHARE = 0.9
OPENING = 60  # characters of a run whose words count
_LONGEST_LABEL = 40
_FADING = 0.9  # with each label, of the worst one before it
_ZERO, _SINGLE = array("d", [0.0]), array("f", [0.0])
_IS_COLON: bytes = bytes([chr(code) in ":/@|" for code in range(128)])
_PAGE_TYPES = ("article", "news", "posting", "product", "collection")


def zeros(count: int) -> Floats:
    return _ZERO * count


class Linear:
    """The weights of the first guess. Those of names and words are kept in hundredths."""

    of_names: Lexicon
    of_words: Lexicon
    kinds: Floats
    shape: Floats

    def __init__(
        self, names: dict[str, float], words: dict[str, float], kinds: list[float], shape: list[float]
    ) -> None:
        self.of_names = Lexicon({name: round(100 * weight) for name, weight in names.items()}, True)
        self.of_words = Lexicon({word: round(100 * weight) for word, weight in words.items()}, True)
        self.kinds, self.shape = array("d", kinds), array("d", shape)

    def of_name(self, name: names.Name) -> float:
        if name.weighed_by is not self:
            name.weight, name.weighed_by = _weight(self.of_names, name.text, 0), self
        return name.weight


def first_words(text: str) -> list[str]:
    """For training, which cannot import a compiled constant."""
    return words_in(text, OPENING)


def _weight(lexicon: Lexicon, text: str, longest: int) -> float:
    found = lexicon.read(text, longest)
    return found // (MOST_WORDS + 1) * _SCALES[found & MOST_WORDS]


_SCALES: Floats = array("d", [0.0] + [0.01 * pow(count, -0.5) for count in range(1, MOST_WORDS + 1)])


class Tally:
    """Sums over the runs, or the groups, that stand in one place in the tree."""

    count: int
    size: float
    linked: float
    good: float


class Group:
    """A box that holds several runs, and fewer than its parent does."""

    start: int
    end: int
    outer: "Group | None"
    place: Tally
    repeats: int  # the most groups in the place of this one or of one around it: posts, teasers, products
    ordinal: int  # among those
    direct: float  # the good text that is in no inner group
    outer_direct: float
    # The ranges of the nearest groups that hold the title too, and the most likely container too.
    titled_start: int
    titled_end: int
    joint_start: int
    joint_end: int


class Lineage:
    """What a box inherits."""

    names: float
    nearest: float
    worst: float
    best: float
    flags: int
    depth: int
    group: Group


class Features:
    """A row of `WIDTH` values for each run."""

    runs: list[Run]
    count: int
    values: Singles
    at: int  # where the next value goes
    title_at: int  # the heading that names the page, or -1
    text: Floats  # the running total of the runs' sizes
    good: Floats  # the same of their good text
    guesses: Floats
    groups: list[Group]
    lineages: list[Lineage]  # by run
    places: list[Tally]  # by run
    all_places: list[Tally]

    def __init__(self, layout: Layout, page: Declarations, linear: Linear) -> None:
        self.runs, self.count = layout.runs, len(layout.runs)
        assert self.count  # compiled, this module checks no index
        self.values, self.guesses = _SINGLE * (self.count * WIDTH), zeros(self.count)
        self.text, self.good = sizes(self.runs), zeros(self.count + 1)
        self.title_at = _title_run(self.runs, page.facts.get("title", ""))
        linear.of_names.prefetch()
        linear.of_words.prefetch()
        self._inherit(layout.boxes, linear)
        self._tally_places()
        self._fix(layout, page, linear)

    def _put(self, value: float) -> None:
        self.values[self.at] = value
        self.at += 1

    def _inherit(self, boxes: list[Box], linear: Linear) -> None:
        places: dict[int, Tally] = {}
        self.groups = []
        root: Lineage = Lineage.__new__(Lineage)
        root.names = root.nearest = root.worst = root.best = 0.0
        root.flags = root.depth = 0
        root.group = self._group(boxes[0], None, places)
        by_box: list[Lineage] = [root] * len(boxes)
        for box in boxes:
            if box.start == box.end or box.parent is None:
                continue
            assert box.parent.index < box.index < len(boxes) and box.end <= self.count
            outer = by_box[box.parent.index]
            own = 0.0
            inner: Lineage = Lineage.__new__(Lineage)
            inner.flags, inner.depth, inner.group = outer.flags, outer.depth + 1, outer.group
            if not is_wrapper(box, self.text):
                own = linear.kinds[box.kind] + linear.of_name(box.name)
                own += _weight(linear.of_names, box.id, 0) if box.id else 0.0
                inner.flags |= box.flags
            inner.names, inner.nearest = outer.names + own, own + 0.5 * outer.nearest
            inner.worst, inner.best = min(outer.worst, own), max(outer.best, own)
            if 1 < box.end - box.start < box.parent.end - box.parent.start:
                inner.group = self._group(box, outer.group, places)
            by_box[box.index] = inner
        self.lineages = []
        for run in self.runs:
            assert run.box.index < len(boxes)
            self.lineages.append(by_box[run.box.index])
        for group in self.groups:
            group.repeats = group.place.count
            if group.outer is not None and group.outer.repeats >= group.repeats:
                group.repeats, group.ordinal = group.outer.repeats, group.outer.ordinal

    def _group(self, box: Box, outer: "Group | None", places: dict[int, Tally]) -> Group:
        group: Group = Group.__new__(Group)
        group.start, group.end, group.outer, group.place = box.start, box.end, outer, _tally(places, box.place)
        group.ordinal = group.place.count
        if outer is None or box.start <= self.title_at < box.end:
            group.titled_start, group.titled_end = box.start, box.end
        else:
            group.titled_start, group.titled_end = outer.titled_start, outer.titled_end
        self.groups.append(group)
        return group

    def _tally_places(self) -> None:
        places: dict[int, Tally] = {}
        self.places = []
        for at in range(self.count):
            run = self.runs[at]
            place = _tally(places, run.box.place)
            place.size += self.text[at + 1] - self.text[at]
            place.linked += run.linked / len(run.text)
            self.places.append(place)
        self.all_places = list(places.values())

    def _fix(self, layout: Layout, page: Declarations, linear: Linear) -> None:
        runs, text, count = self.runs, self.text, self.count
        copies = _copies(runs)
        lead = _lead_run(runs, page.facts.get("description", ""))
        page_type = 0
        for at in range(len(_PAGE_TYPES)):
            page_type = at + 1 if _PAGE_TYPES[at] in page.types else page_type
        is_promoted: bool = page.is_promoted
        is_dated: bool = "published" in page.facts
        within: int = 0
        articles: int = 0
        for box in layout.boxes:
            if box.start < box.end:
                within, articles = within | box.within, articles + (box.kind == tags.ARTICLE)
        heading, topic, worst_topic = -1, 0.0, 0.0
        for at in range(count):
            run, lineage, place = runs[at], self.lineages[at], self.places[at]
            box, size, self.at = run.box, text[at + 1] - text[at], at * WIDTH
            linked, ends = run.linked / len(run.text), ending(run.text)
            phrase, wording = linear.of_name(run.name), _weight(linear.of_words, run.text, OPENING)
            logarithm: float = log(size)
            vote: float = lineage.names + 0.5 * phrase + wording + linear.shape[0] + linear.shape[1] * logarithm
            self.guesses[at] = chance_of(vote + linear.shape[2] * linked + linear.shape[3] * (ends == 1))
            # The run itself.
            self._put(size)
            self._put(linked)
            self._put(ends)
            self._put_texture(run)
            self._put(run.form)
            self._put(wording)
            self._put(phrase)
            self._put(copies[at])
            # Its boxes.
            self._put(box.kind)
            self._put(0 if box.parent is None else box.parent.kind)
            self._put(box.end - box.start)
            self._put(box.name.count)
            self._put(lineage.names)
            self._put(lineage.nearest)
            self._put(lineage.worst)
            self._put(lineage.best)
            self._put(2 * (lineage.flags & names.HIDDEN != 0) - (lineage.flags & names.COLLAPSIBLE != 0))
            self._put(_inside(box, within, tags.MAIN))
            self._put(_inside(box, within, tags.ARTICLE))
            self._put((box.within & tags.bit(tags.FIGURE) != 0) - (box.within & tags.bit(tags.QUOTE) != 0))
            self._put(lineage.group.repeats)
            self._put(lineage.group.ordinal)
            self._put(lineage.group.end - lineage.group.start)
            # The runs in the same place.
            self._put(place.count)
            self._put(place.size / place.count)
            self._put(place.linked / place.count)
            # Its neighbours.
            self._put_neighbour(max(at - 1, 0))
            self._put_neighbour(min(at + 1, count - 1))
            # The headings before it: comments and teasers start with one, or with a line that does for one.
            self._put(at - heading)
            self._put(topic)
            self._put(worst_topic)
            if run.form == HEADING:
                heading, topic = at, wording
            if at > self.title_at and size < _LONGEST_LABEL and not run.linked:
                worst_topic = min(wording, worst_topic * _FADING)
            self._put(999 if self.title_at < 0 else at - self.title_at)
            self._put(999 if lead < 0 else at - lead)
            self._put(text[at] / text[count])
            # The page.
            self._put(text[count] / count)
            self._put(page_type + 0.5 * is_dated if is_promoted else -1)
            self._put(articles)
            assert self.at == at * WIDTH + FIXED

    def _put_texture(self, run: Run) -> None:
        stressed = 0
        for mark in run.marks:
            if mark.kind == "strong":
                stressed += mark.end - mark.start
            elif mark.kind == "emphasis":
                stressed -= mark.end - mark.start
        digits: int = 0
        capitals: int = 0
        colons: int = 0
        length: int = 0
        for character in run.text:
            code: int = ord(character)
            if code < 128:  # with no branch on the kind of character, which could not be predicted
                digits += (code >= 48) & (code <= 57)
                capitals += (code >= 65) & (code <= 90)
                colons += _IS_COLON[code]
            elif character in "©»›·•":
                colons += 1
            elif character.isupper():
                capitals += 1
            length += 1
            if length == 80:
                break
        self._put(stressed / len(run.text))
        self._put(digits / length)
        self._put(capitals / length)
        self._put(colons)

    def _put_neighbour(self, at: int) -> None:
        run = self.runs[at]
        self._put(run.box.kind)
        self._put(self.text[at + 1] - self.text[at])
        self._put(run.linked / len(run.text))

    def weigh(self, guesses: Floats) -> None:
        """Fill in the features that depend on guesses."""
        text, count = self.text, self.count
        good = self.good
        for place in self.all_places:
            place.good = 0.0
        for group in self.groups:
            group.direct = 0.0
        most_direct = 0.0
        top_place, top = self.places[0], self.groups[0]
        for at in range(count):
            worth = guesses[at] * (text[at + 1] - text[at])
            good[at + 1] = good[at] + worth
            group, place = self.lineages[at].group, self.places[at]
            group.direct += worth
            place.good += worth
            if group.direct > most_direct:
                most_direct, top = group.direct, group
            if place.good > top_place.good:
                top_place = place
        all_good = good[count]
        best, best_gain = self.groups[0], -1e18
        for group in self.groups:
            group.outer_direct = max(group.direct, 0.0 if group.outer is None else group.outer.outer_direct)
            gain = 2 * (good[group.end] - good[group.start]) - (text[group.end] - text[group.start])
            if group.outer is None or group.start <= top.start < top.end <= group.end:
                group.joint_start, group.joint_end = group.start, group.end
            else:
                group.joint_start, group.joint_end = group.outer.joint_start, group.outer.joint_end
            if gain >= best_gain:
                best, best_gain = group, gain
        stretch = _best_stretch(good, text, count)
        first: int = stretch[0]
        last: int = stretch[1]
        origin, heading, top_depth = max(self.title_at, 0), 0, self.lineages[top.start].depth
        for at in range(count):
            group, place, self.at = self.lineages[at].group, self.places[at], at * WIDTH + FIXED
            outer = group if group.outer is None else group.outer
            # Its guess, and its neighbours'.
            self._put(guesses[at])
            self._put(guesses[at - 1] if at else 0.0)
            self._put(guesses[at + 1] if at + 1 < count else 0.0)
            self._put(self._purity(max(at - 5, 0), at))
            self._put(self._purity(at + 1, min(at + 6, count)))
            self._put(guesses[heading])
            heading = at if self.runs[at].form == HEADING else heading
            # How far the content has got.
            self._put(good[at] / all_good)
            self._put(all_good - good[at + 1])
            self._put((good[at] - good[origin]) / all_good)
            self._put(text[at] - text[origin] - good[at] + good[origin])
            self._put(_distance(at, first, last))
            # Its containers.
            self._put((good[group.end] - good[group.start]) / all_good)
            self._put(self._purity(group.start, group.end))
            self._put((text[group.end] - text[group.start]) / (group.end - group.start))
            self._put(group.direct / most_direct)
            self._put(group.outer_direct / most_direct)
            self._put((good[outer.end] - good[outer.start]) / all_good)
            self._put(self._purity(outer.start, outer.end))
            self._put(self._purity(group.titled_start, group.titled_end))
            self._put(place.good / top_place.good)
            self._put(place.good / place.size)
            # The containers that most likely are the content: by what they hold directly, and by all that they hold.
            self._put(_distance(at, top.start, top.end))
            self._put(_distance(at, best.start, best.end))
            self._put(self.lineages[at].depth - top_depth)
            self._put(self._purity(group.joint_start, group.joint_end))
            self._put((text[group.joint_end] - text[group.joint_start]) / (text[top.end] - text[top.start]))
            self._put(text[at] - good[at] - text[top.end] + good[top.end] if at >= top.end else -1.0)
            self._put(self.lineages[at].names - self.lineages[(top.start + top.end) // 2].names)
            # The page: an article has one such container, and a listing or a thread has many.
            self._put(all_good)
            self._put(all_good / text[count])
            self._put(most_direct / all_good)
            self._put(top.repeats)
            self._put(top_place.good / all_good)
            assert self.at == (at + 1) * WIDTH

    def _purity(self, start: int, end: int) -> float:
        return (self.good[end] - self.good[start]) / (self.text[end] - self.text[start]) if start < end else 0.0


def sizes(runs: list[Run]) -> Floats:
    """Return the running total of the runs' lengths. An ideograph says as much as three letters."""
    totals = zeros(len(runs) + 1)
    for at in range(len(runs)):
        text: str = runs[at].text
        totals[at + 1] = totals[at] + len(text) * (3 if "\u3040" <= text[len(text) // 2] <= "\ud7af" else 1)
    return totals


def is_wrapper(box: Box, text: Floats) -> bool:
    return text[box.end] - text[box.start] > WRAPPER_SHARE * text[len(text) - 1]


def ending(text: str) -> int:
    """Return 1 after a sentence, 2 after a question, 3 after an introduction, -1 if it is cut short, or else 0."""
    last = text[len(text) - 1]
    if last == "…" or (last in ".]" and len(text) > 2 and text[len(text) - 2] in ".…"):
        return -1
    return 1 if last in '.!。！।"”»)' else 2 if last in "?？؟" else 3 if last in ":：" else 0


def chance_of(vote: float) -> float:
    power: float = exp(-max(-13.0, min(vote, 13.0)))
    return 1 / (1 + power)


def _tally(places: dict[Any, Tally], key: object) -> Tally:
    place: Tally | None = places.get(key)
    if place is None:
        places[key] = place = Tally.__new__(Tally)
        place.count, place.size, place.linked = 0, 0.0, 0.0
    place.count += 1
    return place


def _copies(runs: list[Run]) -> Floats:
    """Return how many runs have each run's text, made negative for all but the first of them."""
    copies = zeros(len(runs))
    firsts: dict[str, int] = {}
    originals: list[int] = []
    for at in range(len(runs)):
        first: int = firsts.setdefault(runs[at].text, at)
        copies[first] += 1
        originals.append(first)
    for at in range(len(runs)):
        first = originals[at]
        if first != at:
            copies[at] = -copies[first]
    return copies


def _inside(box: Box, page: int, kind: int) -> int:
    """Return 1 inside an element of a kind, -1 outside it, and 0 if the page has none."""
    return 1 if box.within & tags.bit(kind) else -1 if page & tags.bit(kind) else 0


def _distance(at: int, start: int, end: int) -> int:
    return at - start if at < start else at - end + 1 if at >= end else 0


def _best_stretch(good: Floats, text: Floats, count: int) -> tuple[int, int]:
    """Return the range of runs in which good text most outweighs the rest."""
    start = first = last = 0
    best = 0.0
    for end in range(1, count + 1):
        gain = 2 * (good[end] - good[start]) - (text[end] - text[start])
        if gain <= 0:
            start = end
        elif gain > best:
            best, first, last = gain, start, end
    return first, last


def _title_run(runs: list[Run], title: str) -> int:
    """Find the heading that names the page: one that its title repeats, or else its first top heading."""
    title = title.casefold()
    found, best = -1, 0
    for at in range(len(runs)):
        run = runs[at]
        if run.form == HEADING:
            is_echo = len(run.text) > 8 and run.text[:40].casefold() in title
            score = 3 * (run.box.kind == tags.H1 and not run.linked) + 2 * is_echo
            score += 2 * (is_echo and 2 * len(run.text) > len(title))
            if score > best:
                found, best = at, score
    if best < 3 and title:  # older pages have no headings
        for at in range(len(runs)):
            text = runs[at].text
            if max(15, len(title) // 3) <= len(text) <= len(title) and not runs[at].linked and text.casefold() in title:
                return at
    return found


def _lead_run(runs: list[Run], description: str) -> int:
    """Find the run that the page's description was taken from."""
    if len(description) >= 30:
        start = description[:30]
        for at in range(len(runs)):
            if runs[at].form != HEADING and runs[at].text.startswith(start):
                return at
    return -1
