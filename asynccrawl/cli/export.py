"""`export`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from asynccrawl.cli.arguments import Handler, add_quiet, whole
from asynccrawl.cli.database import existing
from asynccrawl.cli.destination import Destination
from asynccrawl.cli.formats import FORMATS, Format, change_line, csv_with
from asynccrawl.cli.output import counted, note, one_line, warn
from asynccrawl.cli.url_export import export_urls
from asynccrawl.errors import CrawlError, UsageError
from asynccrawl.inspection.addresses import source_named
from asynccrawl.model import Document
from asynccrawl.store import archive, changes, documents, sources
from asynccrawl.store.database import Connection, Store
from asynccrawl.store.records import Capture

_FILES_AT_ONCE, _BODIES_AT_ONCE = 100, 16
_ENDINGS = {".csv": "csv", ".md": "markdown", ".warc": "warc", ".warc.gz": "warc"}


def export_command(parser: ArgumentParser) -> Handler:
    add = parser.add_argument
    add(
        "--format",
        choices=[*FORMATS, "urls"],
        help="default: jsonl, or what -o ends in: .csv, .md, .warc(.gz)",
    )
    add("-o", "--output", metavar="PATH", help="a file, or a folder for a Markdown or records file a document")
    add("--since", type=whole, metavar="CURSOR", help="the changes after it, with deletions; 0 means everything")
    add("--source", action="append", default=[], metavar="NAME", help="only this source")
    add("--include-restricted", action="store_true", help="even in a format that cannot say who may read them")
    add_quiet(parser)
    return _export


async def _export(args: Namespace) -> None:
    destination = Destination.at(args.output, args.db, prefer_folder=args.format == "markdown")
    format = FORMATS.get(args.format) if args.format else format_of(destination)
    async with existing(args.db) as store:
        names = [await store.read(_exportable, each, removed_too=args.since is not None) for each in args.source]
        if args.since is not None:
            if format is not FORMATS["jsonl"]:
                raise UsageError("--since needs the jsonl format, the only one that can tell of a deletion")
            await _export_changes(store, names, destination, args)
        elif format is None:
            await export_urls(store, names, destination, args)
        else:
            await export_documents(store, names, format, destination, args)


def format_of(destination: Destination) -> Format:
    name = destination.path.name.lower() if destination.path and not destination.is_folder else ""
    return FORMATS[next((format for ending, format in _ENDINGS.items() if name.endswith(ending)), "jsonl")]


async def export_documents(
    store: Store, names: Sequence[str], format: Format, destination: Destination, args: Namespace
) -> None:
    """Export the sources with these names, or all if there are none."""
    written = withheld = 0

    def is_allowed(document: Document) -> bool:
        return not document.permissions.restricted or format.carries_permissions or args.include_restricted

    async def allowed() -> AsyncIterator[Document]:
        nonlocal written, withheld
        async for document in _documents(store, names):
            if not is_allowed(document):
                withheld += 1
            else:
                written += 1
                yield document

    if format is FORMATS["csv"]:  # the header comes first, so the documents are read twice
        keys = {key async for each in _documents(store, names) if is_allowed(each) for key in each.metadata}
        format = csv_with(sorted(keys))
    if format is FORMATS["warc"]:
        if missing := await _write_warc(allowed(), store, names, destination):
            written -= missing
            warn(f"left out {counted(missing, 'document')} that the archive has no body for")
    elif destination.path and destination.is_folder and format.file_a_document:
        await _write_files(allowed(), format, destination.path, names or await store.read(changes.logged_sources))
    else:
        await _write_file(allowed(), format, destination)
    if destination.path and not args.quiet:
        note(f"Wrote {counted(written, 'document')} to {destination}.")
    if withheld:
        warn(
            f"left out {counted(withheld, 'restricted document')}, since this format cannot say who may"
            " read them: use jsonl, or --include-restricted"
        )


async def _documents(store: Store, names: Sequence[str]) -> AsyncIterator[Document]:
    for name in dict.fromkeys(names) or [None]:
        node = 0
        while batch := await store.read(documents.after, node, name):
            node = batch[-1][0]
            for _, document in batch:
                yield document


async def _write_file(documents: AsyncIterator[Document], format: Format, destination: Destination) -> None:
    with destination.open(f"documents{format.extension}") as stream:
        stream.write(format.opening)
        separator = b""
        async for document in documents:
            if data := format.render(document):
                stream.write(separator + data)
                separator = format.between
        stream.write(format.closing)


async def _write_warc(
    documents: AsyncIterator[Document], store: Store, names: Sequence[str], destination: Destination
) -> int:
    """Return the number of documents without a body."""
    from asynccrawl.cli.warc import Warc

    chosen = [each for each in await store.read(sources.all_sources) if not names or each.name in names]
    if not any(each.settings.get("archive") for each in chosen):
        raise UsageError("there is no archive to export: crawl with --archive first")
    missing = 0
    with destination.open("documents.warc.gz") as stream:
        warc = Warc(stream, gzip=destination.is_folder or str(destination).lower().endswith(".gz"))
        async for batch in _batches(documents, _BODIES_AT_ONCE):
            for document, kept in await store.read(_with_bodies, batch):
                if kept:
                    warc.write(document, kept)
                else:
                    missing += 1
    return missing


def _with_bodies(db: Connection, documents: list[Document]) -> list[tuple[Document, Capture | None]]:
    return [(each, archive.of_document(db, each)) for each in documents]


async def _batches(documents: AsyncIterator[Document], size: int) -> AsyncIterator[list[Document]]:
    batch = []
    async for document in documents:
        batch.append(document)
        if len(batch) == size:
            yield batch
            batch = []
    yield batch


async def _write_files(documents: AsyncIterator[Document], format: Format, folder: Path, names: Sequence[str]) -> None:
    """Write a file a document, and delete those of an earlier export whose documents are no longer exported."""
    from asynccrawl.sinks.mirror import Mirror
    from asynccrawl.sinks.paths import path_for

    # The extension is part of every claim, so that exports in two formats, or a sink, can share the folder.
    ending = format.extension
    refused: dict[str, str] = {}
    with Mirror(folder) as mirror:
        outdated = set(mirror.documents([name + ending for name in names]))
        async for batch in _batches(documents, _FILES_AT_ONCE):
            files = {
                each.id + ending: (path_for(each, ending), format.opening + format.render(each) + format.closing)
                for each in batch
            }
            outdated -= files.keys()
            refused |= mirror.update(files, {each.id + ending: each.source + ending for each in batch})
        refused |= mirror.update(dict.fromkeys(outdated))
    if refused:
        first = one_line(next(iter(refused.values())))
        raise CrawlError(f"{counted(len(refused), 'file')} in {folder} could not be brought up to date: {first}")


async def _export_changes(store: Store, names: Sequence[str], destination: Destination, args: Namespace) -> None:
    await store.read(changes.check_cursor, args.since)
    cursor, written = args.since, 0
    with destination.open("changes.jsonl") as stream:
        while batch := await store.read(changes.after, cursor, since=args.since):
            cursor = batch[-1].cursor
            wanted = [change for change in batch if not names or change.source in names]
            stream.writelines(map(change_line, wanted))
            written += len(wanted)
    if not args.quiet and (destination.path or sys.stderr.isatty()):
        note(f"Wrote {counted(written, 'change')} to {destination}. Go on from here with --since {cursor}.")


def _exportable(db: Connection, typed: str, *, removed_too: bool) -> str:
    """Return the name of a source. One that was removed still has its deletions to tell."""
    return typed if removed_too and typed in changes.logged_sources(db) else source_named(db, typed).name
