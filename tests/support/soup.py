"""Seeded tag soup."""

import random
import re

TAGS = "div p span a b ul ol li dl dt dd table tr td th caption h1 h3 pre code br blockquote details summary x-y sup"
ODD_TAGS = "nav header footer aside main button label noscript template svg math select form img frameset"
ODD_TAGS += " del sub q input script slot dialog figure mfrac thead"
ATTRIBUTES = [
    "",
    "",
    " href=#x",
    " colspan=3",
    " rowspan=2",
    " class",
    " class=a-table",
    " class=header",
    " id=i",
    " start",
]
ODD_ATTRIBUTES = [
    " role=table",
    " role=row",
    " role=cell",
    " role=main",
    " hidden",
    " shadowrootmode",
    " class=sidebar",
    " role=tab",
    " aria-controls=i",
    " for=i",
    " src=i.png",
    " shadowrootmode=open",
    " class='line code add'",
    " class=lineno",
    " class='alert warning'",
    " class=mobile",
    " class=math",
    " reversed",
    " type=checkbox disabled",
]


def soup(seed, tags, attributes):
    rng, tags = random.Random(seed), tags.split()
    parts = [
        rng.choice(
            [f"<{rng.choice(tags)}{rng.choice(attributes)}>"] * 2
            + [f"</{rng.choice(tags)}>", f" w{n}w" + " and so on" * rng.choice([0, 9])]
        )
        for n in range(rng.randrange(200))
    ]
    return "".join(parts)


def mutated(seed, pages):
    """Return one of the pages with tags and text cut, repeated, swapped in from the others, or damaged."""
    rng = random.Random(seed)
    parts, others = (re.split(rb"(<[^<>]*>)", page) for page in rng.choices(pages, k=2))
    for _ in range(rng.randint(1, 30)):
        at, width, other = rng.randrange(len(parts) + 1), rng.choice([1, 1, 2, 9]), rng.randrange(len(others))
        parts[at : at + width] = rng.choice(
            [
                [],
                parts[at : at + width] * rng.choice([2, 70]),
                others[other : other + width],
                [b"".join(parts[at : at + 1])[: rng.randrange(20)], rng.randbytes(3)],
            ]
        )
    return b"".join(parts)
