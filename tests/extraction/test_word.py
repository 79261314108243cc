from io import BytesIO
from zipfile import ZipFile

import pytest

from asynccrawl.extraction.formats import extract

ROOT = "http://schemas.openxmlformats.org"
LINKS = f"{ROOT}/officeDocument/2006/relationships"
SPACES = f'xmlns:w="{ROOT}/wordprocessingml/2006/main" xmlns:m="{ROOT}/officeDocument/2006/math" xmlns:r="{LINKS}"'
OUTLINE, STEPS, STEPS_AGAIN, BULLETS = 1, 2, 3, 4


def definition(key, *levels):
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{pattern}"/></w:lvl>'
        for depth, (form, pattern) in enumerate(levels)
    )
    return f'<w:abstractNum w:abstractNumId="{key}">{levels}</w:abstractNum>'


NUMBERING = (
    definition(OUTLINE, ("decimal", "%1"), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("upperRoman", "%4."))
    + definition(STEPS, ("decimal", "%1."))
    + definition(BULLETS, ("bullet", "•"))
    + "".join(f'<w:num w:numId="{n}"><w:abstractNumId w:val="{n}"/></w:num>' for n in (OUTLINE, STEPS, BULLETS))
    + f'<w:num w:numId="{STEPS_AGAIN}"><w:abstractNumId w:val="{STEPS}"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
)
STYLES = (
    '<w:style w:type="paragraph" w:styleId="H"><w:name w:val="heading 1"/>'
    f'<w:pPr><w:numPr><w:numId w:val="{OUTLINE}"/></w:numPr><w:outlineLvl w:val="0"/></w:pPr></w:style>'
    '<w:style w:type="paragraph" w:styleId="Base"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:type="paragraph" w:styleId="Hint"><w:basedOn w:val="Base"/></w:style>'
)


def relationships(*targets):
    entries = (
        f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{target}"'
        + ' TargetMode="External"' * (kind == "hyperlink")
        + "/>"
        for kind, target in targets
    )
    return f'<Relationships xmlns="{ROOT}/package/2006/relationships">{"".join(entries)}</Relationships>'


def docx(*paragraphs):
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    note = f'<w:footnote w:id="7">{paragraph(run("Or more."))}</w:footnote>' * any("footnote" in p for p in paragraphs)
    inner = {"styles": STYLES, "numbering": NUMBERING, "footnotes": note}
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{ROOT}/package/2006/content-types">'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
        "_rels/.rels": relationships(("officeDocument", "word/document.xml")),
        "word/_rels/document.xml.rels": relationships(
            *((name, f"{name}.xml") for name in inner), ("hyperlink", "https://example.com/")
        ),
        "word/document.xml": f"<w:document {SPACES}><w:body>{''.join(paragraphs)}</w:body></w:document>",
        **{f"word/{name}.xml": f"<w:{name} {SPACES}>{content}</w:{name}>" for name, content in inner.items()},
    }
    with ZipFile(file := BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{''.join(runs)}</w:p>"


def heading(text):
    return paragraph(run(text), look='<w:pStyle w:val="H"/>')


def item(text, numbering, depth=0):
    return paragraph(run(text), look=f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{numbering}"/></w:numPr>')


def test_headings_and_clauses_keep_their_numbers():
    clauses = [
        item(text, OUTLINE, depth) for text, depth in [("Pay", 1), ("now", 2), ("all", 3), ("Or", 1), ("later", 2)]
    ]
    document = extract(docx(heading("Scope"), item("Pumps", OUTLINE, 1), heading("Payment"), *clauses))
    assert [(each.headings, each.text) for each in document.paragraphs] == [
        (("1 Scope",), "- 1.1 Pumps"),
        (("2 Payment",), "- 2.1 Pay\n  - (a) now\n    - I. all\n- 2.2 Or\n  - (a) later"),
    ]


def test_a_list_goes_on_after_prose_until_it_is_restarted():
    items = item("a", STEPS), paragraph(run("Then")), item("b", STEPS), item("c", STEPS_AGAIN), item("d", BULLETS)
    assert extract(docx(*items)).text.split() == ["1.", "a", "Then", "2.", "b", "1.", "c", "-", "d"]


def term(tag, text):
    return f"<m:{tag}><m:r><m:t>{text}</m:t></m:r></m:{tag}>"


@pytest.mark.parametrize(
    ("markup", "tex"),
    [
        (f"<m:f>{term('num', 'F')}{term('den', 'A')}</m:f>", r"\frac{F}{A}"),
        (f"<m:sSup><m:e><m:d>{term('e', 'a+b')}</m:d></m:e>{term('sup', 2)}</m:sSup>", "(a+b)^{2}"),
        (f"<m:rad>{term('deg', 3)}{term('e', 'x')}</m:rad>", r"\sqrt[3]{x}"),
        (f'<m:nary><m:naryPr><m:chr m:val="∑"/></m:naryPr>{term("sub", "i")}{term("e", "x")}</m:nary>', r"\sum_{i} x"),
    ],
)
@pytest.mark.parametrize("around", ["{}", "<m:oMathPara>{}</m:oMathPara>"])
def test_equations_are_tex(markup, tex, around):
    document = extract(docx(paragraph(run("So "), around.format(f"<m:oMath>{markup}</m:oMath>"))))
    assert document.text == f"So {tex}"
    assert f"$`{tex}`$" in document.markdown


def test_runs_keep_their_meaning_and_their_markup():
    code = '<w:rFonts w:ascii="Consolas"/>'
    runs = [
        *(run("Ab", "<w:b/>"), run("out", "<w:b/>"), run(" 10"), run("3", '<w:vertAlign w:val="superscript"/>')),
        *(run(", "), run("100", "<w:strike/>"), run(" 500"), '<w:r><w:footnoteReference w:id="7"/></w:r>', run(" in ")),
        *(
            f'<w:hyperlink r:id="hyperlink">{run("the ")}{run("guide", "<w:i/>")}</w:hyperlink>',
            run(" to "),
            run("ls", code),
        ),
    ]
    document = extract(docx(paragraph(*runs), paragraph(run("if x:", code)), paragraph(run("  y()", code))))
    assert document.text == "About 10^3, ~~100~~ 500[1] in the guide to ls\n\n```\nif x:\n  y()\n```\n\n[1] Or more."
    for markup in ("**About**", "~~100~~", "[the *guide*](https://example.com/) to `ls`"):
        assert markup in document.markdown


def test_text_that_its_paragraphs_style_hides_stays_out():
    hint = paragraph(run("Fill this in."), run("Shown.", '<w:vanish w:val="0"/>'), look='<w:pStyle w:val="Hint"/>')
    assert extract(docx(hint, paragraph(run("Usual.")))).text == "Shown.\n\nUsual."


def test_symbol_fonts_give_the_signs_that_they_show():
    symbol, tick = '<w:rFonts w:ascii="Symbol"/>', '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>'
    assert extract(docx(paragraph(run("50 "), run("m", symbol), run("g "), tick))).text == "50 μg ✓"


def test_figures_above_one_another_in_a_cell_stay_apart():
    rows = [[paragraph(run("Box")), paragraph(run("Grams"))], [paragraph(run("Tea")), paragraph(run("250")) * 2]]
    table = "".join(f"<w:tr><w:tc>{one}</w:tc><w:tc>{other}</w:tc></w:tr>" for one, other in rows)
    assert extract(docx(f"<w:tbl>{table}</w:tbl>")).text.endswith("| Tea | 250; 250 |")
