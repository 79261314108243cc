"""`check`."""

from argparse import ArgumentParser, Namespace

from asynccrawl import config
from asynccrawl.cli.arguments import Handler, add_config, add_json
from asynccrawl.cli.database import stored_sources
from asynccrawl.cli.output import counted, note, say, show_json, table, warn
from asynccrawl.errors import UsageError
from asynccrawl.net import access


def check_command(parser: ArgumentParser) -> Handler:
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, every source")
    parser.add_argument("--offline", action="store_true", help="only validate, and send no request")
    add_config(parser)
    add_json(parser)
    return _check


def check_sinks(configuration: config.Config) -> None:
    """Raise for a missing secret or extra, without any request."""
    from asynccrawl.sinks.protocol import Destination

    for sink in configuration.sinks.values():
        if isinstance(sink, Destination):
            sink.check()


async def _check(args: Namespace) -> int:
    from asynccrawl.config.checks import check  # `crawl` imports this module, and needs no connector

    configuration, stored = config.load(args.config), await stored_sources(args.db)
    if not (configuration.path or stored or args.names):
        raise UsageError("there is nothing to check: no asynccrawl.toml here, no --config, and no source in a database")
    has_sources = configuration.sources or stored or args.names
    sources = config.resolve(configuration, stored, args.names, {}, left_out=warn) if has_sources else []
    for source in sources:
        access.validate(source)
    check_sinks(configuration)
    if configuration.path:
        contents = f"{counted(len(configuration.sources), 'source')}, {counted(len(configuration.sinks), 'sink')}"
        note(f"{configuration.path} is valid: {contents}.")
    checks = [] if args.offline else await check(sources)
    if args.json:
        show_json(checks)
    elif checks:
        say(table([(each.source, "ok" if each.ok else "FAILED", each.detail) for each in checks]))
    return int(not all(each.ok for each in checks))
