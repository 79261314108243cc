import random
import re

import pytest

from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.paragraphs import build_paragraphs
from asynccrawl.extraction.tables import table_block
from asynccrawl.model import Document


def heading(text, level, **fields):
    return Block("heading", text, level=level, **fields)


def text(content, **fields):
    return Block("text", content, **fields)


def whole(paragraphs):
    return Document(paragraphs=paragraphs).text


def test_neighbours_share_a_paragraph_until_a_heading_page_or_sheet():
    blocks = [text("a"), text("b"), heading("H", 1), text("c"), text("d", page=2), text("e", page=2, sheet="S")]
    found = [(each.text, each.headings, each.page, each.sheet) for each in build_paragraphs(blocks, 100)]
    assert found == [
        ("a\n\nb", (), None, None),
        ("c", ("H",), None, None),
        ("d", ("H",), 2, None),
        ("e", ("H",), 2, "S"),
    ]


def test_the_anchor_is_the_nearest_one():
    blocks = [
        heading("A", 1, anchor="a"),
        heading("B", 3),
        text("x"),
        heading("C", 2, anchor="c"),
        text("y", start=4.0),
    ]
    blocks += [text("z", start=9.0), heading("D", 2, anchor="d"), text("own", anchor="own")]
    found = [(each.headings, each.anchor, each.start) for each in build_paragraphs(blocks, 100)]
    assert found == [(("A", "B"), "a", None), (("A", "C"), "c", 4.0), (("A", "D"), "own", None)]


def test_headings_with_nothing_under_them_appear_once():
    blocks = [
        heading("Shop", 1),
        heading("Hats", 2),
        heading("Caps", 2),
        heading("Sale", 2),
        text("x"),
        heading("End", 1),
    ]
    paragraphs = build_paragraphs(blocks, 100)
    assert [each.text for each in paragraphs] == ["Hats\n\nCaps", "x", "End"]
    assert whole(paragraphs) == "Shop\n\nHats\n\nCaps\n\nSale\n\nx\n\nEnd"


def test_an_empty_heading_ends_the_section():
    paragraphs = build_paragraphs([heading("A", 1), text("x"), heading("", 0), text("y")], 100)
    assert [each.headings for each in paragraphs] == [("A",), ()]


@pytest.mark.parametrize(
    "sentence", ["It costs 3.50, e.g. on day {}. ", "这是第{}个句子。", "यह वाक्य {} है। ", "هل هذا {}؟ "]
)
def test_prose_splits_at_sentences(sentence):
    paragraphs = build_paragraphs([text("".join(sentence.format(n) for n in range(60)).strip())], 150)
    assert len(paragraphs) > 2
    for each in paragraphs:
        assert len(each.text) <= 150
        assert each.text.startswith(sentence[:3])
        assert each.text.endswith(sentence.strip()[-1])


def test_code_splits_at_lines_inside_a_fence_it_cannot_close():
    lines = [f"    line({n})" for n in range(50)] + ["````", "done"]
    paragraphs = build_paragraphs([Block("code", "\n".join(lines), language="py")], 150)
    parts = [re.fullmatch(r"(`{3,})py\n(.*)\n\1", each.text, re.S) for each in paragraphs]
    assert "\n".join(part[2] for part in parts).split("\n") == lines
    assert all(part[1] not in part[2] for part in parts)
    assert build_paragraphs([Block("code", "x", language="`\n```")], 150)[0].text == "```\nx\n```"


def test_a_table_repeats_its_header_but_the_text_has_it_once():
    table = table_block([["Plan", "Price"], *([f"plan {n}", str(n)] for n in range(60))], 1)
    paragraphs = build_paragraphs([table, text("After.")], 200)
    assert len(paragraphs) > 3
    assert all(each.text.startswith("| Plan | Price |\n|---|---|\n| plan") for each in paragraphs[:-1])
    assert whole(paragraphs).split() == f"{table.text} After.".split()


def test_ids_are_unique_and_do_not_depend_on_position():
    blocks = [heading("A", 1), text("same"), heading("A", 1), text("same")]
    before = [each.id for each in build_paragraphs(blocks, 100)]
    after = [each.id for each in build_paragraphs([heading("New", 1), text("same"), *blocks], 100)]
    assert len(set(after)) == 3
    assert after[1:] == before


def test_a_row_added_at_the_top_leaves_most_ids_alone():
    rows = [[f"item {n:05}", "in stock"] for n in range(3000)]
    before, after = (
        {each.id for each in build_paragraphs([table_block([["Item", "State"], *body], 1)], 1200)}
        for body in (rows, [["item first", "in stock"], *rows])
    )
    assert len(before) > 50
    assert len(before - after) <= 5


@pytest.mark.parametrize("seed", range(40))
def test_every_word_comes_out_once_and_in_order(seed):
    rng, count = random.Random(seed), iter(range(10**6))

    def words(most):
        return " ".join(f"w{next(count)}" + rng.choice(["", "", "."]) for _ in range(rng.randint(1, most)))

    def block():
        lines = [words(rng.choice([5, 90])) for _ in range(rng.randint(1, 12))]
        return rng.choice(
            [
                heading(words(3), rng.randint(1, 4)),
                heading("", rng.randint(0, 4)),
                heading(words(200), 2),
                text(" ".join(lines), page=rng.choice([1, 1, 2])),
                Block("list", "\n".join(f"- {line}" for line in lines)),
                Block("code", "\n".join(lines)),
                table_block([[words(2)], *([line] for line in lines)], 1),
            ]
        )

    blocks = [block() for _ in range(30)]
    paragraphs = build_paragraphs(blocks, 200)
    assert re.findall(r"w\d+", whole(paragraphs)) == re.findall(r"w\d+", " ".join(each.text for each in blocks))
    assert len({each.id for each in paragraphs}) == len(paragraphs)
    assert all(0 < len(each.text) <= 440 for each in paragraphs)


def test_text_without_spaces_is_still_cut():
    assert [len(each.text) for each in build_paragraphs([text("x" * 250)], 100)] == [100, 100, 50]


def test_table_cells_stay_in_their_cells():
    block = table_block([["", "2024", "2024"], ["Item", "Q1", "Q2"], ["a|b", "two\nlines", ""], ["", "", ""]], 2)
    assert block.text == "| Item | 2024 Q1 | 2024 Q2 |\n|---|---|---|\n| a\\|b | two lines |  |"
    assert block.header_lines == 2
    headless = table_block([["a", "b"]], 0)
    assert (headless.kind, headless.text, headless.header_lines) == ("table", "| a | b |", 0)
