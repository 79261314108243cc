"""What an element's class, role and style say of it. The names are conventions of markup, and none is a site's."""

import re

from asynccrawl.extraction.html import tags
from asynccrawl.extraction.html.lexicon import MOST_WORDS, Lexicon, mixed, words_in
from asynccrawl.extraction.html.nodes import AttributeSet, ClassCache, Node, attribute
from asynccrawl.regexes import lazy_regex

BOILERPLATE = 1 << 0  # never content
UNSEEN = 1 << 1  # for screen readers only
POPUP = 1 << 2  # a dialog or a tooltip
HIDDEN = 1 << 3
NARROW = 1 << 4  # hidden on a wide screen
WIDE = 1 << 5  # shown on a wide screen, whatever hides it on others
VARIANT = 1 << 6  # named for a screen size
COLLAPSIBLE = 1 << 7
TAB = 1 << 8
SKIP = 1 << 9  # a link that skips part of the page
NOTE = 1 << 10  # a footnote's mark
CALLOUT = 1 << 11
SEVERITY = 1 << 12  # named like a kind of callout
STRUCK = 1 << 13
BLOCK = 1 << 14  # shown on a line of its own
FLEX = 1 << 15  # its children stand apart
PREFORMATTED = 1 << 16
CODE_NAME = 1 << 17
LANGUAGE = 1 << 18  # may name a programming language
LINE = 1 << 19  # of code
GUTTER = 1 << 20  # line numbers
COPY = 1 << 21
DIFF = 1 << 22
ADDED = 1 << 23
REMOVED = 1 << 24
FORMULA = 1 << 25
GLYPHS = 1 << 26  # a formula as drawn, whose source is elsewhere
NUMERATOR = 1 << 27
GRID = 1 << 28
HEAD = 1 << 29  # a grid's header
EMOJI = 1 << 30
DECORATIVE = 1 << 31  # hidden from screen readers
CHECKBOX = 1 << 32
MASKED = 1 << 33  # an email address that a script restores
DROPDOWN = 1 << 34
MENU = 1 << 35
SOURCE = 1 << 36  # on a link, it leads to the source code of what is described
SUSPECT = 1 << 37  # suggests boilerplate, but also turns up on content and on its wrappers
BADGE = 1 << 38  # a count or a label that a style sheet sets off from its neighbours
PATCH = 1 << 39
LABEL = 1 << 40  # of the value after it
KEEPS_LINES = 1 << 41  # a newline in its text is a line break
JOINS_LINES = 1 << 42  # it is not, whatever the elements around say
RAISED = 1 << 43
FOR_READERS = 1 << 44  # has a word of the classes that mean UNSEEN
OLD_PRICE = 1 << 45
FRAGMENT = 1 << 46  # may be part of a word
NAMED_TAB = 1 << 47  # as a title may be, or a panel, or the row of titles
TITLE = 1 << 48
COUNT = 1 << 49  # no part of the number before it
COLUMNS = 1 << 50  # named like a row of separate facts

_WIDTHS = ("sm", "md", "lg", "xl")
_DISPLAYS = (
    "block",
    "flex",
    "grid",
    "inline",
    "inlineblock",
    "inlineflex",
    "table",
    "tablecell",
    "tablerow",
    "contents",
)
# Whole classes, without their hyphens and underscores.
_CLASSES = {
    BOILERPLATE: """navbar navheader navfooter sitenav mainnav globalnav mainnavigation mainmenu dropdownmenu sitefooter
        globalfooter breadcrumb breadcrumbs pagination cookiebanner cookiebar cookieconsent cookienotice cookiepopup
        skiplink skiplinks skipnav skiptocontent mweditsection printfooter materialicons materialiconsoutlined
        materialsymbolsoutlined linenodiv linenumbersrows linenumberswrapper copybtn copybutton srclink viewcodelink
        footnotebackref reversefootnote mwcitebacklink hideme viewsourcebutton tsdbreadcrumb
        srstatus pager relatedposts postsignature messagesignature""",
    UNSEEN: "showforsr assistivetext elementinvisible hiddenstructure hiddenforsighted accesshide aoffscreen",
    POPUP: "modal tooltiptext tooltipcontent tooltipinner tooltipbody popover popovercontent tippybox ttc",
    HIDDEN: "hidden hide dnone twhidden ishidden uhidden displaynone",
    NARROW: """mobileonly onlymobile showonmobile showmobile visiblexs visiblexsblock visiblexsinline visiblephone
        hideondesktop hidedesktop hiddendesktop desktophidden desktophide ishiddendesktop ishiddentablet hiddenlg
        showforsmallonly hideforlarge hideformedium elementorhiddendesktop """
    + " ".join([f"{width}:hidden d{width}none" for width in _WIDTHS]),
    WIDE: " ".join([f"{width}:{each} d{width}{each}" for width in _WIDTHS for each in _DISPLAYS]),
    STRUCK: "linethrough strike strikethrough textdecorationlinethrough",
    OLD_PRICE: "oldprice priceold wasprice pricewas compareprice compareatprice",
    BLOCK: "block dblock",
    FLEX: "flex dflex inlineflex dinlineflex isflex grid hstack vstack muistackroot chakrastack",
    PREFORMATTED: "whitespacepre hljs",
    KEEPS_LINES: "whitespacepre whitespaceprewrap whitespacepreline prewrap preline textprewrap textpreline",
    JOINS_LINES: "whitespacenormal whitespacenowrap textwrap textnowrap",
    CODE_NAME: "fragment cmcontent viewlines",
    LANGUAGE: "sourcecode",
    LINE: "line codeline tokenline cmline viewline ecline codemirrorline",
    GUTTER: "lineno linenos linenr linenum linenumber linesnum blobnum hljslnnumbers rougegutter gutter lnt lnr ln",
    FORMULA: "math tex latex arithmatex equation formulainl formuladsp mathtex jsinlinemath jsdisplaymath",
    GLYPHS: "katexhtml mathjaxpreview mathjaxdisplay mathjaxchtml mathjaxsvg mathjaxsvgdisplay",
    NAMED_TAB: "tab tablink tablinks tabbutton tabbtn",
    PATCH: "diff patch",
    SOURCE: "src",
    NUMERATOR: "num numerator",
    CHECKBOX: "fachecksquareo fasquareo",
    EMOJI: "emoji twemoji wpsmiley",
}
# Any word of a class or an id.
_WORDS = {
    VARIANT: "mobile desktop tablet",
    COLLAPSIBLE: """accordion collapse collapsed collapsible faq faqs answer tab tabs tabbed tabcontent pane panel
        toggle spoiler expand expandable more slide""",
    FOR_READERS: "sr sronly reader screenreader screenreadertext screenreaderonly visually visuallyhidden",
    FRAGMENT: "token hljs mord run rich ql spell gram hit match highlight highlighted",
    SKIP: "skip jump",
    NOTE: "footnote noteref fnref reference citation",
    CALLOUT: "admonition callout alert notecard notice aside",
    SEVERITY: "note tip hint info important warning caution danger attention",
    CODE_NAME: "code codeblock highlight syntaxhighlighter",
    LANGUAGE: "language lang highlight brush",
    GUTTER: "ln lineno linenos linenumber gutter",
    COPY: "copy",
    BADGE: "badge",
    COUNT: "count",
    COLUMNS: "row cols columns meta metadata stats details info facts",
    LABEL: "label",
    TITLE: "title",
    DROPDOWN: "dropdown",
    MENU: "menu",
    SUSPECT: """nav navigation menu sidebar sphinxsidebar footer masthead breadcrumb breadcrumbs related share sharing
        social newsletter subscribe cookie cookies consent ad ads advert advertisement promo sponsored popup modal
        comments prevnext nextprev""",
    DIFF: "diff line code",
    ADDED: "add added addition inserted ins",
    REMOVED: "remove removed deletion deleted del",
    FORMULA: "math latex",
    GRID: "table",
    HEAD: "header",
}
_ROLE_FLAGS = {
    POPUP: "dialog alertdialog tooltip",
    COLLAPSIBLE: "tabpanel region",
    TAB: "tab",
    NOTE: "doc-noteref",
    CALLOUT: "note",
    CHECKBOX: "checkbox",
}
_ROLE_KINDS = {
    tags.MAIN: "main",
    tags.HEADER: "banner",
    tags.ASIDE: "complementary",
    tags.FOOTER: "contentinfo",
    tags.NAV: "navigation search menu menubar toolbar",
    tags.TABLE: "table",
    tags.TR: "row",
    tags.TD: "cell gridcell",
    tags.TH: "columnheader rowheader",
}
_STYLES = {
    HIDDEN: "display:none visibility:hidden",
    BLOCK: "display:block display:table-row",
    BLOCK | FLEX: "display:flex display:grid",
    FLEX: "display:inline-flex",
    STRUCK: "text-decoration:line-through text-decoration-line:line-through",
    PREFORMATTED: "white-space:pre white-space:pre-wrap",
    KEEPS_LINES: "white-space:pre white-space:pre-wrap white-space:pre-line white-space:break-spaces",
    JOINS_LINES: "white-space:normal white-space:nowrap",
    RAISED: "vertical-align:super",
    DECORATIVE: "user-select:none",
}
_LANGUAGE_NAME = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode (?=[a-z]+$))([\w+#-]+)"
)
# A longer prefix, as in `label-sr-only`, says what is hidden inside the element.
_UNSEEN_CLASS = lazy_regex(
    r"(?i)(?<!\S)((?!no|has|xs|sm|md|lg|xl)[a-z]{1,3}[-_]|u|govuk-|nhsuk-|mantine-)?[-_]*"
    r"(sr[-_]*only|visually[-_]?hidden|hidden[-_]?visually|screen[-_]?reader[-_]*(only|text))(-focusable|-root)?(?!\S)"
)
_SEEN_WHEN_WIDE = lazy_regex(r"(?<!\S)(sm|md|lg|xl):not-sr-only")
_LONGEST_NAME = 300


def _by_name(table: dict[int, str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for value, names in table.items():
        for name in names.split():
            found[name] = found.get(name, 0) | value
    return found


_OF_CLASS: Lexicon = Lexicon(_by_name(_CLASSES))
_OF_WORD: Lexicon = Lexicon(_by_name(_WORDS))
_OF_ROLE: dict[str, int] = _by_name(_ROLE_FLAGS)
_OF_STYLE: Lexicon = Lexicon(_by_name(_STYLES))
_KIND_OF_ROLE: dict[str, int] = _by_name(_ROLE_KINDS)


class Name:
    """A class attribute or an id, taken apart."""

    text: str
    flags: int
    count: int  # of words
    key: int  # a hash that is the same in every process, and leaves out digits
    language: str  # of code
    weight: float  # the model's, which it notes here
    weighed_by: object

    def words(self) -> list[str]:
        return words_in(self.text)


def _parsed(text: str) -> Name:
    name: Name = Name.__new__(Name)
    found = _OF_WORD.read(text, 0)
    flags: int = found // (MOST_WORDS + 1)
    token: int = 1
    key: int = 0
    for character in text:
        code: int = ord(character)
        if code <= 32:
            flags, token = flags | _OF_CLASS.get(token), 1
        elif code != 45 and code != 95:  # a hyphen or an underscore
            token = mixed(token, code + 32 if 65 <= code <= 90 else code)
            if code > 57:
                key = (key * 31 + code) & 0xFFFFFFF
    name.text, name.flags, name.count, name.key = text, flags | _OF_CLASS.get(token), found & MOST_WORDS, key
    if flags & FOR_READERS and _UNSEEN_CLASS.search(text) and not _SEEN_WHEN_WIDE.search(text):
        name.flags |= UNSEEN
    language = _LANGUAGE_NAME.search(text) if name.flags & LANGUAGE else None
    name.language, name.weighed_by = language[1] if language else "", None
    return name


NAMELESS: Name = _parsed("")
_BY_CLASS: ClassCache = ClassCache()  # a site uses the same few on every page


def name_of(text: str) -> Name:
    return _parsed(text[:_LONGEST_NAME])


def class_of(node: Node) -> Name:
    name: Name | None = _BY_CLASS.get(node)
    if name is None:
        text = attribute(node, "class")
        name = name_of(text)
        if len(text) <= _LONGEST_NAME:
            _BY_CLASS.put(text, name)
    return name


TELLING: AttributeSet = AttributeSet(
    [
        "class",
        "id",
        "itemprop",
        "title",
        "datetime",
        "role",
        "style",
        "hidden",
        "aria-hidden",
        "popover",
        "data-cfemail",
        "data-toggle",
        "data-bs-toggle",
    ]
)
HAS_CLASS = 1 << 0
HAS_ID = 1 << 1
HAS_ITEMPROP = 1 << 2
HAS_TITLE = 1 << 3
HAS_DATETIME = 1 << 4
HAS_ROLE = 1 << 5
HAS_STYLE = 1 << 6
HAS_HIDDEN = 1 << 7
HAS_ARIA_HIDDEN = 1 << 8
HAS_POPOVER = 1 << 9
HAS_MASK = 1 << 10
HAS_TOGGLE = 1 << 11
HAS_BS_TOGGLE = 1 << 12


def other_flags(node: Node, present: int) -> int:
    """Return the flags that do not come from the class. `present` is from `TELLING`."""
    flags: int = 0
    if present & HAS_ROLE:
        flags |= _OF_ROLE.get(attribute(node, "role"), 0)
    if present & HAS_STYLE:
        flags |= _of_style(attribute(node, "style"))
    if present & HAS_HIDDEN:
        flags |= COLLAPSIBLE if attribute(node, "hidden") == "until-found" else HIDDEN
    if present & HAS_ARIA_HIDDEN and attribute(node, "aria-hidden") == "true":
        flags |= DECORATIVE
    if present & HAS_POPOVER:
        flags |= POPUP
    if present & HAS_MASK:
        flags |= MASKED
    if present & (HAS_TOGGLE | HAS_BS_TOGGLE):
        toggle = attribute(node, "data-toggle") or attribute(node, "data-bs-toggle")
        flags |= TAB if toggle in ("tab", "pill") else COLLAPSIBLE if toggle == "collapse" else 0
    return flags


def _of_style(style: str) -> int:
    flags: int = 0
    key: int = 1
    for character in style:
        code: int = ord(character)
        if character in ";!":
            flags, key = flags | _OF_STYLE.get(key), 1
        elif code > 32:
            key = mixed(key, code + 32 if 65 <= code <= 90 else code)
    return flags | _OF_STYLE.get(key)


def flags_of_id(node: Node) -> int:
    """Ids are not read as classes are, since a manual's section may have one such as `pagination`."""
    return BOILERPLATE if attribute(node, "id") == "siteSub" else 0  # a wiki's tagline


def flags_of(node: Node) -> int:
    present = TELLING.on(node)
    return (class_of(node).flags if present & HAS_CLASS else 0) | other_flags(node, present)


def kind_by_role(node: Node, kind: int) -> int:
    """A `span` may be part of a table, but it is no landmark."""
    by_role = _KIND_OF_ROLE.get(attribute(node, "role"), kind)
    return by_role if kind != tags.SPAN or tags.TABLE <= by_role <= tags.TH else kind
