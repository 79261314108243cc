import pytest

from asynccrawl.extraction.html import html_document, parse_html
from asynccrawl.extraction.settings import Extraction

URL = "https://site.test/docs/v2/page.html"
HEADS = {
    "manual": '<meta name="generator" content="Docutils 0.19">',
    "plain": "",
    "busy": '<meta property="og:title" content="Keeping bees"><nav>'
    + "".join(f"<a href=/{n}>Page</a>" for n in range(9))
    + "</nav>",
}
SUBJECTS = ("spring", "summer", "autumn", "winter", "swarming", "harvest")


def article(*middle):
    """An article long enough for the model to be asked, with `middle` in its midst."""
    paragraphs = [
        f"<p>In {subject} the keeper opens each hive, looks over the frames and notes what the colony needs. A strong "
        f"colony gets through {subject} with little help, while a weak one has to be fed and watched closely.</p>"
        for subject in SUBJECTS
    ]
    return "".join(["<h1>Keeping bees</h1>", *paragraphs[:3], *middle, *paragraphs[3:]])


@pytest.fixture
def prose():
    return article


@pytest.fixture
def read():
    def read(markup, url=URL, **settings):
        return html_document(parse_html(markup, "text/html", url), url, Extraction(**settings))

    return read


@pytest.fixture(params=HEADS)
def head(request):
    """What makes a page take each of the routes to its content."""
    return f"<!doctype html><title>Keeping bees</title>{HEADS[request.param]}"


@pytest.fixture
def within(read, head):
    """Read markup as part of an article."""
    return lambda markup, **settings: read(f"{head}<main>{article(markup)}</main>", **settings)
