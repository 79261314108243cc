from io import BytesIO

import pytest

from asynccrawl import Extraction, Website
from tests.support.sites import Reply, page


@pytest.mark.parametrize(
    ("disposition", "title"),
    [
        ('attachment; filename="Price list.csv"', "Price list.csv"),
        ("attachment; filename=Price list.csv", "Price list.csv"),
        ("inline; filename*=UTF-8''Th%C3%A9.csv; filename=The.csv", "Thé.csv"),
        ('attachment; filename="../../Thé%1B.csv"', "Thé.csv"),
    ],
)
async def test_a_download_is_typed_and_titled_by_its_name(serve, trial, disposition, title):
    reply = Reply(b"part,price\nvalve,20\n", headers={"Content-Disposition": disposition}, content_type="text/plain")
    site = serve({"/": page("home", "/get.aspx?id=1"), "/get.aspx?id=1": reply})
    await trial.crawl(site)
    document = (await trial.documents(site))["/get.aspx?id=1"]
    assert (document.title, document.mime_type) == (title, "text/csv")


def scan():
    picture = pytest.importorskip("PIL.Image").new("L", (700, 120), "white")
    pytest.importorskip("PIL.ImageDraw").Draw(picture).text((30, 40), "The valve opens at nine bar.", font_size=40)
    picture.save(file := BytesIO(), "PDF", resolution=200)
    return file.getvalue()


def test_the_summary_counts_scans_and_ocr_reads_them(shell, serve):
    pytest.importorskip("rapidocr")
    site = serve({"/": page("home", "/a.pdf"), "/a.pdf": Reply(scan(), content_type="application/pdf")})
    advice = next(line for line in shell.run("crawl", site.url).stderr.splitlines() if "read 1 scanned file" in line)
    assert "--ocr" in advice
    assert "scanned" not in shell.run("crawl", site.url, "--ocr").stderr
    assert "nine bar" in shell.run("export").stdout


def test_only_ocr_of_a_pdf_gets_more_time():
    plain, ocr = (Website("a.test", extraction=Extraction(ocr=each)) for each in (False, True))
    assert plain.time_to_extract(scan()) == ocr.time_to_extract(b"<p>/Image") == 60 < ocr.time_to_extract(scan())
