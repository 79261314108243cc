"""Takes out of a file the text that its author has hidden, where the library that reads it would not."""

import re
from collections.abc import Mapping

from lxml import etree
from lxml.etree import _Element as Element

from asynccrawl.extraction.office.containers import parsed
from asynccrawl.extraction.office.styles import DRAW, SLIDES, TABLE, TEXT, inherited, odf_settings, value

_RTF_HIDES = re.compile(rb"\\(?:v|deleted)(?![a-z0])")
_RTF_SWITCH = re.compile(rb"[{}]|\\[\\{}]|\\(v|deleted|plain|bin)(?![a-z])(\d{0,9}) ?")
# Groups, formatting and the ends of paragraphs and cells stay, so that what is around them is read as before.
_RTF_KEPT = re.compile(
    rb"\\(?:u-?\d+|tab|line|bullet|chftn|e[mn](?:dash|space)|[lr](?:dbl)?quote)(?![a-z])"
    rb"|(\\[a-z]+-?\d* ?|\\[*\r\n])|\\.|[^\\]+",
    re.S,
)

_ODF_HIDES = re.compile(rb""":(?:(?<!style:)display=["'](?:none|false)|is-hidden=["']true|visibility=["']hidden)""")
# The family of each element's style, and the attribute that names it.
_STYLED = {
    **dict.fromkeys([f"{TEXT}p", f"{TEXT}h"], ("paragraph", f"{TEXT}style-name")),
    **dict.fromkeys([f"{TEXT}span", f"{TEXT}a"], ("text", f"{TEXT}style-name")),
    f"{TABLE}table": ("table", f"{TABLE}style-name"),
    f"{DRAW}page": ("drawing-page", f"{DRAW}style-name"),
}
_HIDING = {f"{TEXT}display": "none", f"{TABLE}display": "false", f"{SLIDES}visibility": "hidden"}


def shown_rtf(data: bytes) -> bytes:
    """Hidden text goes, and so does text whose deletion is tracked."""
    if not _RTF_HIDES.search(data):
        return data
    parts, at = [], 0
    groups: list[frozenset[bytes]] = [frozenset()]  # why each open group's text is not shown
    while found := _RTF_SWITCH.search(data, at):
        before, (word, number), end = data[at : found.start()], found.groups(), found.end()
        parts.append(_RTF_KEPT.sub(rb"\1", before) if groups[-1] else before)
        if found[0] == b"{":
            groups.append(groups[-1])
        elif found[0] == b"}":
            del groups[max(len(groups) - 1, 1) :]
        elif word == b"bin":
            end += int(number or 0)
        elif word == b"plain":
            groups[-1] = frozenset()
        elif word:
            groups[-1] = groups[-1] - {word} if number == b"0" else groups[-1] | {word}
        is_escaped_text = not word and len(found[0]) == 2
        parts.append(b"" if is_escaped_text and groups[-1] else data[found.start() : end])
        at = end
    return b"".join(parts) + (b"" if groups[-1] else data[at:])


def shown_content(content: bytes, style_sheet: bytes) -> bytes:
    """Return an OpenDocument file's content.xml without hidden text, sections, sheets and slides."""
    if not _ODF_HIDES.search(content) and not _ODF_HIDES.search(style_sheet):
        return content
    hides = odf_settings(root := parsed(content), parsed(style_sheet), _hides)
    unseen, gone = set(), []
    for each in root.iter(etree.Element):
        family, name = _STYLED.get(each.tag, ("", "none"))
        if (is_hidden := hides.get((family, each.get(name)))) and family in ("table", "drawing-page"):
            gone += each  # its children: the library names the sheets only if there are several
        elif is_hidden or (is_hidden is None and each.getparent() in unseen):
            unseen.add(each)
    gone += [each for each in unseen if each.tag == f"{TEXT}note"]
    for each in root.iter(f"{TEXT}section", f"{TEXT}hidden-text", f"{TEXT}hidden-paragraph"):
        if each.get(f"{TEXT}display") == "none" or each.get(f"{TEXT}is-hidden") == "true":
            is_mark = each.tag == f"{TEXT}hidden-paragraph"
            gone.append(next(each.iterancestors(f"{TEXT}p", f"{TEXT}h"), each) if is_mark else each)
    for each in unseen:
        each.text = None
        for child in each:
            child.tail = None
    for each in gone:
        each.tag = "gone"
    etree.strip_elements(root, "gone", with_tail=False)
    return bytes(etree.tostring(root, encoding="utf-8"))


def _hides(style: Element) -> bool | None:
    return next((each.get(key) == word for each in style for key, word in _HIDING.items() if each.get(key)), None)


def drop_hidden_by_style(root: Element, styles: Mapping[str, Element]) -> None:
    """Of a DOCX file's hidden runs, the library misses those that only their paragraph's style hides."""
    vanishing = inherited(styles, _vanishes)
    for name in list(root.iter("{*}pStyle")) if any(vanishing.values()) else ():
        if any(map(vanishing.get, name.values())) and name.getparent().getparent().tag.endswith("}p"):
            for run in list(name.getparent().getparent().iter("{*}r")):
                if _vanishes(run) is not False:
                    run.getparent().remove(run)


def _vanishes(element: Element) -> bool | None:
    setting = value(element, "rPr/vanish")
    return None if setting is None else setting not in ("0", "false", "off")
