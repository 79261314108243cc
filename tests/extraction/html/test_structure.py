"""Nothing in the main content is lost or mangled, whichever way the content is found."""

import pytest

CODE = "```\nif ready:\n    start()\n```"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>one<br>two <b>t</b>hree", "one\ntwo three"),
        ("<p>First part.<br> <br>Second part.", "First part.\n\nSecond part."),
        ("<p>Honey&shy;comb is\u200b wax,&nbsp;\n mostly.", "Honeycomb is wax, mostly."),
        ("<p>About 10<sup>4</sup> bees on the 1<sup>st</sup> day.", "About 10^4 bees on the 1st day."),
        ("<p>Bees dance<sup><a href='#n'>2</a></sup> daily.", "Bees dance[2] daily."),
        ("<p>Read <ruby>蜂<rp>(<rt>はち<rp>)</ruby> aloud.", "Read 蜂 aloud."),
        ("<p>Stay <!-- x --><script>f()</script><style>a{}</style><svg><text>t</text></svg>calm.", "Stay calm."),
        (
            "<p>So <span class=katex><span><math><mi>x</mi><annotation>x^2</annotation></math></span>"
            "<span class=katex-html>x2</span></span> grows.",
            "So x^2 grows.",
        ),
        ("<p>Open <x-y><template shadowrootmode=open>the lid</template></x-y> now.", "Open the lid now."),
        ("<p>Open <svg><template shadowrootmode=open></template></svg> it.", "Open it."),
        (
            "<ul><li>Hive<ol start=3><li>Frame<li><p>Comb<p>Wax</ol><li>Smoker</ul>",
            "- Hive\n  3. Frame\n  4. Comb\n     Wax\n- Smoker",
        ),
        (
            "<dl><dt id=f>feed(hive)<a class=headerlink href='#f'>#</a><dd><p>Feeds it.<p>Returns nothing.</dl>",
            "feed(hive)\nFeeds it.\n\nReturns nothing.",
        ),
        ("<blockquote><p>Bees are busy.<footer>A proverb</footer></blockquote>", "Bees are busy."),
    ],
)
def test_text(within, markup, text):
    assert f"closely.\n\n{text}\n\n" in within(markup).text


@pytest.mark.parametrize(
    "markup",
    [
        "<pre><code>\nif ready:\n    <b>st</b>art()\n</code></pre>",
        "<pre>if ready:<br>&nbsp;&nbsp;&nbsp;&nbsp;start()</pre>",
        "<pre><div>if ready:</div><div>    start()</div></pre>",
        "<pre><div><span>if ready:</span><br></div><div><span>    start()</span><br></div></pre>",
        "<pre><span class=line>if ready:</span><span class=line>    start()</span></pre>",
        "<pre><span class=line>if ready:</span>\n<span class=line>    start()</span></pre>",
        "<pre><span class=linenos>1</span>if ready:\n<span class=linenos>2</span>    start()</pre>",
        "<pre><div><span>1</span><div>if ready:</div></div><div><span>2</span><div>    start()</div></div></pre>",
        "<pre class=line-numbers><button>Copy</button><code class=line-numbers>if ready:\n    start()</code></pre>",
        "<div><button class=copy>Copy</button><pre>if ready:\n    start()</pre></div>",
        "<table><tr><td><pre>1\n2</pre><td><pre>if ready:\n    start()</pre></table>",
        "<table><tr><td class=gutter><div>1</div><div>2</div><td><pre>if ready:\n    start()</pre></table>",
        "<div><code style='white-space: pre'>if ready:\n    start()</code></div>",
    ],
)
def test_code_is_as_typed(within, markup):
    assert f"closely.\n\n{CODE}\n\nIn winter" in within(markup).text


def test_code_keeps_its_language_its_numbers_and_its_blank_lines(within):
    text = within(
        '<pre><code class="language-python">x = <span class="hljs-number">1</span>\n\n'
        '<span class="token number">2</span>'
        "</code></pre><pre>1\n2\n3</pre>"
    ).text
    assert "```python\nx = 1\n\n2\n```\n\n```\n1\n2\n3\n```" in text


@pytest.mark.parametrize(
    ("markup", "rows"),
    [
        (
            "<tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Month<th>Year"
            "<tr><td rowspan=2>Basic<td><ul><li>ten<li>twelve</ul><td>99<tr><td colspan=2>free",
            "| Plan | Price Month | Price Year |\n|---|---|---|\n| Basic | ten; twelve | 99 |\n| Basic | free |  |",
        ),
        ("<tr><th>Weight<td>2 kg<tr><th>Colour<td>a|b", "| Weight | 2 kg |\n| Colour | a\\|b |"),
        (
            "<caption>Plans</caption><tr><th>Feature<th>Basic<th>Pro"
            "<tr><td>Export<td><svg aria-label=No></svg><td><i></i><span class=sr-only>Yes</span>",
            "Plans\n\n| Feature | Basic | Pro |\n|---|---|---|\n| Export | No | Yes |",
        ),
        ("<tr><td>a<td rowspan=0>b<tr><td>c<tr><td colspan=99999999999>d", "| a | b |\n| c | b |\n| d | b |"),
    ],
)
def test_cells_are_in_their_columns(within, markup, rows):
    assert rows in within(f"<table>{markup}</table>").text


@pytest.mark.parametrize(
    "markup",
    [
        "<div role=table><div role=row><div role=columnheader>A</div><div role=columnheader>B</div></div>"
        "<div role=row><div role=cell>1</div><div role=cell>2</div></div></div>",
        "<div class=summary-table><div class=table-header>A</div><div class=table-header>B</div>"
        "<div>1</div><div><p>2</div></div>",
    ],
)
def test_tables_without_table_tags(within, markup):
    assert "| A | B |\n|---|---|\n| 1 | 2 |" in within(markup).text


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("10<sup>3</sup> on the 4<sup>th</sup>", "10^3 on the 4th"),
        ("<a href=/a>Hive</a><sup><a href=#p>PREVIEW</a></sup>", "Hive PREVIEW"),
        ("<div>Old</div><sup>1</sup><div>now<br>new</div>", "Old 1 now new"),
        ("x<sup>2</sup> " * 30, " ".join(["x^2"] * 30)),
    ],
)
def test_a_wrapped_cell_keeps_its_superscripts_and_lines_apart(within, cell, text):
    head = "<div class=table-header>A</div><div class=table-header>B</div>"
    assert f"| 1 | {text} |" in within(f"<div class=summary-table>{head}<div>1</div><div>{cell}</div></div>").text


def test_a_list_with_groups_and_a_pager_is_a_table(within):
    group, row = "<tr><th colspan=3>{}".format, "<tr><td>{}<td>{}<td>open".format
    pager = "<tr><th colspan=3><table><tr><th>1 to 2<th>of 2</table>"
    rows = [group("urgent"), row(7, "Leak"), group("minor"), row(9, "Rust"), pager]
    assert (
        "| ID | Title | Status |\n|---|---|---|\n| urgent |  |  |\n| 7 | Leak | open |\n"
        "| minor |  |  |\n| 9 | Rust | open |\n| 1 to 2 of 2 |  |  |"
    ) in within(f"<table><tr><th>ID<th>Title<th>Status{''.join(rows)}</table>").text


def test_a_layout_table_is_prose(read, head, prose):
    document = read(f"{head}<table><tr><td><td><tr><td><a href=/>Home</a><td>{prose()}</table>")
    assert "|" not in document.text
    assert document.paragraphs[-1].headings == ("Keeping bees",)


def test_collapsed_content_is_kept(within):
    text = within(
        "<div class=faq><button aria-expanded=false>Do they sting?</button>"
        "<div style='display:none'>Only when they are threatened.</div></div>"
        "<div role=tabpanel hidden><p>On Linux, use the package.</div>"
        "<details><summary>Can I cancel?</summary><p>Yes, at any time.</details>"
    ).text
    for wanted in ("Do they sting?", "are threatened.", "use the package.", "Can I cancel?", "Yes, at any time."):
        assert wanted in text


@pytest.mark.parametrize(
    "markup",
    [
        "<h2 id=use>Usage</h2>",
        "<h2>Usage<a class=headerlink href='#use'>¶</a></h2>",
        "<h2><a href='#use'>#</a> Usage</h2>",
        "<h2><a href='#use'><svg></svg></a>Usage</h2>",
        "<h2>Usage<a class=hash-link href='#use'>\u200b</a></h2>",
        "<h2><span id=use>Usage</span><span class=mw-editsection>[edit]</span></h2>",
        "<h2 id=use><div>Usage</div><button>Copy</button></h2>",
        "<h2 id=use><a role=doc-backlink href='#contents'>Usage</a></h2>",
        "<a name=use></a>\n<h2>Usage</h2>",
        "<section id=use><div><h2>Usage</h2></div>",
    ],
)
def test_headings_have_anchors_and_no_signs(within, markup):
    last = within(markup).paragraphs[-1]
    assert (last.headings, last.anchor) == (("Keeping bees", "Usage"), "use")


def test_a_note_does_not_head_what_follows_it(within):
    document = within("<div class=note><h3>Note</h3><p>Wear a veil when you do this.</div>")
    assert {paragraph.headings for paragraph in document.paragraphs} == {("Keeping bees",)}
    assert "Wear a veil" in document.text


def test_the_title_stands_over_headings_of_its_own_rank(read):
    document = read("<title>FEED</title><h2>FEED</h2><p>Feeds a hive.<h2>Synopsis</h2><p>FEED name")
    assert document.paragraphs[-1].headings == ("FEED", "Synopsis")


def test_spans_cannot_blow_a_table_up(read):
    markup = "<table><tr>" + f"<td rowspan=0>{'word ' * 40}" * 100 + "<tr><td>x" * 2000
    text = read(markup).text
    assert len(text) < 2 * len(markup)
    assert (text.count("word"), text.count("x")) == (4000, 2000)


def test_all_of_a_definition_is_anchored_to_its_term(read):
    def words(name):
        return f"<p>{name} {'and so on, ' * 6}."

    document = read(
        f"<h1 id=top>Hives</h1><dl><dt id=hive>Hive()<dt>Hive(size)<dd>{words('a')}{words('b')}"
        f"<dl><dt id=feed>feed()<dd>{words('c')}{words('d')}</dl>{words('e')}"
        f"<dt>Frame<dd>{words('f')}{words('g')}<dt id=comb>Comb<dd>{words('h')}</dl>{words('i')}",
        paragraph_size=100,
    )
    anchors = ["hive", "hive", "feed", "feed", "hive", "top", "top", "comb", "top"]
    assert [paragraph.anchor for paragraph in document.paragraphs] == anchors


def test_each_entry_of_a_one_column_table_stays_together(within):
    text = within(
        "<table><thead><tr><th><p>Function<p>Example<tbody>"
        "<tr><td><p>abs(x) gives the absolute value.<p>abs(-1) is 1.<tr><td><p>sign(x) gives the sign.<p>sign(5) is 1."
        "</table>"
    ).text
    assert "\n\nabs(x) gives the absolute value.\nabs(-1) is 1.\n\nsign(x) gives the sign.\nsign(5) is 1.\n\n" in text


@pytest.mark.parametrize(("second", "text"), [("a", "Feed it."), ("b", "All\n\nFeed it.")])
def test_tabs_that_only_filter_one_panel_are_dropped(read, second, text):
    tabs = f"<button role=tab aria-controls=a>All</button> <button role=tab aria-controls={second}>Static</button>"
    assert read(f"<div>{tabs}</div><div id=a role=tabpanel>Feed it.</div>").text == text


def test_a_few_words_above_the_title_join_the_text_under_it(read):
    (paragraph,) = read(
        "<meta name=generator content=javadoc><div>Package bees</div><h1>Class Hive</h1><p>Holds frames."
    ).paragraphs
    assert (paragraph.headings, paragraph.text) == (("Class Hive",), "Package bees\n\nHolds frames.")


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "a|b\n c",
        "<code>feed\u200b(<a href=x>Hive</a>)</code>",
        "one<div>two</div><p>three</p>",
        "<span><div>one</div></span>two",
        "one<br>two<!-- three -->",
        "one<br><br>two<dfn>three</dfn>",
        "10<sup>4</sup>",
        "<b>x</b><sup><i>n</i></sup> on the 4<sup>th</sup>",
        "<ul><li>one<li>two</ul>",
        "<pre>one\ntwo</pre>",
        "one<a href='#one'>¶</a>",
        "one<script>two</script>",
    ],
)
def test_a_manual_s_grid_reads_as_any_other(read, cell):
    grid = f"<main><div class=x-table><div class=header>A</div> <div class=header>B</div><div>1</div><div>{cell}</div>"
    assert read(f"<meta name=generator content=javadoc>{grid}").text == read(grid).text


def test_the_date_that_opens_an_entry_goes_under_its_heading(read):
    entry = "<li><span>{} 2024</span><h2>{}</h2><p>About {}".format
    document = read(f"<h1>Posts</h1><ul>{entry('May', 'Swarms', 'swarms')}{entry('April', 'Frames', 'frames')}</ul>")
    assert {each.headings: each.text for each in document.paragraphs} == {
        ("Posts", "Swarms"): "- May 2024\n\nAbout swarms",
        ("Posts", "Frames"): "- April 2024\n\nAbout frames",
    }


def test_a_cell_that_spans_more_columns_than_there_are_adds_none(read):
    assert (
        read("<table><tr><th>A<th>B<tr><td colspan=100>None yet</table>").text
        == "| A | B |\n|---|---|\n| None yet |  |"
    )


def test_a_panel_does_not_repeat_the_title_of_its_tab(read):
    tabs = "".join(f"<button role=tab aria-controls={name}>{name}</button>" for name in ("Linux", "Mac"))
    panels = "".join(f"<div role=tabpanel id={name}><div>{name}</div><p>Run it</div>" for name in ("Linux", "Mac"))
    assert read(f"<div role=tablist>{tabs}</div>{panels}").text == "Linux\n\nRun it\n\nMac\n\nRun it"
