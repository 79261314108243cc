"""How a source's bytes become paragraphs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from asynccrawl.declaration import Settings, setting
from asynccrawl.errors import UsageError

# Raise it with any change to what extraction gives: every source is then fetched again, unconditionally.
EXTRACTOR_VERSION = 9

JSON_LD = "json_ld"
"""The key of the metadata that holds a page's structured data, which is often longer than its text."""

_setting = partial(setting, group="extraction")


def split_field(spec: str) -> tuple[str, str | None]:
    """Split `selector@attribute`. An @ inside the selector, as in `a[href*="@"]`, stays in it."""
    found = re.fullmatch(r"(.*[^\\])@([\w:-]+)", spec.strip(), re.DOTALL)
    return (found[1], found[2].lower()) if found else (spec, None)


def check_selector(selector: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(selector)
    except SelectolaxError:
        raise UsageError(f"{selector!r} is not a valid CSS selector") from None


def _check_language(tag: str) -> None:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*", tag):
        raise UsageError(f"{tag!r} is not a language tag such as 'en' or 'pt-BR'")


def _check_encoding(name: str) -> None:
    from w3lib.encoding import http_content_type_encoding

    if not http_content_type_encoding(f"text/plain; charset={name}"):
        raise UsageError(f"{name!r} is not an encoding that browsers know, such as 'windows-1250' or 'shift_jis'")


def _check_groups(pattern: str) -> None:
    try:
        named = re.compile(pattern).groupindex
    except re.error as error:
        raise UsageError(f"{pattern!r} is not a valid regular expression: {error}") from None
    if not named:
        raise UsageError(f"{pattern!r} has no named group, such as (?P<version>[^/]+)")


@dataclass(frozen=True, kw_only=True)
class Extraction(Settings):
    """How pages and files become paragraphs. After any change, a source reads everything again."""

    extractor: Literal["auto", "trafilatura"] = _setting("auto", "what finds a page's main content")
    content: str | None = _setting(None, "the main content, in place of the guess", "SELECTOR", check=check_selector)
    drop: Sequence[str] = _setting((), "drop these elements too", "SELECTOR", check=check_selector)
    keep: Sequence[str] = _setting((), "keep these elements, whatever the guess", "SELECTOR", check=check_selector)
    fields: Mapping[str, str] = _setting(
        dict,
        "metadata from the page; `selector@attribute` reads an attribute, and `NAME[]` lists every match",
        "NAME=SELECTOR",
        flag="--field",
        check=lambda spec: check_selector(split_field(spec)[0]),
    )
    url_fields: str | None = _setting(None, "metadata from the URL, by named groups", "REGEX", check=_check_groups)
    link_targets: bool = _setting(False, "keep where links lead")
    image_descriptions: bool = _setting(False, "keep images' alt text")
    language: str | None = _setting(None, "the language of every document", "TAG", check=_check_language)
    languages: Sequence[str] = _setting((), "keep only documents in these languages", "TAG,...", check=_check_language)
    ocr: bool = _setting(False, "read scanned pages of PDFs; needs the extra `ocr`")
    encoding: str | None = _setting(None, "of text files, in place of the guess", "NAME", check=_check_encoding)
    paragraph_size: int = _setting(1200, "the most characters in a paragraph", least=50)
    max_inflated_bytes: int = _setting(200_000_000, "the largest Office file, unpacked", "SIZE", least=1)


def fields_of_url(url: str | None, settings: Extraction) -> dict[str, str]:
    """Return the groups of `url_fields` that matched anything."""
    found = re.search(settings.url_fields, url) if settings.url_fields and url else None
    return {name: value for name, value in found.groupdict().items() if value} if found else {}
