"""`exclude`, `prune` and `remove`."""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from asynccrawl import config
from asynccrawl.cli.arguments import Handler, add_config, add_json, path, rule
from asynccrawl.cli.database import existing, the_only
from asynccrawl.cli.output import command, counted, note, show_json, warn
from asynccrawl.engine import curation
from asynccrawl.errors import UsageError
from asynccrawl.inspection.addresses import node_in, owners_of, source_named
from asynccrawl.model import Report
from asynccrawl.sources.connectors.folder import typed_rule
from asynccrawl.sources.patterns import rule_for
from asynccrawl.sources.website.site import site_of
from asynccrawl.store import sources
from asynccrawl.store.curation import prune, remove
from asynccrawl.store.database import Connection, Store
from asynccrawl.store.lookups import statuses
from asynccrawl.store.sources import StoredSource
from asynccrawl.store.tally import summed


def exclude_command(parser: ArgumentParser) -> Handler:
    add = parser.add_argument
    add("patterns", nargs="*", type=rule, metavar="URL", help="a URL, path, glob or node id; quote a glob")
    add("--file", action="append", default=[], type=path, help="more of them: a JSON array, or one a line")
    add("--source", metavar="NAME", help="by default, the source that the URL lies in")
    add("--undo", action="store_true", help="take these exclusions back")
    add_json(parser)
    return _exclude


def prune_command(parser: ArgumentParser) -> Handler:
    parser.add_argument("source", nargs="?", metavar="SOURCE", help="needed if there are several")
    add_json(parser)
    return _prune


def remove_command(parser: ArgumentParser) -> Handler:
    parser.add_argument("source", metavar="SOURCE", help="its name, as status shows it")
    add_config(parser)
    add_json(parser)
    return _remove


async def _exclude(args: Namespace) -> None:
    patterns = [*args.patterns, *(pattern for file in args.file for pattern in config.read_patterns(file))]
    if not patterns or not all(pattern.strip() for pattern in patterns):
        raise UsageError("name a URL or glob to exclude, as in: asynccrawl exclude '/blog/*'")
    async with existing(args.db) as store:
        chosen = await store.read(_by_source, patterns, args.source)
        reports = await _change(store, curation.restore if args.undo else curation.exclude, chosen)
    if args.json:
        show_json(summed(reports))
        return
    for report in reports:
        if args.undo:
            fetch = f" To fetch them: {command(args, 'crawl', report.source)}" if report.discovered else ""
            note(f"{report.source}: {report.discovered:,} no longer excluded.{fetch}")
        elif report.skipped:
            note(f"{report.source}: {report.skipped:,} excluded, {counted(report.deleted, 'document')} deleted.")
        else:
            note(f"{report.source}: the exclusion is saved, but matches nothing new.")
        for warning in report.warnings:
            warn(warning)


async def _prune(args: Namespace) -> None:
    async with existing(args.db) as store:
        name = await store.read(_to_prune, args.source)
        (report,) = await _change(store, lambda db, name, _: prune(db, name), {name: []})
    if args.json:
        show_json(report)
    else:
        note(f"{name}: {counted(report.deleted, 'stale document')} deleted.")


async def _remove(args: Namespace) -> None:
    configuration = config.load(args.config, secrets=False)
    async with existing(args.db) as store:
        source = await store.read(source_named, args.source)
        (report,) = await _change(store, lambda db, name, _: remove(db, name), {source.name: []})
        await store.shrink()
    if args.json:
        show_json(report)
    else:
        push = f" To tell the sinks: {command(args, 'push', config=True)}" if configuration.sinks else ""
        note(f"{report.source}: removed, {counted(report.deleted, 'document')} deleted.{push}")
    if report.source in configuration.sources:
        warn(f"{configuration.path} still declares it, so the next crawl of every source will bring it back")


async def _change(
    store: Store, change: Callable[[Connection, str, list[str]], Report], patterns: Mapping[str, list[str]]
) -> list[Report]:
    """Change all of the sources or none."""
    with ExitStack() as locks:
        for name in patterns:
            locks.enter_context(sources.locked(store.path, name))
        return await store.write(lambda db: [change(db, *each) for each in patterns.items()])


def _to_prune(db: Connection, typed: str | None) -> str:
    if typed is None:
        return the_only(sources.all_sources(db), "name the source to prune").name
    return source_named(db, typed).name


def _by_source(db: Connection, patterns: list[str], name: str | None) -> dict[str, list[str]]:
    stored, chosen = sources.all_sources(db), defaultdict(list)
    for pattern in map(str.strip, patterns):
        for source in _owners(db, stored, pattern) if name is None else [source_named(db, name)]:
            chosen[source.name].append(_as_rule(db, source, pattern))
    return chosen


def _as_rule(db: Connection, source: StoredSource, pattern: str) -> str:
    """A file's path, or a node's URL, stands for its id."""
    node = None if site_of(source) or "*" in pattern else node_in(db, source, pattern)
    if key := node and statuses(db, [node])[node].key:
        return rule_for(key)
    return typed_rule(Path(source.settings["path"]), pattern) if source.type == "folder" else pattern


def _owners(db: Connection, stored: Sequence[StoredSource], pattern: str) -> list[StoredSource]:
    owners = [] if pattern.startswith("/") else owners_of(db, stored, pattern)
    if not owners and "*" not in pattern:
        owners = [each for each in stored if not site_of(each) and node_in(db, each, pattern)]
        if not owners and "://" in pattern:
            raise UsageError(f"{pattern} is in none of the sources")
    return owners or [the_only(stored, f"say with --source which source {pattern} is in")]
