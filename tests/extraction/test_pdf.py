import random
import zlib
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pypdfium2
import pytest

from asynccrawl.errors import NodeError
from asynccrawl.extraction.formats import extract
from asynccrawl.extraction.pdf.spelling import as_seen, spelled
from asynccrawl.extraction.settings import Extraction
from asynccrawl.model import Reason

PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "
BODY = [
    "Goods may be returned within thirty days of the date on",
    "Which they were delivered, if they are still in their box.",
]


def lines(texts, x=72, y=700, size=10, font="Body"):
    return "".join(f"BT /{font} {size} Tf {x} {y - 1.2 * size * n} Td ({text}) Tj ET " for n, text in enumerate(texts))


def pdf(*pages, trailer="", catalog="", on_page="", more=()):
    """The first page is object 3, and `more` are the objects after the last page's content."""
    fonts = "".join(
        f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{name} >>"
        for key, name in [("Body", "Helvetica"), ("Bold", "Helvetica-Bold"), ("Code", "Courier")]
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /Lang (en) {catalog} >>".encode(),
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>".encode(),
    ]
    for n, page in enumerate(pages):
        stream = zlib.compress(page.encode())
        entries = f"/MediaBox [0 0 600 800] /Resources << /Font << {fonts} >> >> /Contents {4 + 2 * n} 0 R"
        objects.append(f"<< /Type /Page /Parent 2 0 R {entries} {on_page} >>".encode())
        objects.append(b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(stream), stream))
    data, table = b"%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects := objects + [each.encode() for each in more], 1):
        table += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    return (
        data
        + f"{table}trailer << /Root 1 0 R /Size {len(objects) + 1} {trailer} >>\nstartxref\n{len(data)}\n%%EOF".encode()
    )


def test_lines_become_paragraphs_under_headings():
    first = lines(["Returns"], y=740, size=18) + lines(BODY) + lines(["A second para-", "graph follows."], y=660)
    document = extract(pdf(first, lines(["Refunds"], y=740, size=14) + lines(BODY)))
    assert (document.title, document.language) == ("Returns", "en")
    assert [(each.page, each.headings, each.text) for each in document.paragraphs] == [
        (1, ("Returns",), " ".join(BODY) + "\n\nA second paragraph follows."),
        (2, ("Returns", "Refunds"), " ".join(BODY)),
    ]


def test_a_turned_page_reads_the_same():
    assert extract(pdf("0 1 -1 0 600 0 cm " + lines(BODY, y=400))).text == " ".join(BODY)


def test_a_compound_keeps_its_hyphen():
    assert extract(pdf(lines(["A well-known fact is well-", "known."]))).text == "A well-known fact is well-known."


def test_columns_are_read_in_turn_under_a_title_drawn_last():
    left, right = (
        lines(["The left column runs on", "to its foot and then goes"]),
        lines(["over to the right", "one."], x=320),
    )
    document = extract(pdf(left + right + lines(["Title"], y=750, size=20)))
    assert document.text == "Title\n\nThe left column runs on to its foot and then goes over to the right one."


def test_tables_and_code_keep_their_shape():
    rows = [("Plan", "Price"), ("Basic", "10"), ("Team", "25")]
    table = "".join(lines([a], y=600 - 14 * n) + lines([b], x=250, y=600 - 14 * n) for n, (a, b) in enumerate(rows))
    code = lines(["if ready:"], y=500, font="Code") + lines(["start"], x=96, y=488, font="Code")
    text = extract(pdf(lines(BODY) + table + code)).text
    assert "| Plan | Price |\n|---|---|\n| Basic | 10 |\n| Team | 25 |" in text
    assert "```\nif ready:\n    start\n```" in text


def test_running_lines_go_but_figures_in_the_margin_stay():
    totals = [f"Total {amount}" for amount in (17, 4, 30)]
    pages = [
        lines(["Acme handbook"], y=780) + lines(BODY) + lines([total], y=60) + lines([f"Page {n} of 3"], y=30)
        for n, total in enumerate(totals, 1)
    ]
    text = extract(pdf(*pages)).text
    assert (text.count("Acme handbook"), text.count("Page"), text.count(BODY[0])) == (1, 0, 3)
    assert all(total in text for total in totals)


def test_scanned_pages_among_others_are_listed():
    assert extract(pdf(lines(BODY), PICTURE)).metadata == {"scanned_pages": [2]}


def test_a_stock_title_is_ignored():
    data = pdf(lines(BODY), trailer="/Info << /Title (Microsoft Word - draft3.doc) >>")
    assert extract(data, url="https://example.com/terms.pdf").title == "terms.pdf"


LOCK = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <{'11' * 32}> /U <{'22' * 32}> >>"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (pdf(PICTURE, ""), Reason.SCANNED),
        (pdf(PICTURE + lines(["Scanned with an app"])), Reason.SCANNED),
        (pdf(lines(BODY), trailer=LOCK), Reason.ENCRYPTED),
        (pdf(lines(BODY))[:60], Reason.UNREADABLE),
        (pdf(" " * 2_000_000), Reason.TOO_LARGE),
    ],
    ids=range(5),
)
def test_each_failure_has_its_reason(data, reason):
    with pytest.raises(NodeError) as error:
        extract(data, settings=Extraction(max_inflated_bytes=1_000_000))
    assert error.value.reason == reason


def test_text_drawn_at_infinity_does_not_spoil_the_rest():
    zoom = f"3{'0' * 38}.0 0 0 3{'0' * 38}.0 0 0 cm "
    assert extract(pdf(f"q {zoom * 2} {lines(BODY, font='Code')} Q {lines(BODY)}")).text.startswith(" ".join(BODY))


def test_threads_may_share_the_reader():
    files = [pdf(lines([f"Document {n}", *BODY])) for n in range(60)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(extract, files)) == [extract(each) for each in files]


LEFT = [
    "The inspector walks through the boiler room",
    "on the first working day of each month and",
    "writes down the reading of every gauge.",
]
RIGHT = [
    "Spare parts are kept in the locked cabinet",
    "near the loading door, and only staff who",
    "have the safety course may take them out.",
]


@pytest.mark.parametrize("seed", range(10))
def test_columns_come_in_order_however_they_are_drawn(seed):
    drawn = [
        lines([line], x, 700 - 12 * n) for x, column in [(50, LEFT), (310, RIGHT)] for n, line in enumerate(column)
    ]
    random.Random(seed).shuffle(drawn)
    assert extract(pdf("".join(drawn))).text.split() == " ".join(LEFT + RIGHT).split()


def cells(rows, top=600, step=40):
    """Draws cell by cell. A cell is a list of lines."""
    return "".join(
        lines(cell, 72 + 120 * x, top - step * y) for y, row in enumerate(rows) for x, cell in enumerate(row)
    )


def grid(rows, columns, top=612, step=40):
    boxes = (f"{68 + 120 * x} {top - step * (y + 1)} 120 {step} re S " for y in range(rows) for x in range(columns))
    return "".join(boxes)


FEES = [[["Code"], ["Work"], ["Fee"]], [["A1"], ["Removal of the", "Old boiler"], ["960"]], [["A2"], ["Test"], ["12"]]]
FEES_TABLE = "| Code | Work | Fee |\n|---|---|---|\n| A1 | Removal of the Old boiler | 960 |\n| A2 | Test | 12 |"


@pytest.mark.parametrize("rules", ["", grid(3, 3, step=30)], ids=["bare", "ruled"])
def test_a_wrapped_cell_stays_in_its_row(rules):
    assert extract(pdf(rules + cells(FEES, step=30))).text == FEES_TABLE


def test_a_table_takes_its_header_to_the_next_page():
    rest = [[["A3"], ["Paint"], ["40"]], [["A4"], ["Oil"], ["5"]]]
    last = extract(pdf(grid(3, 3) + cells(FEES), grid(2, 3) + cells(rest))).paragraphs[-1]
    assert (last.page, last.text) == (2, "| Code | Work | Fee |\n|---|---|---|\n| A3 | Paint | 40 |\n| A4 | Oil | 5 |")


def test_a_price_does_not_number_the_text_after_it():
    rows = [
        ("Item", "Price", "Unit"),
        ("Apples", "2.50", "per kg"),
        ("Eggs", "3.10", "dozen"),
        ("Milk", "1.20", "litre"),
    ]
    page = "".join(lines(column, x) for column, x in zip(zip(*rows, strict=True), (72, 140, 180), strict=True))
    assert "| Apples | 2.50 | per kg |" in extract(pdf(page)).text


def test_a_cell_over_several_rows_is_repeated_in_each():
    rows = [[["Day"], ["Time"], ["Fee"]]]
    rows += [[[day], [time], ["6"]] for day, time in (("Mon", "9"), ("", "12"), ("", "10"), ("Tue", "13"))]
    boxes = [
        (68, 572, 40),
        (68, 492, 80),
        (68, 412, 80),
        *((x, 572 - 40 * n, 40) for x in (188, 308) for n in range(5)),
    ]
    text = extract(pdf("".join(f"{x} {y} 120 {height} re S " for x, y, height in boxes) + cells(rows))).text
    assert text.endswith("| Mon | 9 | 6 |\n| Mon | 12 | 6 |\n| Tue | 10 | 6 |\n| Tue | 13 | 6 |")


def test_the_last_line_of_a_short_page_is_no_footer():
    pages = [lines([name], y=740, size=18) + lines(BODY) + lines(["Price: 40"], y=640) for name in ("Alder", "Birch")]
    text = extract(pdf(*pages)).text
    assert (text.count("Price: 40"), text.count(BODY[0])) == (2, 2)


@pytest.mark.parametrize(
    ("head", "tail", "joined"),
    [
        ("debian-", "user@lists.test", "debian-user@lists.test"),
        ("self-", "employed", "self-employed"),
        ("first-", "and second", "first- and second"),
        ("short-", "comings", "shortcomings"),
        ("un-", "known", "unknown"),
    ],
)
def test_a_hyphen_that_is_the_words_own_stays(head, tail, joined):
    assert extract(pdf(lines([f"We wrote of the {head}", f"{tail} today."]))).text == f"We wrote of the {joined} today."


@pytest.mark.parametrize(
    ("breaks", "producer", "joined"),
    [(0, "Writer", "low-margin"), (3, "Writer", "lowmargin"), (0, "pdfTeX", "lowmargin")],
)
def test_hyphens_are_the_words_own_where_few_lines_end_in_one(breaks, producer, joined):
    prose = [f"and line {n} runs on{' and on' * (n % 3)} {'as' if n >= breaks else 'unbro-'}" for n in range(20)]
    rows = [[["Code"], ["Work"], ["Fee"]], [["A1"], ["Any low-", "margin job"], ["960"]], [["A2"], ["Test"], ["12"]]]
    pages = lines([*prose, "this is a low-", "margin trade."], y=780), grid(3, 3) + cells(rows)
    text = extract(pdf(*pages, trailer="/Info 7 0 R", more=[f"<< /Producer ({producer}) >>"])).text
    assert f"a {joined} trade" in text
    assert f"| Any {joined} job |" in text


@pytest.mark.parametrize("halves", [["Depart-", "ment"], ["Thous-", "and"]])
def test_a_word_that_has_a_cell_to_itself_was_broken_to_fit(halves):
    rows = [[["Code"], halves, ["Fee"]], [["A1"], ["Any"], ["960"]], [["A2"], ["Test"], ["12"]]]
    assert f"| {''.join(halves).replace('-', '')} |" in extract(pdf(grid(3, 3) + cells(rows))).text


def test_tags_give_the_items_of_a_list_whose_bullets_are_shapes():
    texts = ["You will need these things:", "2 eggs", "100 g flour"]
    page = "".join(f"/P << /MCID {n} >> BDC {lines([text], y=700 - 12 * n)} EMC " for n, text in enumerate(texts))
    element = "<< /Type /StructElem /S /{} /P {} 0 R /Pg 3 0 R /K [{}] >>".format
    root = "<< /Type /StructTreeRoot /K [6 0 R 7 0 R] /ParentTree << /Nums [0 [6 0 R 8 0 R 9 0 R]] >> >>"
    tree = [root, element("P", 5, 0), element("L", 5, "8 0 R 9 0 R"), element("LI", 7, 1), element("LI", 7, 2)]
    catalog = "/StructTreeRoot 5 0 R /MarkInfo << /Marked true >>"
    document = extract(pdf(page, catalog=catalog, on_page="/StructParents 0", more=tree))
    assert document.text == "You will need these things:\n\n- 2 eggs\n- 100 g flour"


def test_authors_are_not_headings():
    front = lines(["On Valves"], 250, 760, 20) + lines(["Ann Lee"], 260, 735, 13) + lines(["Leeds"], 270, 722, 9)
    document = extract(pdf(front + lines(["1 Returns"], y=690, font="Bold") + lines(BODY, y=670)))
    assert [each.headings for each in document.paragraphs] == [("On Valves",), ("On Valves", "1 Returns")]


PLAIN_HEADINGS = [("1 Returns", 740), ("Small goods", 715)]


def test_the_outline_names_headings_that_look_like_text():
    outline = [
        "<< /First 6 0 R /Last 6 0 R >>",
        "<< /Title (Returns) /Parent 5 0 R /Dest [3 0 R /Fit] /First 7 0 R /Last 7 0 R >>",
        "<< /Title (Small goods) /Parent 6 0 R /Dest [3 0 R /Fit] >>",
    ]
    page = "".join(lines([text], y=y) for text, y in PLAIN_HEADINGS) + lines(BODY)
    (paragraph,) = extract(pdf(page, catalog="/Outlines 5 0 R", more=outline)).paragraphs
    assert paragraph.headings == ("1 Returns", "Small goods")


def test_tags_name_headings_and_cells():
    texts = [("Returns", 72, 740), ("Plan", 72, 700), ("Price", 96, 700), ("Basic", 72, 688), ("ten", 100, 688)]
    page = "".join(f"/P << /MCID {n} >> BDC {lines([text], x, y)} EMC " for n, (text, x, y) in enumerate(texts))
    element = "<< /Type /StructElem /S /{} /P {} 0 R /Pg 3 0 R /K [{}] >>".format
    tree = [
        "<< /Type /StructTreeRoot /K [6 0 R 7 0 R] /ParentTree << /Nums [0 [6 0 R 10 0 R 11 0 R 12 0 R 13 0 R]] >> >>",
        *(element("H1", 5, 0), element("Table", 5, "8 0 R 9 0 R")),
        *(element("TR", 7, "10 0 R 11 0 R"), element("TR", 7, "12 0 R 13 0 R")),
        *(element("TD", 8 + n // 2, n + 1) for n in range(4)),
    ]
    catalog = "/StructTreeRoot 5 0 R /MarkInfo << /Marked true >>"
    (paragraph,) = extract(pdf(page, catalog=catalog, on_page="/StructParents 0", more=tree)).paragraphs
    assert (paragraph.headings, paragraph.text) == (("Returns",), "| Plan | Price |\n|---|---|\n| Basic | ten |")


def test_filled_fields_are_read_beside_their_labels_but_passwords_are_not():
    field = "<< /Type /Annot /Subtype /Widget /F 4 /T ({0}) /Rect [110 {0} 300 {1}] /P 3 0 R {2} >>".format
    fields = [
        field(696, 712, "/FT /Tx /V (North station)"),
        field(646, 662, "/FT /Btn /V /Yes /AS /Yes /AP << /N << /Yes 4 0 R >> >>"),
        field(596, 612, "/FT /Tx /Ff 8192 /V (secret)"),
    ]
    page, listed = lines(["Site:"]) + lines(["Safe:"], y=650), "[5 0 R 6 0 R 7 0 R]"
    data = pdf(page, catalog=f"/AcroForm << /Fields {listed} >>", on_page=f"/Annots {listed}", more=fields)
    assert extract(data).text == "Site: North station\n\nSafe: [x]"


def test_spaced_letters_are_words_and_exponents_are_marked():
    spaced = "".join(lines([letter], 72 + 11 * n) for n, letter in enumerate("SAFE AREA"))
    exponent = lines(["Up to 10"], y=650) + lines(["3"], 110, 654, size=7) + lines(["litres"], 117, 650)
    assert extract(pdf(spaced + exponent)).text == "SAFE AREA\n\nUp to 10^3 litres"


def test_right_to_left_text_is_in_logical_order():
    sentence = "שלום (עולם) 3.5% של Linux היום."
    seen = ".םויה Linux לש 3.5% (םלוע) םולש"
    codes = "".join(f"\\{ord(each) - 0x5D0 + 0o200:o}" if each > "z" else f"\\{ord(each):03o}" for each in seen)
    names = " ".join(f"/uni{code:04X}" for code in range(0x5D0, 0x5EB))
    font = (
        f"/Helvetica /FirstChar 32 /LastChar 160 /Widths [{'500 ' * 129}] /Encoding << /Differences [128 {names}] >> >>"
    )
    assert extract(pdf(lines([codes])).replace(b"/Helvetica >>", font.encode())).text == sentence
    assert spelled(as_seen(sentence)) == sentence


@pytest.mark.parametrize(
    ("clusters", "typed"),
    [(["कि", "ता", "ब", "", "में"], "किताब में"), (["م", "لا", "س", "", "م", "ت", "ي"], "يتم سلام")],
)
def test_glyphs_that_are_spelled_out_one_by_one_make_whole_words(clusters, typed):
    span = "/Span << /ActualText <FEFF{}> >> BDC {} EMC ".format
    drawn = (span(text.encode("utf-16-be").hex(), lines(["H"], 72 + 7 * n)) for n, text in enumerate(clusters) if text)
    assert extract(pdf("".join(drawn))).text == typed


@pytest.mark.parametrize(
    ("seen", "typed"),
    [
        ("oﬃce", "office"),
        ("⽔⻔", "水门"),
        ("ﻡﻼﺳ", "سلام"),
        ("𝑥 = 𝜋", "x = π"),
        ("Schr¨odinger", "Schrödinger"),
        ("m²", "m²"),
    ],
)
def test_look_alikes_are_spelled_as_they_are_typed(seen, typed):
    assert spelled(seen) == typed


@pytest.mark.parametrize("angle", [1, 90])
def test_a_scan_is_read_with_ocr(angle):
    pytest.importorskip("rapidocr")
    picture = pypdfium2.PdfDocument(pdf(lines(BODY)))[0].render(200 / 72, crop=(0, 650, 200, 50)).to_pil()
    picture.rotate(angle, expand=True, fillcolor="white").save(scan := BytesIO(), "PDF", resolution=200)
    with pytest.raises(NodeError, match="--ocr"):
        extract(scan.getvalue())
    document = extract(scan.getvalue(), settings=Extraction(ocr=True))
    assert (document.text.split(), document.metadata["ocr_pages"]) == (" ".join(BODY).split(), [1])


@pytest.mark.parametrize("seed", range(30))
def test_no_word_is_lost_wherever_words_and_rules_lie(seed):
    chance = random.Random(seed)
    words = [f"w{n}x" for n in range(chance.randrange(1, 120))]
    places = chance.sample([(x, y) for x in range(72, 560, 40) for y in range(400, 700, 13)], len(words))
    page = "".join(lines([word], x, y, chance.choice([8, 10, 10])) for word, (x, y) in zip(words, places, strict=True))
    text = extract(pdf(page + grid(chance.randrange(5), chance.randrange(5)))).text
    assert [word for word in words if word not in text] == []
