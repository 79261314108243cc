"""Formulas, in the many ways that pages spell them, as TeX."""

import re
from urllib.parse import unquote

from asynccrawl.extraction.html.names import FORMULA
from asynccrawl.extraction.html.nodes import Node, attribute, first_child, tag_name, text_of
from asynccrawl.extraction.html.tags import elements_from, first_element, following
from asynccrawl.regexes import lazy_regex

_DELIMITED = lazy_regex(r"\\\((.+)\\\)|\\\[(.+)\\\]|\$\$(.+)\$\$|\$(.+)\$|(\\begin\{.+\})", re.DOTALL)
_STYLED = lazy_regex(r"\{\\(?:display|text)style (.+)\}", re.DOTALL)
_RENDERER = lazy_regex(r"(?:latex|mathtex|mimetex|/tex)[^?]{0,60}\?(?:latex=)?([^&]+)")
_MOST_PARTS = 10_000
# How each MathML element with a fixed number of parts is written.
_FORMS = {
    "msup": "{0}^{1}",
    "mover": "{0}^{1}",
    "msub": "{0}_{1}",
    "munder": "{0}_{1}",
    "msubsup": "{0}_{1}^{2}",
    "munderover": "{0}_{1}^{2}",
    "mfrac": "\\frac{{{0}}}{{{1}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
}
_JOINERS = {"mtable": " \\\\ ", "mtr": " & ", "mfenced": ","}
_WRAPPERS = {"msqrt": "\\sqrt{{{}}}", "mfenced": "({})", "mtable": "\\begin{{matrix}}{}\\end{{matrix}}"}
_APPLY_FUNCTION = dict.fromkeys(range(0x2061, 0x2065), None)


def tex(source: str) -> str:
    """Return TeX on one line, without the delimiters that say that it is TeX."""
    source = " ".join(source.split())
    found = _DELIMITED.fullmatch(source) or _STYLED.fullmatch(source)
    return found[found.lastindex or 0].strip() if found else source


def is_delimited(source: str) -> bool:
    return _DELIMITED.fullmatch(source.strip()) is not None


def of_script(script: Node) -> str:
    kind = attribute(script, "type")
    return tex(text_of(script)) if kind.startswith(("math/tex", "math/asciimath")) else ""


def of_image(image: Node, source: str, flags: int) -> str:
    alt = attribute(image, "alt")
    if alt and (flags & FORMULA or ("\\" in alt and is_delimited(alt))):
        return tex(alt)
    if "tex" in source and (found := _RENDERER.search(source[:2000])):
        return tex(alt or unquote(found[1]))
    return ""


def of_mathml(math: Node) -> str:
    if source := attribute(math, "alttext") or attribute(math, "data-latex"):
        return tex(source)
    node = first_child(math)
    while node:
        if tag_name(node) == "annotation" and (
            "tex" in (encoding := attribute(node, "encoding").lower()) or not encoding
        ):
            return tex(text_of(node))
        node = following(node, math)
    return tex(_written(math).translate(_APPLY_FUNCTION))


def _written(node: Node) -> str:
    tag = tag_name(node)
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not first_element(node):
        text = text_of(node)
        return text if tag == "mtext" else f" {text.strip()} " if tag == "mi" and len(text) > 1 else text.strip()
    parts = [_written(each) for each in elements_from(first_element(node), _MOST_PARTS)]
    form = _FORMS.get(tag, "")
    if form and len(parts) == 2 + ("{2}" in form):
        if "\\" not in form:
            parts = [part if len(part) == 1 else f"{{{part.strip()}}}" for part in parts]
        return form.format(*parts)
    joiner = _JOINERS.get(tag, "")
    for at in range(1, len(parts)):
        if not joiner and parts[at][:1].isdigit() and parts[at - 1][-1:].isdigit():
            parts[at] = " " + parts[at]
    return _WRAPPERS.get(tag, "{}").format(joiner.join(parts))
