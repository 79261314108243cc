"""Reads the settings of Word's and OpenDocument's XML, and follows the styles that settings are inherited through."""

from collections.abc import Callable, Mapping
from typing import Any

from lxml.etree import _Element as Element

TEXT, STYLE, TABLE, DRAW, SLIDES = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("text", "style", "table", "drawing", "presentation")
)
_LONGEST_CHAIN = 20  # it may be a circle


def value(element: Element | None, path: str) -> str | None:
    """Return the `val` of the element at a path of local names, in whichever namespace."""
    for name in path.split("/"):
        element = None if element is None else next(element.iterchildren("{*}" + name), None)
    return None if element is None else attribute(element, "val")


def attribute(element: Element, name: str) -> str:
    return str(element.get(element.tag.partition("}")[0] + "}" + name, ""))


def word_styles(style_sheet: Element) -> dict[str, Element]:
    return {attribute(style, "styleId"): style for style in style_sheet.iterfind("{*}style")}


def inherited(
    styles: Mapping[Any, Element],
    own: Callable[[Element], Any],
    parent: Callable[[Element], object] = lambda style: value(style, "basedOn"),
) -> dict[Any, Any]:
    """Return what each style says itself, or else the nearest that it is based on. None is saying nothing."""
    said = {key: (own(style), parent(style)) for key, style in styles.items()}

    def nearest(key: object) -> Any:
        for _ in range(_LONGEST_CHAIN):
            setting, key = said.get(key, (None, None))
            if setting is not None or key is None:
                break
        return setting

    return {key: nearest(key) for key in styles}


def odf_settings(content: Element, style_sheet: Element, own: Callable[[Element], Any]) -> dict[Any, Any]:
    """The same for an OpenDocument file, by each style's family and name."""
    styles = {
        (each.get(f"{STYLE}family"), each.get(f"{STYLE}name")): each
        for part in (style_sheet, content)
        for each in part.iter(f"{STYLE}style")
    }
    return inherited(styles, own, lambda style: (style.get(f"{STYLE}family"), style.get(f"{STYLE}parent-style-name")))
