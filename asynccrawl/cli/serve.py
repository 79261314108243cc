"""`serve`."""

import asyncio
from argparse import ArgumentParser, Namespace

from asynccrawl import config
from asynccrawl.cli.arguments import Handler, add_address, add_config, add_workers
from asynccrawl.cli.output import note, say, warn
from asynccrawl.console.server import serve
from asynccrawl.crawler import Crawler
from asynccrawl.net.listening import is_loopback

_DEFAULT_PORT = 8642


def serve_command(parser: ArgumentParser) -> Handler:
    add_address(parser, _DEFAULT_PORT)
    add_workers(parser)
    add_config(parser)
    return _serve


async def _serve(args: Namespace) -> None:
    configuration = config.load(args.config, secrets=False)  # a missing one stops only the source that needs it
    async with (
        Crawler(args.db, workers=args.workers) as crawler,
        serve(crawler, configuration, host=args.host, port=args.port) as url,
    ):
        if not is_loopback(args.host):
            warn("other machines can reach the console, and its token travels unencrypted: an SSH tunnel is safer")
        note(f"The console for {args.db} is at this address, which holds its token:")
        say(url)
        note("Ctrl-C stops it, and pauses its crawls.")
        await asyncio.Event().wait()
