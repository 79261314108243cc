"""`crawl` and `extract`."""

from argparse import ArgumentParser, Namespace, _ArgumentGroup
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING

from asynccrawl import config
from asynccrawl.cli import settings, startup
from asynccrawl.cli.arguments import Handler, Parser, add_config, add_json, add_quiet, add_workers
from asynccrawl.cli.check import check_sinks
from asynccrawl.cli.destination import Destination
from asynccrawl.cli.formats import FORMATS
from asynccrawl.cli.interrupts import INTERRUPTED, on_interrupt
from asynccrawl.cli.output import complain, note, one_line, show_json
from asynccrawl.cli.progress import showing_progress
from asynccrawl.cli.summary import summarise
from asynccrawl.cli.targets import choose
from asynccrawl.errors import UsageError
from asynccrawl.model import Report
from asynccrawl.net.secrets import redact
from asynccrawl.sources.settings import Controls
from asynccrawl.sources.website.settings import Website

if TYPE_CHECKING:
    from asynccrawl.crawler import Crawler
    from asynccrawl.engine.run import Run

_EXAMPLES = {
    "docs.example.com": "crawl a site into crawl.db",
    "example.com/guide/ --subtree -o guide.md": "only that folder, as Markdown",
    "example.com --exclude '/tag/*' --max-pages 50": "try a few pages first",
    "--urls urls.txt": "only the pages in a list",
    "./handbook": "read a folder of files",
    "": "refresh every source",
}
_COMMON = "--urls --output --max-pages --depth --subtree --include --exclude --throttle --render --content --db"


def crawl_command(parser: Parser) -> Handler:
    parser.usage = "%(prog)s [URL, FOLDER or NAME]... [options]"
    parser.add_argument("targets", nargs="*", metavar="URL, FOLDER or NAME", help="by default, every source")
    about = "crawl the pages in a list, on any hosts: text, CSV or JSON; - is stdin"
    parser.add_argument("--urls", action="append", default=[], metavar="FILE", help=about)
    settings.add_controls(_add_run_options(parser), "mode")
    settings.add_settings(parser, *settings.GROUPS)
    parser.lead_with(_EXAMPLES, _COMMON.split())
    return _crawl


def extract_command(parser: ArgumentParser) -> Handler:
    parser.usage = "%(prog)s [NAME]... [options]"
    parser.add_argument("targets", nargs="*", metavar="NAME", help="by default, all that await it or archive")
    parser.set_defaults(only=[], urls=[])
    settings.add_controls(_add_run_options(parser), "extract")
    settings.add_settings(parser, "extraction", *settings.REQUESTS)
    return _extract


async def _extract(args: Namespace) -> int:
    args.discovered = not args.offline
    return await _crawl(args)


def _add_run_options(parser: ArgumentParser) -> _ArgumentGroup:
    add_config(parser)
    add_json(parser)
    settings.add_controls(group := parser.add_argument_group("this run only"), "run")
    add = group.add_argument
    add("-o", "--output", metavar="FILE", help="then export the documents: JSONL, unless FILE ends in .csv or .md")
    add("--format", choices=FORMATS, help="the format for -o, as in 'export'")
    add("--include-restricted", action="store_true", help="with -o or --push: as for export and push")
    add("--push", action="store_true", help="then deliver the changes to the sinks")
    add_workers(group)
    add("--cluster", metavar="ADDRESS", help="parse on the Dask cluster with this scheduler")
    add_quiet(group)
    return group


async def _crawl(args: Namespace) -> int:
    job = _Job(args)
    try:
        await job.run()
    except Exception as error:
        if args.json and (job.has_run or not isinstance(error, UsageError)):
            show_json(job.report.replace(status="failed", error=one_line(redact(str(error)))))
        raise
    if args.json:
        show_json(job.report)
    return INTERRUPTED if job.interrupted else int(job.report.status == "failed")


@dataclass
class _Job:
    """A run and what follows it. The report is kept current, so that it can be printed however the job ends."""

    args: Namespace
    report: Report = field(default_factory=Report)
    has_run: bool = False
    interrupted: bool = False

    async def run(self) -> None:
        args = self.args
        configuration = config.load(args.config)
        controls = {each.name: getattr(args, each.name) for each in fields(Controls) if each.name in args}
        Controls(**controls)
        if args.format and args.output is None:
            raise UsageError("--format needs -o, which says where to write: '-o -' is stdout")
        as_files = args.format == "markdown"
        destination = None if args.output is None else Destination.at(args.output, args.db, prefer_folder=as_files)
        if destination and destination.path is None and args.json:
            raise UsageError("--json and '-o -' cannot both have stdout")
        if args.push and not configuration.sinks:
            raise UsageError("--push needs a sink, and the configuration declares none")
        if args.push:
            check_sinks(configuration)
        sources, left_out = await choose(args, configuration)

        needed = startup.PAGES if any(isinstance(source, Website) for source in sources) else None
        is_alone = configuration.path is None  # only a file can name code
        async with startup.open_crawler(args.db, args.workers, needed, args.cluster, is_alone=is_alone) as crawler:
            async with crawler.crawl(*sources, **controls) as run:
                await self._watch(run)
            summarise(self.report, args, self.interrupted)
            for refusal in left_out:
                self._fail(refusal)
            if destination and not self.interrupted:
                await self._export(crawler, destination)
            if args.push and not self.interrupted:
                from asynccrawl.cli.push import push_all

                if not await push_all(
                    crawler, configuration, include_restricted=args.include_restricted, quiet=args.quiet
                ):
                    self._fail("not every sink is up to date")

    async def _watch(self, run: "Run") -> None:
        def stop() -> None:
            self.interrupted = True
            run.stop()

        with on_interrupt(stop):
            async with showing_progress(run, self.args.quiet):
                self.report, self.has_run = await run.wait(), True

    def _fail(self, error: str) -> None:
        complain(error)
        self.report = self.report.replace(status="failed", error="; ".join(filter(None, (self.report.error, error))))

    async def _export(self, crawler: "Crawler", destination: Destination) -> None:
        from asynccrawl.cli.export import export_documents, format_of

        reports = self.report.sources or (self.report,)
        if all(each.status == "failed" and not each.added + each.updated + each.unchanged for each in reports):
            note(f"Nothing was read, so {destination} is left as it was.")
        else:
            names = [each.source for each in reports]
            format = FORMATS[self.args.format] if self.args.format else format_of(destination)
            await export_documents(crawler.store, names, format, destination, self.args)
