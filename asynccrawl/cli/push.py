"""`push`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from time import monotonic

from asynccrawl.cli.arguments import Handler, add_config, add_json, add_quiet
from asynccrawl.cli.output import complain, counted, note, one_line, show_json, span, table, warn
from asynccrawl.config import Config, load
from asynccrawl.crawler import Crawler
from asynccrawl.errors import CrawlError, UsageError
from asynccrawl.hints import suggestion
from asynccrawl.sinks.protocol import Destination, PushReport

_MOST_REJECTED = 20
_PROGRESS_SECONDS = 5.0


def push_command(parser: ArgumentParser) -> Handler:
    add = parser.add_argument
    add("sinks", nargs="*", metavar="SINK", help="default: every sink of the configuration")
    add("--reset", action="store_true", help="send the named sinks everything again")
    add("--include-restricted", action="store_true", help="even to a sink that does not enforce permissions")
    add_quiet(parser)
    add_config(parser)
    add_json(parser)
    return _push


async def _push(args: Namespace) -> int:
    config = load(args.config, secrets=False)  # the sources' are not needed
    if not config.sinks:
        raise UsageError(f"there is no sink: add a [sinks.NAME] table to {config.path or 'asynccrawl.toml'}")
    for name in args.sinks:
        if name not in config.sinks:
            hint = suggestion(name, config.sinks) or f"; there is {', '.join(config.sinks)}"
            raise UsageError(f"there is no sink named {name!r}{hint}")
    if args.reset and not args.sinks and len(config.sinks) > 1:
        raise UsageError(f"name the sink to reset: {', '.join(config.sinks)}")
    names = list(dict.fromkeys(args.sinks or config.sinks))
    for name in names:
        try:
            if isinstance(sink := config.sinks[name], Destination):
                sink.check()
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None
    async with Crawler(args.db, create=False) as crawler:
        reports = await _push_each(crawler, config, names, args.reset, args.include_restricted, args.quiet)
    if args.json:
        show_json(reports)
    return int(any(report.status == "failed" for report in reports))


async def push_all(crawler: Crawler, config: Config, *, include_restricted: bool = False, quiet: bool = False) -> bool:
    """Push to every sink, say how it went, and return whether none failed."""
    reports = await _push_each(crawler, config, config.sinks, False, include_restricted, quiet)
    return all(report.status != "failed" for report in reports)


async def _push_each(
    crawler: Crawler, config: Config, names: Iterable[str], reset: bool, include_restricted: bool, quiet: bool
) -> list[PushReport]:
    reports = []
    for name in names:
        try:
            report = await crawler.push(
                name,
                config.sinks[name],
                reset=reset,
                include_restricted=include_restricted,
                on_progress=None if quiet else _progress(name),
            )
        except CrawlError as error:  # one sink never stops the others
            report = PushReport(sink=name, status="failed", error=str(error))
        _summarise(report, quiet)
        reports.append(report)
    return reports


def _progress(name: str) -> Callable[[int], None]:
    last = monotonic()

    def show(handled: int) -> None:
        nonlocal last
        if monotonic() - last >= _PROGRESS_SECONDS:
            last = monotonic()
            note(f"{name}: {counted(handled, 'change')} so far")

    return show


def _summarise(report: PushReport, quiet: bool) -> None:
    name = report.sink
    if not quiet:
        counts = {"sent": report.sent, "deleted": report.deleted, "rejected": len(report.rejected)}
        told = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
        note(f"{name}: {report.status} after {span(report.seconds)}: {told or 'nothing sent'}")
        if report.unembedded:
            note(f"{name}: no vector yet for {counted(report.unembedded, 'paragraph')}: run train, and push again")
    if report.rejected:
        complain(f"{name} rejected {counted(len(report.rejected), 'document')}, which every push tries again:")
        note(table([(each.url or each.id, each.reason) for each in report.rejected[:_MOST_REJECTED]], indent="  "))
        if len(report.rejected) > _MOST_REJECTED:
            note(f"  and {len(report.rejected) - _MOST_REJECTED:,} more, which push --json lists")
    if report.withheld_for:
        warn(f"left {counted(report.withheld, 'document')} out of {name}, where a denial would not hold:")
        note(table([(reason,) for reason in report.withheld_for], indent="  "))
    elif report.withheld:
        warn(
            f"left {counted(report.withheld, 'restricted document')} out of {name}, which does not enforce permissions:"
            " use --include-restricted if all its readers may see them"
        )
    if report.error:
        complain(one_line(f"{name}: {report.error}"))
