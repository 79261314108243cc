"""Opens an Office file's container, and gives each way of failing its reason."""

import re

from asynccrawl.errors import NodeError
from asynccrawl.extraction.blocks import Reading
from asynccrawl.extraction.office.containers import open_archive, without_media
from asynccrawl.extraction.sniffing import (
    BINARY_TYPES,
    DOC,
    DOCX,
    EPUB,
    ODP,
    ODS,
    ODT,
    OLE_MAGIC,
    PPT,
    RTF,
    XLS,
    XLSM,
    XLSX,
    ZIP_MAGIC,
    ole_streams,
)
from asynccrawl.model import Reason

_LOCKED = re.compile("is encrypted|password-protected")


def read_office(data: bytes, mime_type: str, limit: int) -> Reading:
    name = next(extension.upper() for extension, each in BINARY_TYPES.items() if each == mime_type)
    if not data.startswith((OLE_MAGIC, ZIP_MAGIC, b"{\\rtf")):
        raise NodeError(Reason.UNREADABLE, f"it is labelled {name}, but is {'text' if data else 'empty'}")
    try:
        return _read(data, mime_type, name.lower(), limit)
    except (NodeError, ImportError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # whatever the damage leads a library to, and a panic in Rust is no Exception
        if _LOCKED.search(str(error)):
            raise NodeError(Reason.ENCRYPTED, "the file is protected by a password") from None
        raise NodeError(Reason.UNREADABLE, f"the {name} file is damaged or cut short: {str(error)[:200]}") from error


def _read(data: bytes, mime_type: str, extension: str, limit: int) -> Reading:
    if data.startswith(OLE_MAGIC) and "encryptedpackage" in ole_streams(data):
        raise NodeError(Reason.ENCRYPTED, "the file is protected by a password")
    if mime_type == XLS:
        from asynccrawl.extraction.office.xls import read_xls

        return read_xls(data, limit)
    if mime_type in (XLSX, XLSM):
        from asynccrawl.extraction.office.xlsx import read_xlsx

        return read_xlsx(open_archive(data, limit), limit)
    if mime_type in (RTF, ODT, ODS, ODP, EPUB):
        from asynccrawl.extraction.office.open_formats import read_package, read_rtf

        return read_rtf(data, limit) if mime_type == RTF else read_package(open_archive(data, limit), extension, limit)
    from asynccrawl.extraction.office.docx import spelled_out
    from asynccrawl.extraction.office.prose import read_slides, read_word

    if mime_type == DOC:
        return read_word(data, "doc", limit)
    if mime_type == PPT:
        return read_slides(data, "ppt", limit)
    archive = open_archive(data, limit)
    data = without_media(archive, spelled_out(archive))
    return read_word(data, "docx", limit) if mime_type == DOCX else read_slides(data, "pptx", limit)
