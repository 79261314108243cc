"""`status`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from asynccrawl.cli.arguments import Handler, add_config, add_json, duration, whole
from asynccrawl.cli.database import existing
from asynccrawl.cli.output import ago, command, complain, counted, one_line, say, show_json, span, table, warn
from asynccrawl.cli.summary import causes, changes_of
from asynccrawl.errors import UsageError
from asynccrawl.inspection.addresses import source_named
from asynccrawl.store.status import Overview, ReaderStatus, RunStatus, SourceStatus, overdue, status

_MOST_EXCLUSIONS = 5


def status_command(parser: ArgumentParser) -> Handler:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="by default, every source")
    add("--max-age", type=duration, metavar="TIME", help="exit 1 if a source or sink is further behind, such as 36h")
    add("--runs", type=whole, default=5, metavar="N", help="how many of each source's runs to show (default: 5)")
    add_config(parser)
    add_json(parser)
    return _status


async def _status(args: Namespace) -> int:
    declared, sinks = _configured(args)
    async with existing(args.db) as store:
        names = [name if name in declared else (await store.read(source_named, name)).name for name in args.names]
        overview = await store.read(status, list(sinks), args.runs, sinks)
    if names:
        overview = overview.replace(sources=tuple(each for each in overview.sources if each.name in names))
    crawled = {each.name for each in overview.sources}
    uncrawled = [name for name in names or declared if name not in crawled]
    problems = [] if args.max_age is None else list(_problems(overview, uncrawled, args.max_age))
    if args.json:
        show_json(overview.to_dict() | {"never_crawled": uncrawled, "overdue": problems})
    else:
        say("\n\n".join(_sections(overview, uncrawled, args)))
    for problem in problems:
        complain(problem)
    return int(bool(problems))


def _configured(args: Namespace) -> tuple[list[str], dict[str, str | None]]:
    """Return the file's sources, and where its sinks are. A fault in it stops only a check that depends on it."""
    if args.config is None and not Path("asynccrawl.toml").exists():
        return [], {}
    from asynccrawl.config import load
    from asynccrawl.sinks.protocol import location_of

    try:
        config = load(args.config, secrets=False)
    except UsageError as error:
        if args.config or args.max_age is not None:
            raise
        warn(str(error))
        return [], {}
    return list(config.sources), {name: location_of(sink) for name, sink in config.sinks.items()}


def _problems(overview: Overview, uncrawled: Sequence[str], max_age: float) -> Iterator[str]:
    if not overview.sources and not uncrawled:
        yield "the database has no source"
    for name in uncrawled:
        yield f"{name} has never been crawled"
    for each in overdue(overview, max_age):
        if isinstance(each, ReaderStatus):
            yield f"sink {each.name} is {counted(each.behind, 'change')} behind, since {ago(each.waiting_since)}"
        elif each.refreshed is None:
            yield f"{each.name} has never been crawled to the end"
        else:
            yield f"{each.name} was last refreshed {ago(each.refreshed)}"


def _sections(overview: Overview, uncrawled: Sequence[str], args: Namespace) -> Iterator[str]:
    for source in overview.sources:
        yield "\n".join(_source(source, args))
    for name in uncrawled:
        yield f"{one_line(name)}  configured, and never crawled"
    if not overview.sources and not uncrawled:
        yield "There is no source yet."
    for title, readers in (("sink", overview.sinks), ("consumer", overview.consumers)):
        if readers:
            rows = [
                (each.name, each.behind, ago(each.waiting_since) if each.behind else "", ago(each.updated))
                for each in readers
            ]
            yield table(rows, (title, "behind", "since", "last read"))
    yield f"The change log is at cursor {overview.cursor}."


def _source(source: SourceStatus, args: Namespace) -> Iterator[str]:
    yield f"{one_line(source.name)}  {source.type}  {one_line(source.url or '')}".rstrip()
    counts = [
        f"{number:,} {name}"
        for name in ("stale", "pending", "discovered", "failed")
        if (number := getattr(source, name))
    ]
    fresh = f"refreshed {ago(source.refreshed)}" if source.refreshed else "not yet crawled to the end"
    running = "running now; " if source.running else ""
    yield f"  {', '.join([counted(source.documents, 'document'), *counts])}; {running}{fresh}"
    if source.exclusions:
        more = len(source.exclusions) - _MOST_EXCLUSIONS
        listed = one_line(" ".join(source.exclusions[:_MOST_EXCLUSIONS]))
        yield f"  excluding {listed}" + (f" and {more:,} more" if more > 0 else "")
    if source.failures:
        yield f"  Failures:\n{causes(source.failures, indent='    ')}"
    if source.runs:
        yield f"  Runs:\n{table([_run(run) for run in source.runs], indent='    ')}"
    if source.running:
        return
    if source.stale:
        yield f"  To see what is stale: {command(args, 'tree', source.name, '--outcome', 'stale')}"
        yield f"  To delete it: {command(args, 'prune', source.name)}"
    if source.runs and source.runs[0].held:
        again = command(args, "crawl", source.name, "--allow-mass-delete", config=True)
        yield f"  The last crawl held back {counted(source.runs[0].held, 'deletion')}. If they are right: {again}"
    elif source.unfinished:
        yield f"  The last crawl did not finish. To go on: {command(args, 'crawl', source.name, config=True)}"
    if source.discovered:
        yield f"  To read what was discovered: {command(args, 'extract', source.name, config=True)}"


def _run(run: RunStatus) -> tuple[str, ...]:
    outcome = "; ".join(filter(None, (changes_of(run.report), run.report.error)))
    return ago(run.started), run.mode, run.status, span(run.updated - run.started), outcome
