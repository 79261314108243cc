"""What a page says about itself: in meta elements, Open Graph and JSON-LD, and where the source's settings point."""

import re
from html import unescape
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from asynccrawl.extraction.html import json_ld, tags
from asynccrawl.extraction.html.dom import Dom
from asynccrawl.extraction.html.nodes import (
    AttributeSet,
    Node,
    attribute,
    first_child,
    next_sibling,
    node_of,
    parent_of,
    tag_name,
    text_of,
)
from asynccrawl.extraction.settings import Extraction, fields_of_url, split_field
from asynccrawl.extraction.targets import absolute

# For each fact, where to look, best first. Names that start with "ld:" are JSON-LD's.
SOURCES = {
    "title": ("<title>", "og:title", "ld:headline", "twitter:title", "dc.title"),
    "language": ("<main>", "<html>", "content-language", "og:locale", "ld:inLanguage", "dc.language", "language"),
    "description": ("description", "og:description", "twitter:description", "ld:description", "dc.description"),
    "author": ("author", "ld:author", "article:author", "dc.creator", "citation_author"),
    "published": ("article:published_time", "ld:datePublished", "datepublished", "dcterms.issued", "dc.date", "date"),
    "modified": ("article:modified_time", "ld:dateModified", "datemodified", "og:updated_time", "dcterms.modified"),
    "canonical": ("<link>", "og:url"),
}
LINKED_DATA_KEYS = [name[3:] for names in SOURCES.values() for name in names if name.startswith("ld:")]
# Things that a page mentions, whose description or author is not the page's.
NOT_THE_PAGE = {"Organization", "Person", "WebSite", "ImageObject", "BreadcrumbList", "Comment", "Review"}
_WANTED: set[str] = {"og:image", "og:type", *[name for names in SOURCES.values() for name in names]}
_NAMINGS: list[str] = ["name", "property", "http-equiv"]
_NAMED: AttributeSet = AttributeSet(_NAMINGS)
# Documentation generators put nothing but content in their main element, even when it is all links.
MANUAL_GENERATOR = re.compile(
    "antora|asciidoc|bookdown|dartdoc|docbook|docfx|docusaurus|docutils|doxygen|exdoc|gitbook|javadoc|makeinfo|mdbook"
    "|mkdocs|pandoc|pdoc|quarto|rustdoc|sphinx|starlight|texi2|typedoc|vitepress|vuepress"
)
LONGEST_NAME = 200
LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8})*", re.IGNORECASE)


class Declarations(NamedTuple):
    facts: dict[str, str]
    """Those of the keys of `SOURCES` that the page declares."""
    base: str | None
    """What its links are relative to."""
    is_manual: bool
    is_promoted: bool
    """It has a preview for social media, or a script from elsewhere."""
    types: str
    """What it says that it is, such as an article or a product, in lower case."""
    linked_data: list[dict[str, Any]]


def declarations(dom: Dom, url: str | None) -> Declarations:
    linked_data: list[dict[str, Any]] = []
    declared = _declared(dom, linked_data)
    base = absolute(url, declared.get("<base>")) or url
    facts = {}
    for fact, names in SOURCES.items():
        for name in names:
            if name in declared and (value := _tidy(fact, declared[name], base)):
                facts[fact] = value
                break
    is_promoted = "og:title" in declared or "og:image" in declared or "<script>" in declared
    types = f"{declared.get('og:type', '')} {declared.get('<types>', '')}".lower()
    is_manual = MANUAL_GENERATOR.search(declared.get("generator", "").lower()) is not None
    return Declarations(facts, base, is_manual, is_promoted, types, linked_data)


def user_fields(tree: LexborHTMLParser, url: str | None, settings: Extraction) -> dict[str, Any]:
    """Return the fields that the source asks for, from the URL and by selector."""
    fields: dict[str, Any] = fields_of_url(url, settings)
    for name, field in settings.fields.items():
        selector, attribute = split_field(field)
        values = (node.attrs.get(attribute) if attribute else node.text() for node in tree.css(selector))
        texts = (" ".join(value.split()) for value in values if value and not value.isspace())
        if matched := list(texts) if name.endswith("[]") else next(texts, None):
            fields[name.removesuffix("[]")] = matched
    return fields


def _tidy(fact: str, value: str, base: str | None) -> str | None:
    value = " ".join(value.split())
    if fact == "language":
        value = value.partition(",")[0].replace("_", "-")
        return value if LANGUAGE_TAG.fullmatch(value) else None
    if fact == "author" and value.startswith(("http://", "https://")):
        return None
    if fact == "canonical":
        value = absolute(base, value) or ""
        return value if value.startswith(("http://", "https://")) else None
    return value


def _declared(dom: Dom, linked_data: list[dict[str, Any]]) -> dict[str, str]:
    """Also add the JSON-LD to `linked_data`, as far as there is room."""
    room = json_ld.MOST_CHARACTERS
    declared: dict[str, str] = {}
    if root := dom.tree.root:
        _note(declared, "<html>", attribute(node_of(root), "lang") or attribute(node_of(root), "xml:lang"))
        declared["generator"] = _opening_comment(first_child(node_of(root)))
    for main in dom.elements("main")[:1]:  # an untranslated page has only its frame in the site's language
        _note(declared, "<main>", attribute(main, "lang"))
    # Not only in the head: one stray element in it pushes the rest into the body.
    for meta in dom.elements("meta"):
        present: int = _NAMED.on(meta)
        for place in range(len(_NAMINGS)):
            if not present >> place & 1:
                continue
            name: str = attribute(meta, _NAMINGS[place]).lower()
            if name == "generator":  # a framework and the theme on top of it each name themselves
                declared[name] = f"{declared.get(name, '')[:200]} {attribute(meta, 'content')}"
            elif name in _WANTED:
                _note(declared, name, attribute(meta, "content"))
    for base in dom.elements("base"):
        _note(declared, "<base>", attribute(base, "href"))
    for link in dom.elements("link"):
        if _is(attribute(link, "rel"), "canonical"):
            _note(declared, "<link>", attribute(link, "href"))
    for script in dom.elements("script"):
        if _is(attribute(script, "type"), "application/ld+json"):
            text: str = text_of(script)
            data = json_ld.parse(text)
            _note_linked_data(declared, data)
            if len(text) <= room:
                linked_data += json_ld.storable(data)
                room -= len(text)
        elif source := attribute(script, "src"):
            if "//" in source:
                declared["<script>"] = source
            if "documentation_options." in source:  # Sphinx does not name itself, but every theme loads this
                declared["generator"] = "sphinx"
            elif attribute(script, "id") == "tsd-search-script":
                declared["generator"] = "typedoc"
    for title in dom.elements("title")[:10]:
        if _is_outside_svg(title):
            _note(declared, "<title>", text_of(title))
            break
    return declared


def _opening_comment(head: Node) -> str:
    """Some generators sign their pages here, and not in a meta element."""
    node = first_child(head)
    if node and tags.kind_of(node) == tags.TEXT:
        node = next_sibling(node)
    text: str = text_of(node)[:LONGEST_NAME] if node and not tag_name(node) else ""
    return text if "generated" in text.lower() else ""


def _is(value: str, lower_case: str) -> bool:
    return len(value) == len(lower_case) and value.lower() == lower_case


def _note(declared: dict[str, str], name: str, value: str) -> None:
    if value and name not in declared:
        declared[name] = value


def _is_outside_svg(node: Node) -> bool:
    while node and tag_name(node) != "svg":
        node = parent_of(node)
    return not node


def _note_linked_data(declared: dict[str, str], data: list[dict[str, Any]]) -> None:
    things = [thing for top in data for thing in (top, *_objects(top.get("@graph")))]
    names = {}
    for thing in things:
        if "@id" in thing and isinstance(name := thing.get("name"), str):
            names[str(thing["@id"])] = name[:LONGEST_NAME]
    for thing in things:
        kinds = [str(kind) for kind in _listed(thing.get("@type"))]
        if not NOT_THE_PAGE.isdisjoint(kinds):
            continue
        declared["<types>"] = f"{declared.get('<types>', '')[:200]} {' '.join(kinds)}"
        for key in LINKED_DATA_KEYS:
            if key in thing:
                values = [
                    value.get("name") or names.get(str(value.get("@id"))) if isinstance(value, dict) else value
                    for value in _listed(thing[key])
                ]
                text = ", ".join([value for value in values if isinstance(value, str)])
                # A JSON escape can spell half a surrogate pair, which no store accepts.
                _note(declared, f"ld:{key}", unescape(text).encode(errors="ignore").decode())


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in _listed(value) if isinstance(each, dict)]
