"""`read`."""

import logging
import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from asynccrawl import config
from asynccrawl.cli import settings, startup
from asynccrawl.cli.arguments import Handler, add_config, add_json, path
from asynccrawl.cli.database import stored_sources
from asynccrawl.cli.formats import fields_of
from asynccrawl.cli.output import as_json, counted, note, one_line, say, show_json
from asynccrawl.errors import CrawlError, NodeError, UsageError
from asynccrawl.hints import suggestion
from asynccrawl.model import Document, Paragraph
from asynccrawl.net import access, urls
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.settings import Source

_FILE_NAME = lazy_regex(
    r"[./~\\].*|[a-z]:[\\/].*|[^/]*\.(pdf|docx?|xls[xm]?|pp[ts]x?|od[tsp]|rtf|epub|[ct]sv|txt|md|json|x?html?|mp[34]|wav)",
    re.IGNORECASE,
)
_SERVER = lazy_regex(r"(localhost|[^/\s]*[.:][^/\s]*)(/.*)?")


def read_command(parser: ArgumentParser) -> Handler:
    parser.usage = "%(prog)s FILE or URL [options]"
    parser.add_argument("location", metavar="FILE or URL")
    parser.add_argument("--source", metavar="NAME", help="read it with this source's settings")
    parser.add_argument("--format", choices=("text", "markdown", "json"), help="default: text, by paragraph")
    add_config(parser)
    add_json(parser)
    settings.add_settings(parser, "extraction", *settings.REQUESTS, "item limits")
    return _read


async def _read(args: Namespace) -> None:
    if args.json and args.format not in (None, "json"):
        raise UsageError(f"--json and --format {args.format} ask for different output")
    location = _locate(args.location.strip())
    source = await _settings(args, location)
    access.validate(source)
    db = args.db if args.source and args.db.exists() else None
    needed = startup.PAGES if isinstance(location, str) else startup.FILES
    try:
        async with startup.open_crawler(db, 1, needed, is_alone=not args.source) as crawler:
            document = await crawler.read(location, source)
    except NodeError as error:
        if error.trace:
            logging.getLogger(__name__).error(error.trace)
        raise CrawlError(one_line(f"cannot read {location}: {error.detail} ({error.reason})")) from None
    if not args.source:
        document = document.replace(source="")
    if args.json or args.format == "json":
        show_json(fields_of(document))
    elif args.format == "markdown":
        say(document.markdown)
    else:
        _show(document)


def _locate(typed: str) -> Path | str:
    """A mistyped file's name must not turn into a request."""
    if typed.lower().startswith("file://"):
        from urllib.request import url2pathname

        return Path(url2pathname(typed[len("file://") :]))
    if "://" in typed:
        return urls.parse_typed(typed)
    if not typed:
        raise UsageError("name a file or a URL")
    if os.path.isdir(file := path(typed)):  # noqa: PTH112 - Path's raises on a long name
        raise UsageError(f"{typed} is a folder: 'asynccrawl crawl' reads those")
    if os.path.exists(file):  # noqa: PTH110
        return file
    if _FILE_NAME.fullmatch(typed) or not _SERVER.fullmatch(typed):
        raise UsageError(f"there is no file {typed}; a URL can begin with https://")
    return urls.parse_typed(typed)


async def _settings(args: Namespace, location: Path | str) -> Source:
    flags = settings.overrides(args)
    if not args.source:
        (source,) = config.resolve(config.Config(), [], [location if isinstance(location, str) else "localhost"], flags)
        return source
    configuration, stored = config.load(args.config, secrets=False), await stored_sources(args.db)
    if args.source not in (names := [*configuration.sources, *(each.name for each in stored)]):
        raise UsageError(f"there is no source named {args.source!r}{suggestion(args.source, names)}")
    (source,) = config.resolve(configuration, stored, [args.source], flags)
    return source


def _show(document: Document) -> None:
    facts = document.mime_type, document.language, counted(len(document.paragraphs), "paragraph")
    say(f"{one_line(document.title or document.url or '')}  ({one_line(', '.join(filter(None, facts)))})")
    for name, value in document.metadata.items():
        shown = value if isinstance(value, str) else as_json(value).decode()
        say(f"  {one_line(f'{name}: {shown}')}")
    for number, paragraph in enumerate(document.paragraphs, 1):
        say(f"\n[{number}] {one_line(_place(paragraph))}".rstrip())
        say(paragraph.text)
    if not document.paragraphs:
        note("It has no text.")


def _place(paragraph: Paragraph) -> str:
    marks = [
        paragraph.page and f"page {paragraph.page}",
        paragraph.sheet and f"sheet {paragraph.sheet}",
        paragraph.start is not None and "at {}:{:02}".format(*divmod(int(paragraph.start), 60)),
    ]
    place = ", ".join(mark for mark in marks if isinstance(mark, str))
    return " > ".join(paragraph.headings) + (f" ({place})" if place else "")
