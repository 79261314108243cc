"""`external`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from asynccrawl.cli.arguments import Handler, add_json
from asynccrawl.cli.database import existing
from asynccrawl.cli.output import command, note, say, show_json, table
from asynccrawl.errors import UsageError
from asynccrawl.hints import suggestion
from asynccrawl.inspection.external import Domain, external
from asynccrawl.net import urls
from asynccrawl.sources.website.settings import Website
from asynccrawl.store import sources
from asynccrawl.store.database import Connection


def external_command(parser: ArgumentParser) -> Handler:
    parser.add_argument("source", nargs="?", metavar="SOURCE", help="by default, every source")
    parser.add_argument("--social", action="store_true", help="list social media too")
    parser.add_argument("--add", action="append", metavar="DOMAIN", help="make a linked domain a source of its own")
    add_json(parser)
    return _external


async def _external(args: Namespace) -> None:
    async with existing(args.db) as store:
        domains = await store.read(external, args.source, social=args.social or bool(args.add))
        added = await store.write(_add, [_website(typed, domains) for typed in args.add]) if args.add else []
    if args.json:
        show_json({"added": added} if added else domains)
    elif added:
        note(f"Added {', '.join(added)}. To crawl: {command(args, 'crawl', *added)}")
    elif domains:
        rows = [(each.domain, each.urls, each.crawled_as, each.example) for each in domains]
        say(table(rows, ("domain", "URLs", "source", "such as")))
        note(f"To make one a source: {command(args, 'external', '--add', 'DOMAIN')}")
    else:
        note("No other domain is linked.")


def _website(typed: str, domains: Sequence[Domain]) -> Website:
    url = urls.parse_typed(typed)
    host, linked = urls.host(url).removeprefix("www."), {each.domain: each for each in domains}
    if host not in linked:
        hint = suggestion(host, linked) or f"; to crawl it anyway, run asynccrawl crawl {url}"
        raise UsageError(f"nothing links to {host}{hint}")
    # The links know better than a guess whether it has TLS or www.
    return Website(url if "://" in typed else urls.origin(linked[host].example) + url.removeprefix(urls.origin(url)))


def _add(db: Connection, websites: Sequence[Website]) -> list[str]:
    taken = {source.name for source in sources.all_sources(db)}
    for website in websites:
        if website.name in taken:
            raise UsageError(f"{website.name} is a source already")
        sources.register(db, website.name, website.type, website.home, website.remembered())
    return list(dict.fromkeys(website.name for website in websites))
