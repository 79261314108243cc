"""The command line: parse, call the library, show.

A command named `x` is a function `x_command(parser)` that adds its arguments and returns its handler. Only the chosen
command's module is imported, since start-up is a large part of a small crawl.
"""

import asyncio
import gc
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from asynccrawl.cli.arguments import Handler, Parser, add_database
from asynccrawl.cli.interrupts import INTERRUPTED, on_interrupt
from asynccrawl.cli.output import complain, note, prepare_streams, say, table
from asynccrawl.errors import CrawlError, UsageError
from asynccrawl.hints import suggestion

# Name: (module, summary).
COMMANDS = {
    "crawl": ("crawl", "Build, refresh or resume sources"),
    "export": ("export", "Write out the documents, or the changes since a cursor"),
    "read": ("read", "Show the paragraphs of one file or URL, storing nothing"),
    "status": ("status", "Show the sources, their recent runs, and how far behind the sinks are"),
    "tree": ("tree", "Show a source's hierarchy"),
    "why": ("why", "Explain what became of a URL, and of each link on it"),
    "external": ("external", "List the domains that the sites link to"),
    "exclude": ("curation", "Exclude URLs or globs, or take exclusions back"),
    "extract": ("crawl", "Read what 'crawl --no-extract' only discovered"),
    "prune": ("curation", "Delete a source's stale documents"),
    "remove": ("curation", "Retire a source and delete its documents"),
    "check": ("check", "Validate the configuration and try each source's credentials"),
    "train": ("search", "Embed the documents for search"),
    "search": ("search", "Find the paragraphs that answer a query"),
    "push": ("push", "Deliver the changes to the sinks"),
    "serve": ("serve", "Open the web console"),
    "api": ("api", "Serve Firecrawl's HTTP API"),
    "mcp": ("mcp", "Serve an assistant over the Model Context Protocol"),
}

_BROKEN_PIPE = 141  # what a shell reports of any program whose reader has left


def main(argv: Sequence[str] | None = None) -> int:
    prepare_streams()
    gc.set_threshold(20_000)  # imports and visits make many objects, and few cycles
    try:
        code = _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except (KeyboardInterrupt, asyncio.CancelledError):
        return INTERRUPTED
    except BrokenPipeError:
        _abandon_stdout()
        return _BROKEN_PIPE
    except CrawlError as error:
        complain(str(error))
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
        _abandon_stdout()
        return 1
    gc.freeze()  # or Python searches them all for cycles on its way out
    return code


def _dispatch(argv: Sequence[str]) -> int:
    match argv:
        case [] | ["-h" | "--help", *_] | ["help"]:
            say(_overview())
            return 0 if argv else 2
        case ["--version"]:
            from importlib.metadata import version

            from asynccrawl.extraction.html import walk

            kind = "pure Python" if walk.__file__.endswith(".py") else "compiled"
            say(f"asynccrawl {version('asynccrawl')} ({kind})")
            return 0
        case ["help", name, *_]:
            argv = [name, "--help"]
    name, *words = argv
    if name not in COMMANDS:
        raise UsageError(_no_such_command(name))
    module, summary = COMMANDS[name]
    parser = Parser(f"asynccrawl {name}", f"{summary}.")
    add_database(parser)
    handler: Handler = getattr(import_module(f"{__name__}.{module}"), f"{name}_command")(parser)
    parser.add_argument("-v", "--verbose", action="store_true", help="log requests, decisions and tracebacks")
    args = parser.parse(words)
    with _logging(args.verbose):
        return asyncio.run(_handle(handler, args)) or 0


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def _logging(verbose: bool) -> Iterator[None]:
    log, handler = logging.getLogger("asynccrawl"), _Log() if verbose else logging.NullHandler()
    log.addHandler(handler)
    log.setLevel(logging.DEBUG if verbose else logging.NOTSET)
    try:
        yield
    finally:
        log.removeHandler(handler)


async def _handle(handler: Handler, args: Namespace) -> int | None:
    task = asyncio.current_task()
    assert task
    with on_interrupt(task.cancel):
        return await handler(args)


def _overview() -> str:
    commands = table([(name, summary) for name, (_, summary) in COMMANDS.items()], indent="  ")
    return (
        "usage: asynccrawl COMMAND [options]\n\n"
        "Turn websites and other hierarchies into clean paragraphs, and keep them current.\n\n"
        f"{commands}\n\n"
        "Begin with 'asynccrawl crawl example.com'. 'asynccrawl COMMAND --help' lists a command's options."
    )


def _no_such_command(name: str) -> str:
    if name.startswith("-"):
        return f"the command comes first, as in 'asynccrawl crawl {name} ...'"
    if "." in name or "/" in name:
        return f"there is no command {name!r}; to crawl it, put 'crawl' before it"
    return f"there is no command {name!r}{suggestion(name, COMMANDS) or '; see asynccrawl --help'}"


def _abandon_stdout() -> None:
    """Or Python would try the write again as it exits, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
