"""What is put back after the model has judged a page."""

from array import array

import pytest

from asynccrawl.extraction.html import parse_html
from asynccrawl.extraction.html.selection import keep_by_chance
from asynccrawl.extraction.html.walk import walk
from asynccrawl.extraction.settings import Extraction

FRAME = "<title>Keeping bees</title><meta property=og:title content=x><div class=menu>{}</div>".format(
    "".join(f"<a href=/{n}>Section {n}</a>" for n in range(9))
)
LONG = "In spring the keeper opens each hive, looks over the frames and notes what the colony needs. " * 3


def post(number, body):
    return f"""<div class="card post"><div class=row><div class=col-10><h4 class=subject>Re: Keeping bees</h4>
        <p><small>By: keeper{number} on May {number}, 2020</small></p><div class=post-content>{body}</div></div>
        <div class=col-2><div class=username><a href=/u/{number}>keeper{number}</a></div>
        <div class=posts-count>Posts: 34</div></div></div></div>"""


@pytest.mark.parametrize("reply", ["Same here.", "No, use 12 mm", "See <a href=/guide>the guide</a> first"])
def test_a_short_reply_is_kept_under_its_heading(read, reply):
    thread = post(1, f"<p>{LONG}<p>And then: {LONG}") + post(2, f"<p>{reply}")
    last = read(f"{FRAME}<h1>Keeping bees</h1>{thread}").paragraphs[-1]
    assert last.text.endswith(read(reply).text)
    assert last.headings[-1] == "Re: Keeping bees"


def test_a_list_is_kept_with_the_line_that_announces_it(read, prose):
    lead = "The figures in this article, and the advice on feeding, are taken from these documents:"
    sources = f"<p>{lead}</p><ul><li><a href=//a.test/>Council minutes</a><li><a href=//b.test/>Annual report</a></ul>"
    tags = "<ul class=tags><li><a href=/tag/wax>wax</a></ul>"
    text = read(f"{FRAME}<div>{prose()}{sources}{tags}</div>").text
    assert text.endswith(f"{lead}\n\n- Council minutes\n- Annual report")


def test_a_footnote_is_kept_with_its_mark(read, prose):
    mark = "<p>A strong colony has fifty thousand workers in June.<sup><a href=#fn:1>1</a></sup></p>"
    notes = "<div class=footer-notes><ol><li id=fn:1><p>Ibid., p. 7</ol></div>"
    assert read(f"{FRAME}<div>{prose(mark)}</div>{notes}").text.endswith("1. Ibid., p. 7")
    inner = notes.replace("<li id=fn:1><p>", "<li><span id=fn:1>")
    assert read(f"{FRAME}<div>{prose(mark)}</div>{inner}").text.endswith("1. Ibid., p. 7")
    assert "Ibid" not in read(f"{FRAME}<div>{prose()}</div>{notes}").text


def test_a_short_alert_is_kept(read, prose):
    alert = '<div class="alert d-flex" role=alert><div class=w-100>Smoke first</div></div>'
    assert "Smoke first" in read(f"{FRAME}<div>{prose(alert)}</div>").text


@pytest.mark.parametrize("price", ["£17.21", "17,21 €", "CHF 17.-", "1 721 kr", "1721円"])
def test_the_price_under_the_title_is_kept(read, prose, price):
    top = f"<div class=row><h1>Keeping bees</h1><p class=price_color>{price}<p><a href=/review>Write a review</a></div>"
    body = prose().removeprefix("<h1>Keeping bees</h1>")
    assert read(f"{FRAME}{top}<div class=description>{body}</div>").text.startswith(f"Keeping bees\n\n{price}\n\n")


def test_the_fields_under_the_title_are_kept_each_with_its_label(read, head):
    fields = {"Status:": "In Progress", "Priority:": "Normal", "Due date:": "01/07/2027 (Due in 3 days)", "Hive:": "-"}
    markup = "".join(f"<div class=attribute><div class=label>{a}</div><div>{b}</div></div>" for a, b in fields.items())
    blocks = read(f"{head}<h1>Keeping bees</h1><div>{markup}</div><p>{LONG}<p>Then: {LONG}").text.split("\n\n")
    assert blocks[1:5] == [f"{label}\n{value}" for label, value in fields.items()]


def kept_despite_the_model(markup, chance=0.001):
    """The texts that are kept if the model is sure of the long runs, and gives the others this chance."""
    layout = walk([parse_html(markup, None, None).tree.body], Extraction(), None, {})
    keep_by_chance(layout, array("d", [0.99 if len(run.text) > 200 else chance for run in layout.runs]), -1)
    return [run.text for run in layout.runs if run.kept and len(run.text) <= 200]


@pytest.mark.parametrize(
    ("markup", "kept"),
    [
        ("<aside class='admonition note'><p>Note<p>Bees sting.</aside>", ["Note", "Bees sting."]),
        ("<aside class=promo><p>Buy honey.</aside>", []),
        ("<div class=math>\\[x^2\\]</div>", ["x^2"]),
        (f"<p>{LONG}You need:<dl><dt>A veil<dd><p>Always</dl>", ["A veil", "Always"]),
        (f"<article><h2><a href=/wax>Wax</a></h2><p>{LONG}</article>", ["Wax"]),
        (f"<dl class=facts><dt>Wax<dd><p>{LONG}<dt>Honey<dd><p>None</dl>", ["Wax"]),
        (f"<dl class=facts><dt>{LONG}<dd><p>Ana<dt>Price<dd><p>12</dl>", ["Ana"]),
        ("<h2>Sources</h2><ul class=refs><li><a href=//a.test/>Minutes</a></ul>", ["Sources", "Minutes"]),
        ("<h2>Related posts</h2><ul class=links><li><a href=/wax>Wax</a></ul>", ["Related posts"]),
        ("<div class='aside aside--warning'><p>Bees sting.</div>", ["Warning: Bees sting."]),
        ("<article><h2><a href=/wax>Wax</a></h2><p class=teaser>A teaser.</article>", []),
    ],
)
def test_what_belongs_to_the_prose_around_it_is_kept(markup, kept):
    assert kept_despite_the_model(f"<p>{LONG}</p>{markup}<p>Then: {LONG}") == kept


@pytest.mark.parametrize(
    ("markup", "kept"),
    [
        (f"<div class=post><blockquote><p>{LONG}</blockquote><p>No, it is not.</div>", ["No, it is not."]),
        (f"<div class=card><div class=card-title>Wax</div><div class=by>Ann</div><p>{LONG}</div>", ["Wax"]),
        (f"<p>{LONG}<div class=card><div class=card-title>Buy wax</div><p class=ad>Now.</div>", []),
    ],
)
def test_a_doubtful_line_is_kept_if_the_text_would_mislead_without_it(markup, kept):
    assert kept_despite_the_model(markup, chance=0.25) == kept


def test_a_short_post_in_a_listing_keeps_its_title():
    post = (
        f"<article><h2><a href=/wax>Wax</a></h2><div class=meta>{'<p class=tag>A tag, and a date' * 30}</div><p>{LONG}"
    )
    assert kept_despite_the_model(post) == ["Wax"]


def test_the_summary_beside_the_title_is_kept(read, prose):
    header = "<header><h1>Keeping bees</h1><p class=article-excerpt>Why we lost a hive.</p></header>"
    assert "Why we lost a hive." in read(f"{FRAME}<article>{header}<section>{prose()}</section></article>").text


def test_a_box_of_facts_in_the_midst_of_the_body_is_kept(read, prose):
    facts = {"When": "23 December, 16:00", "Where": "Room 2", "Price": "Free"}
    box = "".join(f"<div class=col><b class=meta-label>{a}</b><p class=card-text>{b}</div>" for a, b in facts.items())
    text = read(f"{FRAME}<h1>Keeping bees</h1><p>{LONG}</p><div class=card>{box}</div>{prose()}").text
    assert "\n\n".join(f"{label}\n{value}" for label, value in facts.items()) in text


@pytest.mark.parametrize("tail", ["<p>Same here", "<ul><li>hive tool, 24 mm<li>smoker, 39 mm</ul>"])
def test_the_last_lines_of_the_body_are_kept(read, prose, tail):
    text = read(f"{FRAME}<div class=wiki-article>{prose()}{tail}</div><div class=end>Powered by wax</div>").text
    assert text.endswith(read(tail).text)


def test_a_price_after_the_description_is_kept(read, prose):
    offer = "<ul class=list-unstyled><li><span class=price>$128.95</span></ul><form><p class=help-block>required</form>"
    assert read(f"{FRAME}<div class=middle>{prose()}{offer}</div>").text.endswith("- $128.95")


def kept(markup, chances):
    """What is kept of a page that starts with its title, had the model given these chances. Other runs are hopeless."""
    tree = parse_html(markup, "text/html", None).tree
    layout = walk([tree.body], Extraction(), None, {}, True)
    chances = {LONG.strip(): 0.99} | chances
    keep_by_chance(layout, array("d", [chances.get(run.text, 0.02) for run in layout.runs]), 0)
    return [run.text for run in layout.runs[1:] if run.kept and run.text != LONG.strip()]


@pytest.mark.parametrize(("second", "expected"), [(0.8, ["20:15", "19:15", "18:15"]), (0.5, ["20:15"])])
def test_a_close_call_follows_the_other_lines_in_its_place(second, expected):
    chances = {"20:15": 0.8, "19:15": second, "18:15": 0.5}
    updates = "".join(f"<div class=update><div class=time>{time}</div><p>{LONG}</div>" for time in chances)
    assert kept(f"<h1>Storm</h1>{updates}", chances) == expected


def test_an_aside_is_kept_among_the_paragraphs_but_not_beside_them():
    aside, chances = "<aside><ul><li>Shut<li>Buses go round</ul></aside>", {"Buses go round": 0.5}
    assert kept(f"<h1>Bridge</h1><div class=prose><p>{LONG}</p>{aside}</div>", chances) == ["Shut", "Buses go round"]
    assert kept(f"<h1>Bridge</h1><div class=prose><p>{LONG}</p></div>{aside}", chances) == []


@pytest.mark.parametrize(("line", "expected"), [("<p>Same here", ["Same here"]), ("<div>Same here</div>", [])])
def test_a_paragraph_is_kept_if_the_title_would_be_alone(line, expected):
    topic = f"<h1>Noisy hub</h1><div class=user>anna</div><div class=comment>{line}</div><div>Reply</div>"
    assert kept(topic, {"Noisy hub": 0.6, "Same here": 0.1}) == expected


def test_a_reply_is_kept_where_the_model_is_sure_of_no_post():
    chances = {"The pump leaks.": 0.8, "Fixed, thanks.": 0.2}
    assert kept("<h1>Pump</h1>" + "".join(f"<div class=post><p>{each}</div>" for each in chances), chances) == [
        *chances
    ]


@pytest.mark.parametrize(
    ("inside", "is_kept"),
    [("<p>They run in order.", True), ("<p><a href=/a>Buy it now</a>", False), ("<p class=offer>Half price", False)],
)
def test_a_sidebar_of_plain_prose_is_kept_in_the_midst_of_the_text(inside, is_kept):
    aside = f"<aside class=sidebar><p class=sidebar-title>Tasks</p>{inside}</aside>"
    assert bool(kept(f"<h1>Bridge</h1><div><p>{LONG}</p>{aside}<p>{LONG}</p></div>", {})) == is_kept


def test_an_advert_of_plain_prose_is_not_kept():
    aside = "<aside class=ad><p>Advertisement<p>The story goes on below.</aside>"
    assert kept(f"<h1>Bridge</h1><div><p>{LONG}</p>{aside}<p>{LONG}</p></div>", {}) == []


def test_a_card_keeps_its_price_though_all_of_it_is_a_link():
    cards = "".join(f"<a href=/{n}><div><h3>Vase {n}</h3><div>${n}5.00</div></div></a>" for n in (1, 2))
    assert kept(f"<h1>Vases</h1><p>{LONG}</p>{cards}", {"Vase 1": 0.9}) == ["Vase 1", "$15.00"]
