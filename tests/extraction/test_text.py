import pytest
from markdown_it import MarkdownIt

from asynccrawl.errors import NodeError, UsageError
from asynccrawl.extraction.formats import extract
from asynccrawl.extraction.settings import Extraction
from asynccrawl.model import Reason

CSV = 'name,city,note\nJosé,Zürich,"tea, not coffee"\nRenée,Orléans,"said ""hi"""\n'
TABLE = '| name | city | note |\n|---|---|---|\n| José | Zürich | tea, not coffee |\n| Renée | Orléans | said "hi" |'
SEMICOLONS = 'name;city;note\nJosé;Zürich;tea, not coffee\nRenée;Orléans;"said ""hi"""\n'


@pytest.mark.parametrize(
    "saved",
    [
        *(CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CSV.replace("\n", ending).encode() for ending in ("\r\n", "\r", "\r\r\n", "\n\n", ",,\n", "\n,,\n")),
        *(SEMICOLONS.replace(";", delimiter).encode() for delimiter in ";\t|"),
        f"sep=;\n{SEMICOLONS}".encode(),
        f"Customers, by city\nExported today\n\n{SEMICOLONS}".encode(),
        f"Customers,,\n,,\n{CSV}".encode(),
        f"```csv\n{CSV}```".encode(),
    ],
)
def test_a_csv_file_as_people_save_it(saved):
    assert [each.text for each in extract(saved, "text/csv; charset=utf-8").paragraphs] == [TABLE]


def test_what_stands_above_the_header_is_kept():
    document = extract(f"Customers\nExported today\n{CSV}", "text/csv")
    assert (document.title, document.metadata) == ("Customers", {"description": "Exported today"})


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5", "| a | b |\n|---|---|\n| 1,5 | 2,5 |\n| 3,5 | 4,5 |"),
        ("id,tags\n1,a;b;c\n2,d;e;f", "| id | tags |\n|---|---|\n| 1 | a;b;c |\n| 2 | d;e;f |"),
        (",2024\ntea,3\n", "|  | 2024 |\n|---|---|\n| tea | 3 |"),
        ("a,b,c\n1,2\n3,4,5", "| a | b | c |\n|---|---|---|\n| 1 | 2 |  |\n| 3 | 4 | 5 |"),
        ("name\nAnn Lee\nBo; Jr", "| name |\n|---|\n| Ann Lee |\n| Bo; Jr |"),
    ],
)
def test_awkward_tables(saved, expected):
    assert extract(saved, "text/csv").text == expected


def test_a_very_long_cell_is_read():
    assert extract(f'id,body\n1,"{"word " * 40_000}"\n2,end', "text/csv").text.count("word") == 40_000


def test_a_wide_table_names_each_value():
    names = [f"measurement {n}" for n in range(200)]
    document = extract(",".join(names) + "\n" + ",".join(map(str, range(200))), "text/csv")
    assert "measurement 199: 199" in document.paragraphs[-1].text


def test_the_declared_encoding_is_used():
    assert "£2" in extract("item,price\nCafé,€3\nTea,£2".encode("cp1252"), "text/csv; charset=iso-8859-1").text


@pytest.mark.parametrize(("city", "encoding"), [("Москва", "cp1251"), ("東京の名前です", "cp932"), ("3 €", "cp1252")])
def test_a_guessed_encoding_is_named(city, encoding):
    document = extract(f"name,city\n{city},{city}\n".encode(encoding), "text/csv")
    assert (city in document.text, document.metadata) == (True, {"guessed_encoding": encoding})


def test_the_setting_names_the_encoding_but_yields_to_a_byte_order_mark():
    for encoding in ("cp1250", "utf-8-sig"):
        document = extract("Łódź".encode(encoding), "text/plain", settings=Extraction(encoding="windows-1250"))
        assert (document.text, document.metadata) == ("Łódź", {})
    with pytest.raises(UsageError, match="not an encoding"):
        Extraction(encoding="klingon")


def test_utf_16_with_no_mark_asks_for_the_setting():
    with pytest.raises(NodeError, match="--encoding"):
        extract(CSV.encode("utf-16-be"), "text/csv")
    assert extract(CSV.encode("utf-16-be"), "text/csv", settings=Extraction(encoding="utf-16be")).text == TABLE


def test_a_header_of_two_rows_is_one():
    saved = "Depot,North,,South,\n,Units,Sales,Units,Sales\nLeeds,1,2,3,4\n"
    assert extract(saved, "text/csv").text.startswith(
        "| Depot | North Units | North Sales | South Units | South Sales |"
    )


@pytest.mark.parametrize(
    ("saved", "name", "cause"),
    [
        ('a,b\n1,2\n3,"open\n5,6\n', "a.csv", "line 3 is never closed"),
        ('[\n{"a": 1},\n]', "a.json", "line [23].*trailing comma"),
        ('// note\n{"a": 1}', "a.json", "a comment"),
        ('{"a": [1, 2', "a.json", "cut short"),
        ("[" * 100_000, "a.json", "nested too deeply"),
        (">" * 500 + " a", "a.md", "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_broken_file_names_its_fault(saved, name, cause):
    with pytest.raises(NodeError, match=cause) as error:
        extract(saved.encode(), url=name)
    assert error.value.reason == Reason.UNREADABLE


def test_json_rows_make_a_table_and_other_values_name_their_path():
    document = extract(
        '{"title": "Menu", "shop": {"open": true, "tags": ["a", "b"]}, "items": [{"n": "tea", "p": 1.10}]}'
    )
    assert document.title == "Menu"
    assert (
        document.text
        == "title: Menu\nshop.open: true\nshop.tags: a, b\n\nitems:\n\n| n | p |\n|---|---|\n| tea | 1.10 |"
    )


def test_a_long_key_cannot_multiply_the_text():
    data = f'{{"{"k" * 5000}": [{",".join(["[1]"] * 5000)}]}}'
    with pytest.raises(NodeError) as error:
        extract(data, "application/json", settings=Extraction(max_inflated_bytes=1_000_000))
    assert error.value.reason == Reason.TOO_LARGE


def test_plain_text_is_unwrapped_but_keeps_its_own_lines():
    wrapped = "Goods may be returned within thirty days of the date on which\nthey were delivered."
    document = extract(f"Returns\n=======\n\n{wrapped}\n\n1 High Street\nLeeds\n", "text/plain")
    assert [(each.headings, each.text) for each in document.paragraphs] == [
        (("Returns",), wrapped.replace("\n", " ") + "\n\n1 High Street\nLeeds")
    ]


def test_plain_text_keeps_its_indentation_in_markdown():
    prose = "    " + "A paragraph may start further in, and is prose all the same. " * 3
    document = extract(f"def f(x):\n    if x:\n\treturn 2 * x\n\n{prose}", "text/plain")
    assert document.markdown == f"```\ndef f(x):\n    if x:\n\treturn 2 * x\n```\n\n{prose.strip()}"


def test_markdown():
    source = (
        '---\ntitle: "The guide"\nlang: en\n---\n# Use {#use}\n\nSome *soft*\n[text](x) &amp; `code`.<!-- no -->\n\n'
        "3. one\n   - inner\n4. two\n\n```py\n# no heading\nif x:\n    y()\n```\n\n| a | b |\n|--|--|\n| 1 | |\n\n"
        "> <b>Quoted</b>\n\n<script>no()</script>\n"
    )
    document = extract(source, url="guide.md")
    (paragraph,) = document.paragraphs
    assert (document.title, document.language, paragraph.headings, paragraph.anchor) == (
        "The guide",
        "en",
        ("Use",),
        "use",
    )
    assert paragraph.text == (
        "Some soft text & code.\n\n3. one\n   - inner\n4. two\n\n```py\n# no heading\nif x:\n    y()\n```\n\n"
        "| a | b |\n|---|---|\n| 1 |  |\n\nQuoted"
    )


@pytest.mark.parametrize(
    "source",
    [
        "Some *soft*, **strong** and `code`, with [a link](https://example.com/a) and ~~100~~ 500.",
        "- [x] done\n- [ ] due\n  1. first\n  2. [second](https://example.com/)",
        "> Quoted\n>\n> twice",
        "1. Run:\n\n   ```sh\n   make\n   ```\n\n2. Wait",
        "| a | b |\n|---|---|\n| `x` | **y** |",
        "See [![logo](https://example.com/a.png)](https://example.com/) here",
    ],
)
def test_markdown_comes_back_as_it_was_written(source):
    render = MarkdownIt().enable(["table", "strikethrough"]).render
    assert render(extract(source, "text/markdown").paragraphs[0].markdown) == render(source)


def test_markdown_keeps_what_changes_the_meaning():
    source = (
        "# GET /users/{id}\n\n10<sup>3</sup> m, <del>4</del> 5[^a], [up](../b)\n\n> [!WARNING]\n> Hot.\n\n[^a]: Or 6."
    )
    document = extract(source, url="https://example.com/docs/a.md")
    assert document.text == "GET /users/{id}\n\n10^3 m, ~~4~~ 5[a], up\n\nWarning: Hot.\n\n[a] Or 6."
    assert "[up](https://example.com/b)" in document.markdown


def test_a_quoted_meta_element_does_not_name_a_texts_encoding():
    text = 'Old pages say <meta charset="iso-8859-1">, which garbles a café.'
    assert extract(text.encode(), "text/plain").text == text
