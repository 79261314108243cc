import json

import pytest


def linked_data(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def test_meta_elements(read):
    document = read(
        """<html lang=pt_BR><noscript><img src=pixel></noscript><title> Two\n words </title><base href=/x/>
        <meta name=Description content="About it"><meta name=author content="The keeper">
        <meta name=csrf-token content=1>
        <meta property=article:published_time content=2020-01-02>
        <meta property=article:modified_time content=2021-03-04>
        <link rel=Canonical href=p><p>Text"""
    )
    assert (document.title, document.language, document.mime_type) == ("Two words", "pt-BR", "text/html")
    assert document.metadata == {
        "description": "About it",
        "author": "The keeper",
        "published": "2020-01-02",
        "modified": "2021-03-04",
        "canonical": "https://site.test/x/p",
    }


def test_open_graph(read):
    facts = {"title": "T", "description": "D", "locale": "de_DE", "url": "/c"}
    document = read("".join(f"<meta property=og:{name} content={value}>" for name, value in facts.items()))
    assert (document.title, document.language) == ("T", "de-DE")
    assert document.metadata == {"description": "D", "canonical": "https://site.test/c"}


def test_linked_data(read):
    graph = [
        {"@type": "WebSite", "description": "The site's"},
        {
            "@type": ["Article"],
            "headline": "A &amp; B",
            "author": [{"@id": "#a"}, "Two"],
            "datePublished": "2020-01-02",
        },
        {"@type": "Person", "@id": "#a", "name": "One"},
    ]
    document = read(linked_data({"@graph": graph}))
    del document.metadata["json_ld"]
    assert (document.title, document.metadata) == ("A & B", {"author": "One, Two", "published": "2020-01-02"})


@pytest.mark.parametrize(
    "markup",
    [
        '<script type="application/ld+json">{"a": </script>',
        f'<script type="application/ld+json">{"[" * 5000}</script>',
        linked_data([None, 3, {"@type": {}, "@id": [], "@graph": 1, "author": {"name": [1]}, "description": "\ud800"}]),
        "<html lang='{{ lang }}'><link rel=canonical href='http://[host'><meta name=description><meta name content=x>",
        "<link rel=canonical href='javascript:f()'><meta property=article:author content=https://social.test/me>",
        "<svg><title>An icon</title></svg>",
    ],
)
def test_nonsense_gives_nothing(read, markup):
    document = read(markup)
    assert (document.title, document.language, document.metadata.keys() - {"json_ld"}) == ("", None, set())


def test_without_a_url_only_an_absolute_canonical_counts(read):
    assert read("<link rel=canonical href=/p>", url=None).metadata == {}
    assert read("<link rel=canonical href=http://a.test/p>", url=None).metadata == {"canonical": "http://a.test/p"}


def test_the_first_heading_stands_in_for_a_title(read):
    assert read("<h1>Bees</h1><p>They fly.").title == "Bees"


def test_the_users_fields(read):
    document = read(
        '<meta name=product content=Hive><nav><b></b><b> Guides\n</b><a href="mailto:a@site.test">Mail</a></nav>',
        fields={"product": "meta[name=product]@content", "area": "nav b", "mail": 'a[href*="@"]', "absent": "i@id"},
        url_fields=r"/(?P<version>v\d+)/(?P<locale>de/)?",
    )
    assert document.metadata == {"version": "v2", "product": "Hive", "area": "Guides", "mail": "Mail"}


@pytest.mark.parametrize(("main", "language"), [("<main lang=en>", "en"), ("<main>", "de"), ("<main lang=?>", "de")])
def test_the_language_of_the_content_comes_before_that_of_the_frame(read, main, language):
    assert read(f"<html lang=de><nav>Startseite</nav>{main}<p>Not translated yet").language == language
