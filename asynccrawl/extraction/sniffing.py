"""Names a file's format: by its bytes first, and by its label and name only where the bytes leave a choice."""

import re
from io import BytesIO, StringIO
from urllib.parse import unquote

import msgspec

from asynccrawl.regexes import lazy_regex

HTML = "text/html"
TEXT = "text/plain"
MARKDOWN = "text/markdown"
CSV = "text/csv"
JSON = "application/json"
PDF = "application/pdf"
DOC = "application/msword"
XLS = "application/vnd.ms-excel"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
XLSM = "application/vnd.ms-excel.sheet.macroenabled.12"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
PPSX = "application/vnd.openxmlformats-officedocument.presentationml.slideshow"
PPT = "application/vnd.ms-powerpoint"
RTF = "application/rtf"
ODT = "application/vnd.oasis.opendocument.text"
ODS = "application/vnd.oasis.opendocument.spreadsheet"
ODP = "application/vnd.oasis.opendocument.presentation"
EPUB = "application/epub+zip"

BINARY_TYPES = {
    "pdf": PDF,
    "doc": DOC,
    "xls": XLS,
    "docx": DOCX,
    "xlsx": XLSX,
    "xlsm": XLSM,
    "pptx": PPTX,
    "ppsx": PPSX,
    "ppt": PPT,
    "rtf": RTF,
    "odt": ODT,
    "ods": ODS,
    "odp": ODP,
    "epub": EPUB,
}
ZIP_MAGIC = b"PK\x03\x04"
OLE_MAGIC = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

_BY_EXTENSION = {
    **BINARY_TYPES,
    **dict.fromkeys(("html", "htm", "xhtml"), HTML),
    **dict.fromkeys(("txt", "text", "rst", "log"), TEXT),
    **dict.fromkeys(("md", "markdown", "mdx"), MARKDOWN),
    **dict.fromkeys(("csv", "tsv"), CSV),
    **dict.fromkeys(("json", "jsonl", "ndjson"), JSON),
}
_BY_LABEL = {
    **{mime_type: mime_type for mime_type in _BY_EXTENSION.values()},
    "application/xhtml+xml": HTML,
    "application/x-pdf": PDF,
    "text/rtf": RTF,
    "text/x-rst": TEXT,
    "text/x-markdown": MARKDOWN,
    **dict.fromkeys(("application/csv", "text/comma-separated-values", "text/tab-separated-values"), CSV),
    **dict.fromkeys(("text/json", "application/jsonl", "application/x-ndjson", "application/ld+json"), JSON),
}
_MANIFEST = "[Content_Types].xml"
_BY_MAIN_PART = {
    b"wordprocessingml.document.main": DOCX,
    b"wordprocessingml.template.main": DOCX,
    b"ms-word.document.macroenabled.main": DOCX,
    b"spreadsheetml.sheet.main": XLSX,
    b"spreadsheetml.template.main": XLSX,
    b"ms-excel.sheet.macroenabled.main": XLSM,
    b"presentationml.presentation.main": PPTX,
    b"ms-powerpoint.presentation.macroenabled.main": PPTX,
    b"presentationml.slideshow.main": PPSX,
}
_BY_FOLDER = {b"word/": DOCX, b"xl/": XLSX, b"ppt/": PPTX}
_BY_STREAM = {"worddocument": DOC, "workbook": XLS, "book": XLS, "powerpoint document": PPT}
_VAGUE_LABEL = lazy_regex(r"|text/plain|.*(octet-stream|download|unknown|binary)")
_ASSETS = frozenset(("css", "js", "mjs", "cjs", "map", "svg", "xml", "rss", "atom"))

_PATH = re.compile(r"\w+://[^/?#]*([^?#]*)")

_HEAD = 2048
_PROLOG = rb"(?:\xef\xbb\xbf|\s|<\?xml[^>]*>|<!--.*?-->)*+"
_HTML_PAGE = re.compile(_PROLOG + rb"<(?:!doctype\s+html|html|head|body|title|meta)[\s>]", re.I | re.S)
_OTHER_MARKUP = lazy_regex(_PROLOG + rb"(?:<(?:rss|feed|rdf:RDF|urlset|sitemapindex)[\s>]|%!PS)", re.S)
_HTML_TAG = lazy_regex(rb"</(?:p|div|h[1-6]|[uo]l|table|a|span|b|i|em|strong|pre|script|main|article|section)>", re.I)
_OPENING_TAG = lazy_regex(_PROLOG + rb"<(?:!--|[a-z][a-z0-9]*[\s/>])", re.I | re.S)
_MARKDOWN_MARK = lazy_regex(rb"\n(?:\r?\n#{1,6} \S|```)")
_OPENAPI_VERSION = lazy_regex(rb"""(?m)^(?:\xef\xbb\xbf)?"?(?:openapi|swagger)"?: ["']?[23]\.\d""")
_OPENAPI_PATHS = lazy_regex(rb'\n"?paths"?:')
_CONTROLS = bytes([*range(9), *range(14, 26), *range(28, 32)])


def sniff(data: bytes, content_type: str | None, url: str | None) -> str | None:
    """Return the MIME type to read `data` as, or None if no reader can."""
    if _HTML_PAGE.match(data, 0, _HEAD):
        return HTML
    if data.startswith(b"%PDF-") or (b"%PDF-1." in data[:1024] and b"%%EOF" in data[-1024:] and b"endobj" in data):
        return PDF
    if data.startswith(b"{\\rtf"):
        return RTF
    label = (content_type or "").partition(";")[0].strip().lower()
    extension = found[1] if (found := re.search(r"\.([a-z]{1,8})$", file_name(url).lower())) else ""
    vague = bool(_VAGUE_LABEL.fullmatch(label))
    claimed = _BY_EXTENSION.get(extension) if vague else _BY_LABEL.get(label)
    if data.startswith((ZIP_MAGIC, OLE_MAGIC)):
        return _container_type(data, claimed if claimed in BINARY_TYPES.values() else None)
    head = _narrowed(data[:_HEAD])
    if _HTML_PAGE.match(head):
        return HTML
    if _is_binary(head) or _OTHER_MARKUP.match(head):
        return None
    if claimed == HTML:
        # The label that a script sends when it sets none.
        if _BY_EXTENSION.get(extension) in (CSV, MARKDOWN, TEXT) and not re.search(rb"<[a-zA-Z!]", head):
            return _BY_EXTENSION[extension]
        return JSON if _is_json(data, head) else HTML
    if claimed in (MARKDOWN, CSV, JSON):
        return claimed
    if not claimed and is_openapi(data):  # other YAML is configuration, which may hold secrets
        return JSON if _is_json(data, head) else TEXT
    if (not claimed and (not vague or extension in _ASSETS)) or head.lstrip().startswith((b"<?xml", b"<svg")):
        return None
    if _OPENING_TAG.match(head) and _HTML_TAG.search(data) and not _is_markdown(head):
        return HTML
    if claimed == XLS and (extension in ("csv", "tsv") or _is_table(head)):
        return CSV  # Windows labels CSV so, and reporting tools name it so
    if claimed and claimed != TEXT:
        return claimed  # a notice in a document's place, which its reader will refuse
    if _is_json(data, head):
        return JSON
    if _is_table(head):
        return CSV
    if not extension and _is_markdown(head):
        return MARKDOWN
    return TEXT if claimed or label == TEXT or not extension else None


def is_openapi(data: bytes) -> bool:
    """Whether JSON or YAML has the version and the paths of an OpenAPI description, at its top level."""
    if b"openapi" not in data and b"swagger" not in data:
        return False
    try:
        fields = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return bool(_OPENAPI_VERSION.search(data) and _OPENAPI_PATHS.search(data))
    return "paths" in fields and ("openapi" in fields or "swagger" in fields)


def file_name(url: str | None) -> str:
    """Return the last part of a URL's or a file's path."""
    path = found[1] if url and (found := _PATH.match(url)) else url or ""
    return unquote(path.rpartition("/")[2].rpartition("\\")[2])


def _container_type(data: bytes, claimed: str | None) -> str | None:
    """Name the Office format in a container. A damaged or locked one gets the likeliest, for its reader to explain."""
    from zipfile import ZIP_DEFLATED, ZipFile

    try:
        if data.startswith(OLE_MAGIC):
            streams = ole_streams(data)
            if "encryptedpackage" in streams:
                return claimed or DOCX
            return next((mime_type for name, mime_type in _BY_STREAM.items() if name in streams), None)
        archive = ZipFile(BytesIO(data))
        if "mimetype" in archive.namelist() and archive.getinfo("mimetype").compress_type <= ZIP_DEFLATED:
            declared = archive.open("mimetype").read(100).decode().strip().removesuffix("-template")
            return declared if declared in (ODT, ODS, ODP, EPUB) else None
        if _MANIFEST not in archive.namelist() or archive.getinfo(_MANIFEST).compress_type > ZIP_DEFLATED:
            return claimed
        manifest = archive.open(_MANIFEST).read(1 << 21).lower()
        return next((mime_type for part, mime_type in _BY_MAIN_PART.items() if part in manifest), claimed)
    except Exception:  # the libraries raise whatever the damage leads them to
        folders = (mime_type for folder, mime_type in _BY_FOLDER.items() if folder + b"_rels/" in data)
        return claimed or next(folders, None)


def ole_streams(data: bytes) -> set[str]:
    """Return the names at the top level only: a Word file may have a workbook embedded further down."""
    from xlrd.compdoc import CompDoc

    entries = CompDoc(data, logfile=StringIO(), ignore_workbook_corruption=True).dirlist
    return {entries[index].name.lower() for index in entries[0].children}


def _narrowed(head: bytes) -> bytes:
    """Make the ASCII in UTF-16 or UTF-32 visible to the patterns above, and drop a byte-order mark."""
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return head.decode("utf-16", "replace").replace("\0", "").encode()
    fewer, more = sorted((head[::2].count(0), head[1::2].count(0)))
    if more > len(head) / 4 and fewer < more / 20:
        return head.replace(b"\0", b"")
    return head.removeprefix(b"\xef\xbb\xbf")


def _is_binary(head: bytes) -> bool:
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return controls > 1 + len(head) // 50 or head.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"))


def _is_json(data: bytes, head: bytes) -> bool:
    if not re.match(rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:|\s*\[', head):
        return False
    try:
        msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=msgspec.Raw)
    except (ValueError, RecursionError):
        return b"\0" in data[:4] and b'":' in head  # UTF-16, which only the reader decodes
    return True


def _is_markdown(head: bytes) -> bool:
    """Whether it has a heading or a fence. A pattern that starts with one character is found many times faster."""
    return _MARKDOWN_MARK.search(b"\n\n" + head.lstrip()) is not None


def _is_table(head: bytes) -> bool:
    """Whether three or more lines all have the same number of one delimiter, used as prose would not."""
    lines = re.sub(rb'"[^"]*"', b"x", head).splitlines()
    lines = [line for line in (lines[:-1] if len(head) > _HEAD // 3 else lines) if line.strip()]
    return len(lines) >= 3 and any(
        len({line.count(mark) for line in lines}) == 1 and mark in lines[0].strip(mark) and mark + b" " not in lines[0]
        for mark in (b",", b";", b"\t")
    )
