import struct
from datetime import date
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import office_oxide
import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from asynccrawl.errors import NodeError
from asynccrawl.extraction.formats import extract
from asynccrawl.extraction.office.number_formats import display
from asynccrawl.extraction.settings import Extraction
from asynccrawl.model import Reason

SMALL = Extraction(max_inflated_bytes=1_000_000)


def saved(book):
    book.save(file := BytesIO())
    return file.getvalue()


def xlsx(sheets, hidden=(), merge=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(start_row=merge[0] + 1, end_row=merge[1] + 1, start_column=1, end_column=1)
    return saved(book)


def xls(sheets, hidden=(), merge=None):
    book, day = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name, cell_overwrite_ok=True)
        sheet.visibility = int(name in hidden)
        if merge:
            sheet.merge(*merge, 0, 0)
        for number, row in enumerate(rows):
            for column, value in enumerate(row):
                sheet.write(number, column, value, *[day] * isinstance(value, date))
    return saved(book)


def edited(data, part, old, new):
    source, copy = ZipFile(BytesIO(data)), BytesIO()
    assert old in source.read(part)
    with ZipFile(copy, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new, 1) if name == part else source.read(name))
    return copy.getvalue()


def refusal(data, url=None):
    with pytest.raises(NodeError) as error:
        extract(data, url=url, settings=SMALL)
    return error.value.reason


@pytest.fixture
def docx(tmp_path):
    markdown = (
        "# Guide\n\nIntro.\n\n## Plans\n\n- one\n  - inner\n- two\n\n| Plan | Price |\n|---|---|\n| Basic | 10 |\n"
    )
    office_oxide.create_from_markdown(markdown, "docx", tmp_path / "a.docx")
    return (tmp_path / "a.docx").read_bytes()


def test_word_keeps_headings_lists_and_tables(docx):
    assert [(each.headings, each.text) for each in extract(docx, "application/octet-stream").paragraphs] == [
        (("Guide",), "Intro."),
        (("Guide", "Plans"), "- one\n  - inner\n- two\n\n| Plan | Price |\n|---|---|\n| Basic | 10 |"),
    ]


def test_slides_keep_their_numbers_and_hidden_ones_stay_out():
    deck = office_oxide.PptxWriter()
    for title, text in [("First", "a"), ("Draft", "b"), (None, "c"), ("Thanks", None)]:
        slide = deck.add_slide()
        if title:
            deck.set_slide_title(slide, title)
        if text:
            deck.add_slide_text(slide, text)
    data = edited(deck.to_bytes(), "ppt/slides/slide2.xml", b"<p:sld ", b'<p:sld show="0" ')
    found = [(each.page, each.headings, each.text) for each in extract(data).paragraphs]
    assert found == [(1, ("First",), "a"), (3, (), "c"), (4, (), "Thanks")]


@pytest.mark.parametrize("workbook", [xlsx, xls])
class TestWorkbooks:
    def test_visible_sheets_give_their_cells_as_shown(self, workbook):
        rows = [["Our prices"], [], ["Item", "Price", "From", "Sold"], ["Tea", 3, date(2024, 3, 1), True]]
        sheets = {"Menu": rows, "Costs": [["secret"]], "Empty": [], "Sheet3": [["note"]]}
        found = [(each.sheet, each.headings, each.text) for each in extract(workbook(sheets, ["Costs"])).paragraphs]
        table = "| Item | Price | From | Sold |\n|---|---|---|---|\n| Tea | 3 | 2024-03-01 | TRUE |"
        assert found == [("Menu", ("Menu",), f"Our prices\n\n{table}"), ("Sheet3", (), "note")]

    def test_every_row_of_a_long_sheet_is_under_its_header(self, workbook):
        paragraphs = extract(workbook({"S": [["n", "m"], *([n, 1] for n in range(10_500))]})).paragraphs
        assert all(each.text.startswith("| n | m |\n") for each in paragraphs)
        assert paragraphs[-1].text.endswith("| 10499 | 1 |")

    def test_a_merged_cell_belongs_to_each_of_its_rows(self, workbook):
        data = workbook({"S": [["Kind", "Item"], ["Hot", "Tea"], [None, "Coffee"]]}, merge=(1, 2))
        assert "| Hot | Coffee |" in extract(data).text

    def test_stacked_tables_keep_their_own_headers(self, workbook):
        rows = [["Item", "Price"], ["Tea", 3], ["Milk", 2], [], ["Staff"], ["Name", "Age"], ["Ann", 40]]
        assert extract(workbook({"S": rows})).text.endswith(
            "| Milk | 2 |\n\nStaff\n\n| Name | Age |\n|---|---|\n| Ann | 40 |"
        )


def test_struck_and_raised_figures_stay_apart_from_their_neighbours():
    book = openpyxl.Workbook()
    book.active.append(["Was", "Now", "Count"])
    old, power = TextBlock(InlineFont(strike=True), "10"), TextBlock(InlineFont(vertAlign="superscript"), "6")
    book.active.append([5, CellRichText(old, " 8"), CellRichText("10", power)])
    book.active["A2"].font = Font(strike=True)
    assert extract(saved(book)).text.endswith("| ~~5~~ | ~~10~~ 8 | 10^6 |")


def test_an_old_workbook_keeps_them_apart_too():
    sheet = (book := xlwt.Workbook()).add_sheet("Sheet1")
    for column, name in enumerate(["Was", "Now", "Count"]):
        sheet.write(0, column, name)
    sheet.write(1, 0, 5, xlwt.easyxf("font: struck_out on"))
    sheet.write_rich_text(1, 1, [("10", xlwt.easyfont("struck_out on")), " 8"])
    sheet.write_rich_text(1, 2, ["10", ("6", xlwt.easyfont("escapement superscript"))])
    assert extract(saved(book)).text.endswith("| ~~5~~ | ~~10~~ 8 | 10^6 |")


def test_an_open_workbook_is_struck_by_the_style_of_a_span_a_cell_or_a_column():
    def row(*texts):
        cells = (f"<table:table-cell {style}><text:p>{text}</text:p></table:table-cell>" for style, text in texts)
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    plain, struck = 'table:style-name="plain"', 'table:style-name="old"'
    columns = '<table:table-column table:number-columns-repeated="2"/>'
    columns += '<table:table-column table:default-cell-style-name="old"/>'
    rows = row(("", "Was"), ("", "Now"), (plain, "Count")) + row(
        (struck, "5"),
        ("", '<text:span text:style-name="old">10</text:span> 8'),
        ("", '10<text:span text:style-name="T1">6</text:span>'),
    )
    text = extract(open_document("spreadsheet", f"<table:table>{columns}{rows}</table:table>")).text
    assert text == "| Was | Now | Count |\n|---|---|---|\n| ~~5~~ | ~~10~~ 8 | ~~10^6~~ |"


def test_a_field_above_a_table_is_not_its_header():
    rows = [["Valid from:", "May"], ["Item", "Unit", "Price"], ["Tea", "box", 3], ["Jam", "jar", 4]]
    assert extract(xlsx({"Sheet1": rows})).text.startswith("Valid from: May\n\n| Item | Unit | Price |")


def test_a_header_may_lack_its_last_name():
    rows = [["Country", "2024"], ["France", "$12", "est."], ["Spain", "$9", "final"]]
    assert extract(xlsx({"Sheet1": rows})).text.startswith("| Country | 2024 |")


def test_a_sparse_sheet_costs_what_it_holds():
    book = openpyxl.Workbook()
    for n in range(1, 2001):
        book.active.cell(n * 500, n * 8, f"v{n}")
    text = extract(saved(book)).text
    assert "v2000" in text
    assert len(text) < 20_000


def test_a_string_shared_by_many_cells_counts_each_time():
    assert refusal(xlsx({"S": [["x" * 30_000]] * 50})) == Reason.TOO_LARGE
    assert refusal(xls({"S": [["x" * 30_000]] * 50})) == Reason.TOO_LARGE


def test_an_archive_that_inflates_too_far_whatever_its_headers_say(docx):
    bomb = edited(docx, "word/document.xml", b"Intro.", b" " * 2_000_000)
    true_size = struct.pack("<I", ZipFile(BytesIO(bomb)).getinfo("word/document.xml").file_size)
    assert bomb.count(true_size) == 2
    assert refusal(bomb) == refusal(bomb.replace(true_size, struct.pack("<I", 100))) == Reason.TOO_LARGE


def test_entities_are_never_expanded():
    data = edited(xlsx({"S": [["x"]]}), "xl/workbook.xml", b"<workbook ", b'<!DOCTYPE a [<!ENTITY e "x">]><workbook ')
    assert refusal(data) == Reason.UNREADABLE


def test_a_file_cut_short_is_unreadable(docx):
    assert refusal(docx[: len(docx) // 2], "a.docx") == refusal(xls({"S": [["x"]]})[:700], "a.xls") == Reason.UNREADABLE


def test_a_locked_file_says_so():
    data = xls({"S": [["x"]]})
    entry = "Workbook".encode("utf-16-le").ljust(64, b"\0") + b"\x12\0"
    package = data.replace(entry, "EncryptedPackage".encode("utf-16-le").ljust(64, b"\0") + b"\x22\0")
    file_pass = data.replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x01\x00", 1)
    assert refusal(package) == refusal(package, "a.xlsx") == refusal(file_pass) == Reason.ENCRYPTED


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (123456789012, "General", "123456789012"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0.00"),
        (0.5, "#.##", ".5"),
        (-1234.5, "#,##0.00", "-1,234.50"),
        (-1234.5, "$#,##0.00_);[Red]($#,##0.00)", "($1,234.50)"),
        (-5, "0;[Red]0", "-5"),
        (-5, '0 "EUR";[Red]0 "EUR"', "-5 EUR"),
        (0, '_(* #,##0_);_(* (#,##0);_(* "-"??_);_(@_)', "-"),
        (12.5, "#,##0.00\\ [$€-407]", "12.50 €"),
        (0.025, "0.0%", "2.5%"),
        (12_300_000, '0.0,,"M"', "12.3M"),
        (501, "00000", "00501"),
        (5551234, "[<=9999999]000-0000;(000) 000-0000", "555-1234"),
        (2025551234, "[<=9999999]000-0000;(000) 000-0000", "(202) 555-1234"),
        (0.00012, "0.00E+00", "1.20E-04"),
        (2.5, "# ?/?", "2 1/2"),
        (0.3, "?/8", "2/8"),
        (7, 'General" kg"', "7 kg"),
        (7, "@", "7"),
        (39219.75, "dddd d mmmm yyyy h:mm AM/PM", "Thursday 17 May 2007 6:00 PM"),
        (39219, "[$-409]dd.mm.yy;@", "17.05.07"),
        (1, "yyyy-mm-dd", "1900-01-01"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (61.5 / 86400, "mm:ss.0", "01:01.5"),
        (1e12, "yyyy-mm-dd", "1000000000000"),
    ],
)
def test_number_formats(value, code, shown):
    assert display(value, code) == shown


def test_the_1904_calendar():
    assert display(1, "yyyy-mm-dd", from_1904=True) == "1904-01-02"


def test_a_header_of_several_rows_is_repeated_whole():
    book = openpyxl.Workbook()
    tiers = [["Depot", "2023", None, None, None], [None, "North", None, "South"], [None, *["Units", "Sales"] * 2]]
    for row in [["Sales by depot"], *tiers, *([f"Depot {n}", 1, 2, 3, 4] for n in range(99))]:
        book.active.append(row)
    for cells in ("A1:E1", "A2:A4", "B2:E2", "B3:C3", "D3:E3"):
        book.active.merge_cells(cells)
    first, *_, last = extract(saved(book)).paragraphs
    assert first.text.startswith("Sales by depot\n\n| Depot |")
    assert last.text.startswith("| Depot | 2023 North Units | 2023 North Sales | 2023 South Units | 2023 South Sales |")


def package(mime_type, parts):
    with ZipFile(file := BytesIO(), "w") as archive:
        for name, content in {"mimetype": mime_type, **parts}.items():
            archive.writestr(name, content)
    return file.getvalue()


def open_document(kind, body):
    names = {name: name for name in ("office", "text", "style", "table", "presentation")} | {"draw": "drawing"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    style = "".join(
        f'<style:style style:name="{name}" style:family="{family}"><style:{properties}/></style:style>'
        for name, family, properties in [
            ("T1", "text", 'text-properties style:text-position="super 58%"'),
            ("hide", "text", 'text-properties text:display="none"'),
            ("old", "text", 'text-properties style:text-line-through-type="single"'),
            ("old", "table-cell", 'text-properties style:text-line-through-style="solid"'),
            ("show", "text", 'text-properties text:display="true"'),
            ("base", "paragraph", 'text-properties text:display="none"'),
            ('hide" style:parent-style-name="base', "paragraph", "text-properties"),
            ("hide", "table", 'table-properties table:display="false"'),
            ("hide", "drawing-page", 'drawing-page-properties presentation:visibility="hidden"'),
        ]
    )
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{style}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    return package(f"application/vnd.oasis.opendocument.{kind}", {"content.xml": content})


EPUB = {
    "META-INF/container.xml": '<container><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>',
    "a.opf": '<package xmlns="http://www.idpf.org/2007/opf"><metadata><title>Tanks</title></metadata><manifest>'
    '<item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
    '<spine><itemref idref="a"/></spine></package>',
    "a.xhtml": '<html xmlns="http://www.w3.org/1999/xhtml"><body><p>It holds 10<sup>3</sup> litres.</p></body></html>',
}


@pytest.mark.parametrize(
    "data",
    [
        rb"{\rtf1\ansi It holds 10{\super 3} litres.\par}",
        open_document("text", '<text:p>It holds 10<text:span text:style-name="T1">3</text:span> litres.</text:p>'),
        package("application/epub+zip", EPUB),
    ],
    ids=["rtf", "odt", "epub"],
)
def test_other_formats_keep_raised_text(data):
    assert extract(data).paragraphs[-1].text == "It holds 10^3 litres."


def test_an_open_document_sheet_is_a_table():
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
    rows = "".join(f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in [("Item", "Price"), ("Tea", 3)])
    data = open_document("spreadsheet", f"<table:table>{rows}</table:table>")
    assert extract(data).text == "| Item | Price |\n|---|---|\n| Tea | 3 |"


SHEET = (
    '<table:table table:name="Sheet1" table:style-name="{}"><table:table-row><table:table-cell><text:p>{}</text:p>'
    "</table:table-cell></table:table-row></table:table>"
).format
SLIDE = (
    '<draw:page draw:style-name="{}"><draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>'
    "</draw:page>"
).format
HIDING = {
    "rtf group": rb"{\rtf1 One {\v no\{ \'e9\~\u233?{\b no}}two\par}",
    "rtf switches": rb"{\rtf1 \v no\v0 One \v no\plain two\par}",
    "rtf tracked deletion": rb"{\rtf1 One {\deleted no\v0 no}two\par}",
    "odt span": '<text:p>One <text:span text:style-name="hide">no<text:span>no</text:span>no</text:span>two</text:p>',
    "odt style": '<text:p text:style-name="hide">no<text:span text:style-name="show">One two</text:span>no</text:p>',
    "odt section": '<text:section text:display="none"><text:p>no</text:p></text:section><text:p>One two</text:p>',
    "odt fields": '<text:p>One <text:hidden-text text:is-hidden="true">no</text:hidden-text>two</text:p>'
    '<text:p><text:hidden-paragraph text:is-hidden="true"/>no</text:p>',
    "ods": open_document("spreadsheet", SHEET("hide", "no") + SHEET("usual", "One two")),
    "odp": open_document("presentation", SLIDE("hide", "no") + SLIDE("usual", "One two")),
}


@pytest.mark.parametrize("data", HIDING.values(), ids=HIDING)
def test_what_the_author_hid_stays_out(data):
    assert extract(data if isinstance(data, bytes) else open_document("text", data)).text == "One two"
