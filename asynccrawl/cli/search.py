"""`search` and `train`."""

import logging
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import get_args

from asynccrawl import config
from asynccrawl.cli.arguments import Handler, add_config, add_identities, add_json, add_quiet, count
from asynccrawl.cli.output import command, counted, note, one_line, printable, say, show_json, span, table, warn
from asynccrawl.crawler import Crawler
from asynccrawl.errors import UsageError
from asynccrawl.net.secrets import Secret
from asynccrawl.search.results import Hit, Mode, Training
from asynccrawl.search.settings import DEFAULT_MODEL, Embedding

_SECONDS_BETWEEN_LINES = 30
_MOST_SKIPPED = 20


def search_command(parser: ArgumentParser) -> Handler:
    add = parser.add_argument
    add("query", nargs="+", metavar="QUERY", help="any text; put -- before one that starts with a dash")
    add("-n", "--limit", type=count, default=10, metavar="N", help="how many results (default: 10)")
    add("--mode", choices=get_args(Mode), default="auto", help="default: hybrid once trained, and keywords until then")
    add("--source", action="append", metavar="NAME", help="only this source")
    add("--language", action="append", metavar="CODE", help="only this language, such as en or pt-BR")
    add("--type", action="append", help="only this type, such as pdf or text/html")
    add("--metadata", action="append", type=_pair, metavar="KEY=VALUE", help="only documents with this metadata")
    add_identities(parser)
    add("--all", action="store_true", help="restricted documents too, whoever may read them")
    add_config(parser)
    add_json(parser)
    return _search


def train_command(parser: ArgumentParser) -> Handler:
    add = parser.add_argument
    add("--model", help=f"a hub name or a folder (default: the configured one, the last one, or {DEFAULT_MODEL})")
    add("--url", help="an OpenAI-compatible endpoint that serves --model")
    add("--key-env", metavar="VAR", help="the environment variable that holds the endpoint's key")
    add("--dimensions", type=count, metavar="N", help="ask the endpoint for vectors of this length")
    add("--prune", action="store_true", help="then drop the vectors of other models, and of texts that are gone")
    add("--workers", type=count, metavar="N", help="processes for a local model (default: one a core)")
    add("--cluster", metavar="ADDRESS", help="run a local model on the Dask cluster with this scheduler")
    add_quiet(parser)
    add_config(parser)
    add_json(parser)
    return _train


async def _search(args: Namespace) -> None:
    if args.all and args.identities:
        raise UsageError("--as searches as one reader, and --all ignores permissions: choose one")
    metadata: dict[str, list[str]] = {}
    for key, value in args.metadata or ():
        metadata.setdefault(key, []).append(value)
    embedding = _configured(args)
    logging.getLogger("asynccrawl.search").addHandler(_Warnings())
    async with Crawler(args.db, create=False) as crawler:
        index = await crawler.index()
        hits = await index.search(
            " ".join(args.query),
            limit=args.limit,
            identities=args.identities,
            everything=args.all,
            source=args.source,
            language=args.language,
            type=args.type,
            metadata=metadata,
            mode=args.mode,
            embedding=embedding,
        )
        trained = None if args.mode == "keywords" else await index.trained()
    if args.json:
        show_json(hits)
    elif hits:
        _show(hits)
    else:
        note("Nothing found." + ("" if args.all or args.identities else " Restricted documents need --as or --all."))
    if trained and (waiting := trained.total - len(trained.skipped)) > 0:
        warn(f"no vectors yet for {counted(waiting, 'paragraph')}: run {command(args, 'train', config=True)}")


def _show(hits: list[Hit]) -> None:
    if not sys.stdout.isatty():
        for number, hit in enumerate(hits, 1):
            passage = "".join(f"**{each.text}**" if each.match else each.text for each in hit.passage)
            say(
                "\n".join(filter(None, (f"{number}. {_path(hit)}", _place(hit), passage))).replace("\n", "\n   ") + "\n"
            )
        return
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    console = Console()
    for number, hit in enumerate(hits, 1):
        console.print(Text(f"{number}. {_path(hit)}", "bold"))
        console.print(Text(f"   {_place(hit)}", "cyan"), soft_wrap=True)  # a wrapped link could not be clicked
        marked = Text.assemble(*((printable(each.text), "bold yellow" if each.match else "") for each in hit.passage))
        console.print(Padding(marked, (0, 0, 1, 3), expand=False))


def _path(hit: Hit) -> str:
    return one_line(" > ".join(hit.path))


def _place(hit: Hit) -> str:
    place = [hit.link or hit.url or hit.source]
    if hit.sheet:
        place.append(f"(sheet {hit.sheet})")
    if hit.page and not place[0].endswith(f"#page={hit.page}"):
        place.append(f"(page {hit.page})")
    return one_line(" ".join(place))


async def _train(args: Namespace) -> None:
    if args.model or args.url or args.key_env or args.dimensions:
        embedding: Embedding | None = Embedding(
            args.model or "", url=args.url, key=args.key_env and Secret(env=args.key_env), dimensions=args.dimensions
        )
        if _configured(args) not in (None, embedding):
            warn("searches use the model of the configuration's [embedding], but pushes send this one's vectors")
    else:
        embedding = _configured(args)
    async with Crawler(args.db, create=False, workers=args.workers, cluster=args.cluster) as crawler:
        with _progress(args.quiet) as progress:
            report = await (await crawler.index()).train(embedding, progress=progress, prune=args.prune)
    if args.json:
        show_json(report)
    elif not args.quiet:
        say(_summary(report))
    if report.skipped:
        warn(f"the model refused {counted(len(report.skipped), 'paragraph')}, which only keywords will find:")
        rows = [(each.url or "", " > ".join(each.path), each.reason) for each in report.skipped[:_MOST_SKIPPED]]
        note(table(rows, indent="  "))
        if len(report.skipped) > _MOST_SKIPPED:
            note(f"  and {len(report.skipped) - _MOST_SKIPPED:,} more, which train --json lists")


def _summary(report: Training) -> str:
    if not report.paragraphs:
        done = "There is nothing to embed: crawl something first."
    elif report.embedded or report.skipped:
        done = f"Embedded {report.embedded:,} of {counted(report.paragraphs, 'paragraph')} with {report.model}"
        done += f" in {span(report.seconds)}." + (
            " The rest needed no new vector." * (report.embedded + len(report.skipped) < report.paragraphs)
        )
    else:
        done = f"Up to date: {counted(report.paragraphs, 'paragraph')}, embedded with {report.model}."
    return done + (f" Dropped {counted(report.pruned, 'unused vector')}." if report.pruned else "")


@contextmanager
def _progress(quiet: bool) -> Iterator[Callable[[Training], None] | None]:
    if quiet:
        yield None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        columns = "Embedding", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=None)
            yield lambda now: bar.update(task, completed=now.embedded, total=now.total)
    else:
        due = 0.0

        def line(now: Training) -> None:
            nonlocal due
            if now.embedded < now.total and monotonic() >= due:
                note(f"Embedding: {now.embedded:,} of {now.total:,}")
                due = monotonic() + _SECONDS_BETWEEN_LINES

        yield line


def _configured(args: Namespace) -> Embedding | None:
    return config.load(args.config, secrets=False).embedder


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key.strip() and equals):
        raise ArgumentTypeError(f"takes KEY=VALUE, not {text!r}")
    return key.strip(), value.strip()


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())
