"""Writes Word's equations (Office Math Markup) as TeX."""

import re

from lxml.etree import _Element as Element

_OPERATORS = {"∑": r"\sum", "∏": r"\prod", "∫": r"\int", "∬": r"\iint", "∮": r"\oint", "⋃": r"\bigcup", "⋂": r"\bigcap"}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u0307": "dot", "\u0308": "ddot"}
_SPECIAL = re.compile(r"[{}%#$]")
# How each construct is written, with its parts by name.
_FORMS = {
    "f": r"\frac{{{num}}}{{{den}}}",
    "sSup": "{e}^{{{sup}}}",
    "sSub": "{e}_{{{sub}}}",
    "sSubSup": "{e}_{{{sub}}}^{{{sup}}}",
    "sPre": "{{}}_{{{sub}}}^{{{sup}}}{e}",
    "limLow": "{e}_{{{lim}}}",
    "limUpp": "{e}^{{{lim}}}",
    "func": "{fName} {e}",
    "bar": r"\overline{{{e}}}",
}


class _Parts(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return ""


def tex(element: Element) -> str:
    name = _name(element)
    if name == "t":
        return _SPECIAL.sub(r"\\\g<0>", element.text or "")
    if name == "del" or name.endswith("Pr"):
        return ""
    children = [(_name(child), tex(child)) for child in element]
    parts, items = _Parts(children), [text for child, text in children if child in ("e", "mr")]
    match name:
        case "f" if _property(element, "type", "") == "noBar":
            return rf"{{{parts['num']} \atop {parts['den']}}}"
        case "rad":
            return rf"\sqrt{parts['deg'] and '[' + parts['deg'] + ']'}{{{parts['e']}}}"
        case "d":
            start, end = (_property(element, *each) for each in (("begChr", "("), ("endChr", ")")))
            return start + _property(element, "sepChr", "|").join(items) + end
        case "nary":
            sign = _property(element, "chr", "∫")
            limits = "".join(f"{mark}{{{parts[part]}}}" for mark, part in (("_", "sub"), ("^", "sup")) if parts[part])
            return f"{_OPERATORS.get(sign, sign)}{limits} {parts['e']}"
        case "acc":
            accent = _ACCENTS.get(_property(element, "chr", "\u0302"), "vec")
            return rf"\{accent}{{{parts['e']}}}"
        case "mr":
            return " & ".join(items)
        case "m" | "eqArr":
            return r"\begin{matrix}" + r" \\ ".join(items) + r"\end{matrix}"
    return _FORMS[name].format_map(parts) if name in _FORMS else "".join(text for _, text in children)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _property(element: Element, name: str, default: str) -> str:
    found = element.find(f"{{*}}{_name(element)}Pr/{{*}}{name}")
    return default if found is None else _SPECIAL.sub(r"\\\g<0>", next(iter(found.attrib.values()), ""))
