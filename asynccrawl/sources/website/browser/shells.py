"""Telling a script shell, whose content is yet to be made, from a page that merely has little to say."""

import re
from enum import IntEnum

from selectolax.lexbor import LexborHTMLParser, LexborNode

from asynccrawl.regexes import lazy_regex

_PLAINLY_CONTENT = 1000
_LITTLE, _A_TITLE, _NEXT_TO_NOTHING = 200, 50, 25
_HINTS = ("javascript", "loading", "please wait", "{{")

_SCRIPTS = 'script:not([type]), script[type=""], script[type="module" i], script[type*="script" i]'
_UNSEEN = "script, style, noscript, template, svg"
_FRAME = (
    "nav, header, footer, aside, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=dialog],"
    ' [id*="cookie" i], [class*="cookie" i], [id*="consent" i]'
)
_CAPTIONS = 'h1, h2, button, a[href^="#"]'
_MOUNTS = (
    "#app, #root, #__next, #__nuxt, #___gatsby, #q-app, #svelte, #react-root, #app-root, #swagger-ui, #redoc, redoc,"
    " app-root, [data-app], [data-reactroot], [ng-view], [ui-view], ng-view, ui-view, router-view"
)
_CONTAINERS = "main, article, div, section, ul, tbody, p[id]"
_NAMED = "main[id], article[id], div[id], section[id], ul[id], tbody[id]"
_CONTENT_NAME = lazy_regex(r"(^|[-_])(app|root|mount|content|article|story|products?)$|[a-z](App|Root|Content)$")
_WIDGET_NAME = lazy_regex(
    r"map|search|comment|disqus|chart|captcha|player|video|modal|toast|overlay|portal|nav|menu|toc|share|social|banner"
    r"|message|error|footer|header|sidebar|(?<![a-z])(fb|ads?|gpt|top)(?![a-z])",
    re.IGNORECASE,
)
_NOT_TEXT = "img, video, audio, iframe, frame, object, embed, canvas, input, textarea"
PLACEHOLDER = lazy_regex(
    r"(?<![^.,!…\n]) ?(loading|please wait|one moment|chargement|cargando|carregando|caricamento|wird geladen)"
    r"([^.…\n]{0,40}(\.\.|…)|( (app|application|content|data|page))?(?![^.,!\n]))"
    r"|(?<![^.!\n])[^.!\n]{0,80}\b(enable|requires?|needs?|without|turn on)\b[^.!\n]{0,20}javascript[^.!\n]{0,80}"
    r"|загрузка|加载中|読み込み中",
    re.IGNORECASE,
)
_UNFILLED = lazy_regex(r"\{\{[^{}]{1,80}\}\}")
_SCRIPT_TAG = lazy_regex(rb"<script", re.IGNORECASE)
_HOLLOW = lazy_regex(
    rb"<(?=[a-z])(?:(?:div|main|article|section|tbody|ul|p)\b[^<>]*+>\s*+(?:</|<noscript|[Ll]oading|\{\{)"
    rb"|div id=.?(?:app|root)\b|[a-z]++-|redoc)"
)


class Need(IntEnum):
    """How much a page needs its scripts."""

    NONE = 0
    GAP = 1
    """It has a little text of its own, around a place that they may fill."""
    SHELL = 2
    """It has nothing to say without them."""


def need_of(text: str, body: bytes, tree: LexborHTMLParser) -> Need:
    """`text` is what extraction made of the page. The tree of a short page with a hint of a gap is taken apart."""
    if len(text) >= _PLAINLY_CONTENT or not _SCRIPT_TAG.search(body):
        return Need.NONE
    if len(text) >= _A_TITLE and not (_HOLLOW.search(body) or any(hint in text.lower() for hint in _HINTS)):
        return Need.NONE
    if not (root := tree.body) or not (scripts := tree.css(_SCRIPTS)):
        return Need.NONE
    code = " ".join(each.text() for each in scripts)
    _drop(root, _UNSEEN)
    has_mount = any(not _words(each) for each in root.css(_MOUNTS))
    _drop(root, _FRAME)
    gaps = [each for each in root.css(_NAMED) if _is_gap(each)]
    is_awaited = any(_CONTENT_NAME.search(name := each.id or "") or _is_named_in(code, name) for each in gaps)
    is_central = bool(gaps) and not set(gaps).isdisjoint(root.css(f":is(main, article, [role=main]) :is({_NAMED})"))
    _drop(root, _CAPTIONS)
    words = len(_words(root))
    if words < _LITTLE and has_mount:
        return Need.SHELL
    if words < _NEXT_TO_NOTHING and (need := _need_of_little(root, text, bool(words))):
        return need
    is_awaited = is_awaited or any(map(PLACEHOLDER.fullmatch, text.replace("...", "…").splitlines()))
    return Need.GAP if has_mount or is_awaited or (is_central and words < _LITTLE) else Need.NONE


def _need_of_little(root: LexborNode, text: str, has_words: bool) -> Need:
    if PLACEHOLDER.search(shown := _lines(root)) or _UNFILLED.search(shown):
        return Need.SHELL
    if root.css_first(_NOT_TEXT):
        return Need.NONE
    vacancies = list(filter(_is_vacancy, root.css("*")))
    # A short page may be whole beside its search results. Or those may be all that it is for.
    are_widgets = has_words and all(_WIDGET_NAME.search(each.id or "") for each in vacancies)
    return Need.SHELL if not text or (vacancies and not are_widgets) else Need.GAP if vacancies else Need.NONE


def _is_gap(element: LexborNode) -> bool:
    if _WIDGET_NAME.search(element.id or "") or len(element.text()) > _LITTLE or _words(element):
        return False
    return not element.css_first(_NOT_TEXT)


def _is_named_in(code: str, name: str) -> bool:
    return name in code and any(f"{before}{name}{quote}" in code for quote in "\"'`" for before in (quote, "#"))


def is_blank(text: str) -> bool:
    return len(text) < _LITTLE and not re.search(r"\w", PLACEHOLDER.sub("", text))


def _is_vacancy(element: LexborNode) -> bool:
    """An element that a script could find and fill: a custom one, or an empty container with a name."""
    if "-" in (element.tag or ""):
        return True
    is_named = element.tag in ("main", "article") or bool(element.id)
    return is_named and element.css_matches(_CONTAINERS) and not _words(element)


def _words(element: LexborNode) -> str:
    return re.sub(r"\W+", "", PLACEHOLDER.sub("", _UNFILLED.sub("", _lines(element))))


def _lines(element: LexborNode) -> str:
    return "\n".join(filter(None, map(str.strip, element.text(separator="\n").split("\n"))))


def _drop(root: LexborNode, selector: str) -> None:
    # Innermost first, and each once. A class on the body itself says nothing of what is in it.
    for element in reversed({each.mem_id: each for each in root.css(selector)}.values()):
        if element.tag != "body":
            element.decompose()
