"""`mcp`."""

import asyncio
import os
from argparse import ArgumentParser, Namespace
from contextlib import AsyncExitStack

from asynccrawl.cli.arguments import Handler, add_identities
from asynccrawl.cli.interrupts import INTERRUPTED
from asynccrawl.crawler import Crawler
from asynccrawl.extras import require
from asynccrawl.mcp.tools import Tools


def mcp_command(parser: ArgumentParser) -> Handler:
    add = parser.add_argument
    add_identities(parser)
    add("--allow-crawl", action="store_true", help="let the assistant crawl sites into the database")
    add("--allow-private", action="store_true", help="let the assistant name private addresses")
    return _mcp


async def _mcp(args: Namespace) -> None:
    require("mcp", "the MCP server")
    from asynccrawl.mcp.server import server

    try:
        async with Crawler() as crawler, AsyncExitStack() as resources:
            tools = Tools(crawler, args.db, resources, args.identities or (), public_only=not args.allow_private)
            await asyncio.shield(server(tools, allow_crawl=args.allow_crawl).run_stdio_async())
    except asyncio.CancelledError:
        os._exit(INTERRUPTED)  # all else is closed, and nothing can stop the SDK's thread that waits for input
