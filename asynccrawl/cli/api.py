"""`api`."""

import asyncio
import logging
import secrets
import sys
from argparse import ArgumentParser, Namespace
from contextlib import AsyncExitStack
from pathlib import Path

from asynccrawl.api import formats
from asynccrawl.api.server import serve
from asynccrawl.cli.arguments import Handler, add_address, add_workers
from asynccrawl.cli.output import note, say, warn
from asynccrawl.cli.settings import secret
from asynccrawl.crawler import Crawler
from asynccrawl.engine.workers import Workers
from asynccrawl.errors import UsageError
from asynccrawl.net.listening import is_loopback
from asynccrawl.net.secrets import reveal

_DEFAULT_PORT = 3002  # a self-hosted Firecrawl's


def api_command(parser: ArgumentParser) -> Handler:
    add = parser.add_argument
    add_address(parser, _DEFAULT_PORT)
    add("--key", metavar="SECRET", help="what callers must send: env:NAME, file:PATH or the key (default: a new one)")
    add("--allow-private", action="store_true", help="let callers name private addresses")
    add_workers(parser)
    return _api


async def _api(args: Namespace) -> None:
    key = f"fc-{secrets.token_hex(16)}" if args.key is None else reveal(secret(args.key) or "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise UsageError("--key takes one line of ASCII, and cannot be empty")
    if not args.verbose:  # a fault of ours would otherwise leave no trace
        faults = logging.StreamHandler()
        faults.setLevel(logging.ERROR)
        logging.getLogger("asynccrawl").addHandler(faults)
    folder, address = Path(f"{args.db}-api"), {"host": args.host, "port": args.port}
    workers = Workers(args.workers)  # unlike a library's, these give way to nothing: callers are waiting
    async with AsyncExitStack() as stack:
        stack.push_async_callback(workers.close)
        crawler = await stack.enter_async_context(Crawler(runner=workers))
        url = await stack.enter_async_context(serve(crawler, folder, key, **address, allow_private=args.allow_private))
        await workers.start(formats.__name__)
        if not is_loopback(args.host):
            warn("other machines can reach the API, and its key travels unencrypted: put a TLS proxy before it")
        say(f"URL: {url}")
        if args.key is None:
            say(f"Key: {key}")
            note("The key is new at each start; --key sets a lasting one.")
        sys.stdout.flush()
        note(f"Jobs are kept in {folder}. Ctrl-C stops the server, and they go on when it starts again.")
        await asyncio.Event().wait()
