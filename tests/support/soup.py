"""Seeded tag soup."""

import random

TAGS = "div p span a b ul ol li dl dt dd table tr td th caption h1 h3 pre code br blockquote details summary x-y sup"
ODD_TAGS = "nav header footer aside main button label noscript template svg math select form img frameset"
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
