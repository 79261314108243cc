"""The text says what a browser shows, and no fact changes on the way."""

import pytest

MASKED = "2a" + bytes(byte ^ 0x2A for byte in b"ann@hive.test").hex()


def middle(document):
    return document.text.partition("In autumn")[2].partition("closely.")[2].partition("In winter")[0].strip()


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>Now <del>90 €</del> <ins>65 €</ins> a jar.", "Now ~~90 €~~ 65 € a jar."),
        ("<p>Now <span style='text-decoration: line-through'>90</span>65 a jar.", "Now ~~90~~ 65 a jar."),
        ("<del><p>It was so.<p>And so.</p></del>", "~~It was so.~~\n\n~~And so.~~"),
        (
            "<ul><li><input type=checkbox disabled checked> Fed<li><input type=checkbox disabled>Moved</ul>",
            "- [x] Fed\n- [ ] Moved",
        ),
        ("<p>It holds 500<sup><a href=#n>1</a></sup> bees.", "It holds 500[1] bees."),
        ("<p>It holds 500<a href=#n><sup>1</sup></a> bees.", "It holds 500[1] bees."),
        ("<p>It holds 500<a role=doc-noteref href=#n>1</a> bees.", "It holds 500[1] bees."),
        ("<p>It holds 500<sup class=reference><a href=#n>[1]</a></sup> bees.", "It holds 500[1] bees."),
        ("<p>So 2<sup>n+1</sup> is (a+b)<sup>2</sup>3 or so.", "So 2^(n+1) is (a+b)^2 3 or so."),
        ("<p>So H<sub>2</sub>O, 101<sub>2</sub> and log<sub>2</sub>8.", "So H2O, 101_2 and log_2 8."),
        ("<p>Add 1<sup>1</sup>⁄<sub>2</sub> cups of it.", "Add 1 1⁄2 cups of it."),
        ("<p>He said <q>wait</q> and left.", "He said “wait” and left."),
        ("<p style='display:flex'><span>100</span><span>500</span></p>", "100 500"),
        ("<p>It is in hive 4<span class='badge rounded'>12</span> now.", "It is in hive 4 12 now."),
        ("<p>It was counted in May. <a href=#mark>↩</a> <a href=#again>↩<sup>2</sup></a>", "It was counted in May."),
        (
            "<ol type=a><li><p>Fed<ol type=I start=4><li>Once</ol><ol><li>Twice</ol><li>Moved<ul><li>Far</ul></ol>",
            "- a. Fed\n  - IV. Once\n  1. Twice\n- b. Moved\n  - Far",
        ),
        ("<pre><code class='sourceCode r'>x</code></pre>", "```r\nx\n```"),
        (
            "<figure class='highlight python'><table><tr><td class=gutter><pre>1</pre><td class=code><pre>x</table>"
            "</figure>",
            "```python\nx\n```",
        ),
        (
            "<ul><li><i class='fa fa-check-square-o'></i> Fed<li><i class='fa fa-square-o'></i> Moved</ul>",
            "- [x] Fed\n- [ ] Moved",
        ),
        ("<ol reversed><li>Two<li>One</ol>", "2. Two\n1. One"),
        (f"<p>Write to <span data-cfemail={MASKED}>[email protected]</span> now.", "Write to ann@hive.test now."),
        (
            "<div class='admonition warning'><p>Mind the lid<p>It is heavy.</div>",
            "Warning: Mind the lid\n\nIt is heavy.",
        ),
        ("<div class='alert alert-danger'><p>Danger<p>They sting.</div>", "Danger\n\nThey sting."),
    ],
)
def test_facts(within, markup, text):
    assert middle(within(markup)) == text


@pytest.mark.parametrize(
    "formula",
    [
        "<math><mfrac><mi>a</mi><mi>b</mi></mfrac></math>",
        r"<math alttext='{\displaystyle \frac{a}{b}}'><mi>a</mi></math>",
        r"<span class=MathJax_Preview>ab</span><script type='math/tex'>\frac{a}{b}</script>",
        r"<span class='math notranslate'>\(\frac{a}{b}\)</span>",
        r"<img class=formulaInl alt='$\frac{a}{b}$' src=f.png>",
        "<img src='/latex.php?latex=%5Cfrac{a}{b}&amp;s=0'>",
        "<mjx-container><svg></svg><mjx-assistive-mml><math><mfrac><mi>a</mi><mi>b</mi></mfrac></math>"
        "</mjx-assistive-mml></mjx-container>",
        r"<span style='display:none'><math alttext='\frac{a}{b}'></math></span><img class=math alt='\frac{a}{b}'>",
    ],
)
def test_formulas(within, formula):
    document = within(f"<p>The ratio {formula} stays the same.")
    assert middle(document) == r"The ratio \frac{a}{b} stays the same."
    assert r"ratio $`\frac{a}{b}`$ stays" in document.markdown


def test_a_formula_keeps_its_number(read):
    number = "<span class=eqno>(1)<a href=#e>¶</a></span>"
    assert read(rf"<div class=math>{number}\[e = mc^2\]</div>").markdown.strip() == "$`e = mc^2`$ (1)"
    assert read(rf"<div class=math>$a$ {number} $b$</div>").text.count("(1)") == 1


@pytest.mark.parametrize(
    ("markup", "code"),
    [
        (
            "<pre><del>old</del>(a)\n<ins>new</ins>(b)\nc = <del>1</del><ins>2</ins></pre>",
            "~~old~~(a)\nnew(b)\nc = ~~1~~2",
        ),
        ("<pre><a class=mark>1</a><span>x</span>\n<a href=/7>7</a><span> y</span></pre>", "x\n7 y"),
        ("<pre><del>a</del>\n<ins>b\n</ins><b><del>c</del></b>d</pre>", "- a\n+ b\n~~c~~d"),
        ("<pre><span class=line><del>a</del></span><span class=line><ins>b</ins></span></pre>", "- a\n+ b"),
        (
            "<pre><span class=line>a</span>\n<span class='line diff remove'>b</span>\n"
            "<span class='line diff add'>c</span></pre>",
            "a\n- b\n+ c",
        ),
        (
            "<table class=diff><tr><td><div class=head>--- a/f<br>+++ b/f</div><div class=hunk>@@ -1,2 +1,2 @@</div>"
            "<div class=ctx> if a:</div><div class=del>-    b</div><div class=add>+    c</div></table>",
            "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n if a:\n-    b\n+    c",
        ),
        (
            "<div class=patch>\n<div class='diff chunk_header'>@@ -1 +1 @@</div>\n"
            "<div class='diff rem'>-&nbsp;&nbsp;b</div>\n<div class='diff add'>+&nbsp;&nbsp;c</div>\n</div>",
            "@@ -1 +1 @@\n-  b\n+  c",
        ),
        ("<pre><span class='token deleted line'>-b\n</span><ins>c</ins></pre>", "-b\n+ c"),
        (
            "<div class=fragment><div class=line><span class=lineno> 1</span>a</div>\n<div class=line></div>\n"
            "<div class=line><span class=lineno> 3</span>  b</div><div class=ttc>A tooltip</div></div>",
            "a\n\n  b",
        ),
        (
            "<table>\n<tr>\n<td class=lines-num></td>\n<td class=lines-code>a\n</td></tr>\n"
            "<tr><td class=lines-num>2<td class=lines-code>  b</table>",
            "a\n  b",
        ),
        (
            "<pre><span style=display:flex><span style=user-select:none>1</span>a</span>"
            "<span class=block> b</span></pre>",
            "a\n b",
        ),
    ],
)
def test_lines_of_code(within, markup, code):
    assert middle(within(markup)) == f"```\n{code}\n```"


PANELS = "<div role=tabpanel id=a><pre>apt get</pre></div><div role=tabpanel id=b hidden><pre>brew get</pre></div>"


@pytest.mark.parametrize(
    "markup",
    [
        f"<div><button role=tab aria-controls=a>Linux</button>"
        f"<button role=tab aria-controls=b>Mac</button></div>{PANELS}",
        f"<div><ul role=tablist><li role=tab>Linux<li role=tab>Mac</ul><div>{PANELS}</div></div>",
        f"<nav><ul><li><a data-toggle=tab href=#a>Linux</a><li><a data-toggle=tab href=#b>Mac</a></ul></nav>{PANELS}",
        f"<ul><li class=tab><a href=#a>Linux</a><li class=tab><a href=#b>Mac</a></ul><div>{PANELS}</div>",
        "<ul><li class=tab><a role=tab href=#a>Linux</a><li class=tab><a role=tab href=#b>Mac</a></ul>"
        + PANELS.replace("role=tabpanel", ""),
        *(
            "<div><button role=tab aria-controls=a>Linux</button><button role=tab aria-controls=b>Mac</button></div>"
            f"<div id=a><h3 {seen}>Linux</h3><pre>apt get</pre></div>"
            f"<div id=b hidden><h3 {seen}>Mac</h3><pre>brew get</pre></div>"
            for seen in ("", "hidden", "class=sr-only", "class=d-md-none")
        ),
        f"<ul><li role=tab><a href=#x>Linux</a><li role=tab><a href=#x>Mac</a></ul><div id=x>{PANELS}</div>",
        f"<div><div><button class=tab>Linux</button><button class=tab>Mac</button></div><div>{PANELS}</div></div>",
        f"<div><div><input id=x><label for=x>Linux</label>"
        f"<input id=y><label for=y>Mac</label></div><div>{PANELS}</div></div>",
        "<div><input id=x><label for=x>Linux</label><div><pre>apt get</pre></div>"
        "<input id=y><label for=y>Mac</label><div><pre>brew get</pre></div></div>",
    ],
)
def test_a_tab_s_title_stays_with_its_panel(within, markup):
    assert middle(within(markup)) == "Linux\n\n```\napt get\n```\n\nMac\n\n```\nbrew get\n```"


@pytest.mark.parametrize(
    "unseen",
    [
        "<dialog><p>Delete this hive for good?</dialog>",
        "<div class='ui modal'><p>Delete this hive for good?</div>",
        "<div role=dialog><p>Delete this hive for good?</div>",
        "<div popover><p>Delete this hive for good?</div>",
        "<p hidden>Your message was sent.</p>",
        "<span role=tooltip>Click to copy</span>",
        "<span style='display: none !important'>Copied</span>",
        "<a href=#content>Jump to navigation</a>",
        "<div id=siteSub class=noprint>From Beepedia, the free encyclopedia of bees</div>",
        "<p class='d-md-none'>Smoke calms the bees.</p>",
        "<p class='md:hidden'>Smoke calms them.</p>",
        "<p class=note-mobile>Smoke calms the bees.</p>",
        "<div class='source hidden'>Smoke **calms** the bees.</div>",
    ],
)
def test_what_a_browser_would_not_show_is_left_out(within, unseen):
    assert middle(within(f"<p class='hidden md:block'>Smoke calms the bees.</p>{unseen}")) == "Smoke calms the bees."


def test_a_card_s_picture_does_not_join_the_card_before_it(read):
    cards = "".join(f"<li><div><img src=/{name}.png></div><h3>{name}</h3><p>In stock" for name in ("Oak", "Elm"))
    assert "In stock\n\n![](https://site.test/Elm.png)\n\n" in read(f"<main><ol>{cards}</ol></main>").markdown


def test_streamed_sections_take_their_places(read, head, prose):
    def boundary(number):
        return f'<!--$?--><template id="B:{number}"></template><p>Loading</p><!--$--><p>Wait</p><!--/$--><!--/$-->'

    late = (
        f'<div hidden id="S:0"><p>First comes the smoke.</p>{boundary(1)}<template id="P:2"></template></div>'
        '<div hidden id="S:2"><p>Last come the frames.</p></div><div hidden id="S:1"><p>Then comes the lid.</p></div>'
    )
    document = read(f"{head}<main>{prose(boundary(0))}</main>{late}")
    assert middle(document) == "First comes the smoke.\n\nThen comes the lid.\n\nLast come the frames."


def test_slots_are_filled(within):
    inner = "<x-b><template shadowrootmode=open>(<slot></slot>)</template><slot name=unit>bees</slot></x-b>"
    card = (
        f"<x-a><template shadowrootmode=open><p>It holds <slot name=n>no</slot> {inner} in all.</p></template>"
        "<b slot=n>900</b><i>unassigned</i></x-a>"
    )
    assert middle(within(card)) == "It holds 900 (bees) in all."


def test_targets_are_absolute_and_safe(within):
    markdown = within(
        "<p>See <a href='../a b'>this</a>, <a href='#x'>that</a>, <a href='java&#10;script:f()'>none</a>, "
        "<a href='//ann:secret@h.test/'>one</a> and <img src='data:image/png,x' alt=no>"
        "<img src='data:,' data-src=/i.png alt='a [hive]'><img src=/pixel width=1> for all of the details."
    ).markdown
    assert (
        "See [this](https://site.test/docs/a%20b), [that](https://site.test/docs/v2/page.html#x), none, "
        r"[one](https://h.test/) and ![a \[hive\]](https://site.test/i.png) for all"
    ) in markdown


def test_a_new_target_changes_the_document_but_not_the_paragraph(prose):
    from asynccrawl import extract

    old, new = (extract(prose(f"<p>Read <a href=/{n}>the notes</a> first."), "text/html", "http://h/") for n in "ab")
    assert [each.id for each in old.paragraphs] == [each.id for each in new.paragraphs]
    assert old.content_hash != new.content_hash


@pytest.mark.parametrize(
    "markup",
    [
        '<p class="whitespace-pre-wrap">{}</p>',
        '<div style="white-space: pre-line"><span>{}</span></div>',
        '<p><span style="white-space:pre-wrap">{}</span></p>',
    ],
)
def test_lines_that_a_style_keeps_are_kept(read, markup):
    text = "Hi all,\n\nthe pump leaks:\nat the seal\nat the valve"
    assert read(markup.format(text) + "<p>One\nline").text == f"{text}\n\nOne line"


def test_a_style_can_join_lines_again(read):
    markup = '<div class="whitespace-pre-line">one\ntwo<p class="whitespace-normal">three\nfour</p>five\nsix</div>'
    assert read(markup).text == "one\ntwo\n\nthree four\n\nfive\nsix"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<time datetime="2026-03-04T21:15:45Z">17 hours ago</time>', "2026-03-04"),
        ('<span title="2026-03-04 21:15:45">5 minutes and 48 seconds ago</span>', "2026-03-04"),
        ('<time datetime="2026-03-04"><b>vor 3 Tagen</b></time>', "2026-03-04"),
        ('<span title="See the timeline at 01/04/27 16:34:22">a minute ago</span>', "01/04/27"),
        ('<abbr title="Monday, March 4, 2026 9:15 pm">2 years ago</abbr>', "March 4, 2026"),
        ('<time datetime="2026-03-04">4 March</time>', "4 March"),
        ('<span title="2026-03-04">by Bo 3 days ago</span>', "by Bo 3 days ago"),
        ('<ins datetime="2026-03-04">20 years ago</ins>', "20 years ago"),
        ('<span title="The deadline is April 15, 2027">a week ago</span>', "a week ago"),
        ('<span title="Release 2.14.0">3 days ago</span>', "3 days ago"),
        ('<time datetime="2026-03-04">vor 18 Uhr</time>', "vor 18 Uhr"),
        ('<time datetime="PT2H">2 hours ago</time>', "2 hours ago"),
        ('<span class=topic__date title="Jan. 4, 2026, 9:01 p.m.">43s</span>', "Jan. 4, 2026"),
        ('<span class=age title="Born 1980-03-04">46y</span>', "46y"),
        ('<span class=duration title="Started 2026-03-04 09:01">43s</span>', "43s"),
        ('<span title="Updated 2026-03-04">Chicago</span>', "Chicago"),
        ('long ago<time datetime="2026-03-04"></time>', "long ago"),
    ],
)
def test_an_age_gives_way_to_its_date(read, markup, text):
    assert read(f"<p>Posted {markup} by Ann.").text == f"Posted {text} by Ann."


def test_an_age_in_a_box_of_its_own_gives_way_too(read):
    assert read('<div class=date title="2026-03-04 09:01"> <i class=clock></i> 4m </div>').text == "2026-03-04"


def test_the_date_for_an_age_keeps_its_link(read):
    markup = '<p>Posted <a href="https://site.test/c" title="2026-03-04">about 12 minutes ago</a> by <b>Ann</b>.'
    assert read(markup).markdown.strip() == "Posted [2026-03-04](https://site.test/c) by **Ann**."


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<span class=year>1994</span><span class=runtime>2h 22m</span>", "1994 2h 22m"),
        ("<span class=brand>Merrell</span><a class=model href=/moab>Moab 3</a>", "Merrell Moab 3"),
        ("<span class=price>€89</span><span class=before>€98</span>", "€89 €98"),
        ("<span class=inline-flex><span>4.5</span><span>120</span></span>", "4.5 120"),
        ("<span class=d-flex>Size 10<strong>25</strong></span>", "Size 10 25"),
        ("<strong class=block>Step 1</strong>20 minutes", "Step 1 20 minutes"),
        ('<span class="c3 c11">20</span><span class=c3>24</span>', "2024"),
        ("It is $100<sup>12</sup> according to the report", "It is $100^12 according to the report"),
        ("<span class=compare-price>Compare prices</span>", "Compare prices"),
        ("<span class=SpellE>Power</span><span lang=EN>Point</span>", "PowerPoint"),
        ('<span class="token keyword">sha</span><span class="token number">256</span>', "sha256"),
        ("Abstract<wbr><span class=name>Factory</span>", "AbstractFactory"),
        ("<span class=era-name>平成</span><span class=year>30</span>", "平成30"),
        ("$15<span class=highlight>00</span>", "$1500"),
        ("<span class=old-price><del>$10</del> <ins>$8</ins></span>", "~~$10~~ $8"),
        ("Go<span class=screenreadertext> home</span> <span class=xs-sr-only>now</span>", "Go now"),
        ("<span class=c1>bee</span><span class=c2>keeper</span>", "beekeeper"),
        ("<span class=hit>i</span><span>Phone</span>", "iPhone"),
        ("<span class=day>3</span><span class=ordinal>rd</span>", "3rd"),
        ("<code><span class=a>get</span><span class=b>Name</span></code>", "getName"),
        ("$549<sup>00</sup>", "$549.00"),
        ("$19<sup>.99</sup>", "$19.99"),
        ("£1,019<span class=cents>99</span>", "£1,019.99"),
        ('$<span>148</span><span style="vertical-align:0.75ex">02</span>', "$148.02"),
        ("$1<span>00</span>", "$100"),
        ('10<span style="vertical-align: super">6</span>', "10^6"),
        ("<span class=price-old>$30</span><span class=price-new>$20</span>", "~~$30~~ $20"),
        ("$79<span class=usa-sr-only>Price $79</span>", "$79"),
        ("Change<span class=govuk-visually-hidden> name</span>", "Change"),
        ('Buy <span class="sr-only md:not-sr-only">now</span>', "Buy now"),
        ('<span class="field--label-visually_hidden">The body</span>', "The body"),
    ],
)
def test_phrases_read_as_their_classes_show_them(read, markup, text):
    assert read(f"<p>{markup}</p>").text == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            "<table><tr><th class=sr-only>Feature<th><button>Free</button><th>Pro"
            '<tr><td>SSO<td><i class="fa fa-times"></i><td><i class="fa fa-check"></i>'
            '<tr><td>Users<td>1<td><a href=/remove><i class="fa fa-times"></i></a></table>',
            "| Feature | Free | Pro |\n|---|---|---|\n| SSO | ✗ | ✓ |\n| Users | 1 |  |",
        ),
        (
            "<div role=table><div role=row><span role=columnheader>Hive</span><span role=columnheader>Jars</span></div>"
            "<div role=row><span role=gridcell>10</span><span role=gridcell>20</span></div></div>",
            "| Hive | Jars |\n|---|---|\n| 10 | 20 |",
        ),
        (
            "<table><tr><th>Name<th>Paid<th>Hours<tr><th>Ann <button>Edit</button>"
            '<td><i class="fa fa-check d-none"></i><i class="fa fa-times"></i><td><p class=opening-times></table>',
            "| Name | Paid | Hours |\n|---|---|---|\n| Ann | ✗ |  |",
        ),
        ("<ul><ul><li>One</ul><ul><li>Two</ul></ul>", "- One\n- Two"),
        ("<ol><li>One</li><ol><li>Sub</li></ol><li>Two</li></ol>", "1. One\n   1. Sub\n2. Two"),
        ("<ol><li data-list=bullet>Milk<li data-list=bullet>Eggs</ol>", "- Milk\n- Eggs"),
        ("<div><div>⚠️</div><div>Mind the bees.</div></div>", "⚠️\nMind the bees."),
        ('<div role=tabpanel><h3 style="visibility:hidden">Debian</h3><p>Install it.</div>', "Install it."),
    ],
)
def test_blocks_that_kits_and_editors_write(read, markup, text):
    assert read(markup).text == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>In 2024<span class=year-count>9</span> hives were lost in all.", "In 2024 9 hives were lost in all."),
        ("<pre>rate = 20 <i class=conum></i><b>(2)</b></pre>", "```\nrate = 20 (2)\n```"),
        ("<p>Under <a href=/law#s5>§&nbsp;</a>5 or <a href=#s6>§</a> 6.", "Under § 5 or § 6."),
        ("<p>Since v<span class=count>2</span>, 10<span class=count-unit>K</span>.", "Since v2, 10K."),
        ("<h2><a href=#c>◆&nbsp;</a>convert()</h2><p>It converts.", "convert()\n\nIt converts."),
        ("<table><tr><td>int convert<td>(<td>int x<td>)</table>", "int convert ( int x )"),
        ("<table><tr><td>Hives<td>12<td>500</table>", "Hives\n\n12\n\n500"),
        ("<p>Over <span class=count>2.5</span>M bees.", "Over 2.5M bees."),
        (
            "<p>See <a class=tab href=#a>A</a> <a class=tab href=#b>B</a>.<p id=a>One.<p id=b>Two.",
            "See A B.\n\nOne.\n\nTwo.",
        ),
        (
            "<div><button class=tab>Monthly</button><button class=tab>Yearly</button></div>"
            "<div><div class=panel>Basic</div><div class=panel>Pro</div></div>",
            "Basic\n\nPro",
        ),
    ],
)
def test_what_a_generator_adds_does_not_change_the_text(read, markup, text):
    assert read(markup).text == text


@pytest.mark.parametrize(
    ("name", "parts", "text"),
    [
        ("row", ["Valve", "3", "45"], "Valve 3 45"),
        ("row", ["Order 12", "3 items"], "Order 12 3 items"),
        ("stats", ["1", "2", "3"], "123"),
        ("row", ["bee", "keeper"], "beekeeper"),
        ("editor-block", ["Java", "Script in 20", "24"], "JavaScript in 2024"),
        ("price-row", ["$", "19", ".", "99"], "$19.99"),
        ("flex", ["Model 70", ".30"], "Model 70 .30"),
        ("flex", ["$20,", "12"], "$20, 12"),
        ("flex", ["$20.5", "12"], "$20.5 12"),
        ("flex", ["$19", ".99"], "$19.99"),
        ("flex", ["$19.", "99"], "$19.99"),
        ("flex", ["19", ",99", "€"], "19,99 €"),
        ("flex", ["19,", "99", "€"], "19,99 €"),
        ("flex", ["1.", "25", "$30"], "1. 25 $30"),
        ("flex", ["12", ".45 ACP"], "12 .45 ACP"),
    ],
)
def test_the_parts_of_a_row_stand_apart_but_not_those_of_a_number(read, name, parts, text):
    assert read(f"<div class={name}>{''.join(f'<span>{each}</span>' for each in parts)}</div>").text == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<div class=flex><span>$19</span><span class=cents>99</span></div>", "$19.99"),
        ("<p>see<a href=/ class=block>here</a>now<em class=block>or</em>never", "see here now or never"),
        ("<p><span class=no-gutter>250</span> bolts", "250 bolts"),
        ("<p>Click the <i class='fa fa-square-o'></i> icon", "Click the icon"),
        ("<div class='highlight notranslate'><pre>x</pre></div>", "```\nx\n```"),
        ("<div class=pre><a href=#l1 class=linenr>  1</a> 100 litres</div>", "100 litres"),
        (r"<div class=math>\begin{align*} a &amp;= b \end{align*}</div>", r"\begin{align*} a &= b \end{align*}"),
        (
            "<table><tr><th>Part<th>Steps<tr><td>Pump<td><ol start=4><li>Drain<li>Fill</ol></table>",
            "| Part | Steps |\n|---|---|\n| Pump | 4. Drain; 5. Fill |",
        ),
        (
            "<pre><div class='line add'><div>&nbsp;</div><div>x = 1</div></div></pre>",
            "```\n+ x = 1\n```",
        ),
        (
            "<div><div role=tab aria-controls=a><div>1</div><div>Unpack</div></div><div class=rule></div>"
            "<div role=tab aria-controls=b><div>2</div><div>Fill</div></div></div>"
            "<div id=a role=tabpanel>Remove the bolts.</div><div id=b role=tabpanel>Pour it in.</div>",
            "1 Unpack\n\nRemove the bolts.\n\n2 Fill\n\nPour it in.",
        ),
    ],
)
def test_layout_does_not_change_what_is_said(read, markup, text):
    assert read(markup).text == text


@pytest.mark.parametrize(("classes", "is_read"), [("modal fade", False), ("modal fade show", True), ("modal", True)])
def test_a_closed_dialog_is_not_the_content_of_an_empty_page(read, prose, classes, is_read):
    assert ("colony" in read(f"<p>Search</p><div class='{classes}'>{prose()}</div>").text) == is_read


def test_a_closed_dialog_is_read_inside_what_the_settings_keep(read):
    markup = "<p>Main</p><footer><p>Hours</p><div class='modal fade'><p>Closed on Sundays</p></div></footer>"
    assert read(markup, keep=["footer"]).text == "Main\n\nHours\n\nClosed on Sundays"
