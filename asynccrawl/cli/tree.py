"""`tree`."""

import sys
from argparse import ArgumentParser, Namespace

from asynccrawl.cli.arguments import Handler, add_json, count
from asynccrawl.cli.database import existing
from asynccrawl.cli.output import command, counted, note, one_line, say, show_json
from asynccrawl.errors import UsageError
from asynccrawl.inspection.addresses import key_in, owners_of, source_named, websites_of
from asynccrawl.inspection.tree import Entry, level
from asynccrawl.model import State, Value
from asynccrawl.sources.website.site import site_of
from asynccrawl.store import sources
from asynccrawl.store.database import Connection
from asynccrawl.store.sources import StoredSource

_ENTRIES, _LEVELS, _LINES = 50, 100, 200


class Branch(Value, frozen=True):
    children: list[tuple[Entry, "Branch"]]
    more: bool
    """Some of its entries are left out."""


def tree_command(parser: ArgumentParser) -> Handler:
    add = parser.add_argument
    add("source", nargs="?", metavar="SOURCE or URL", help="by default, every source; a URL or path shows its branch")
    add("branch", nargs="?", metavar="BRANCH", help="a path, or a node's id")
    add("--depth", type=count, metavar="N", help="how many levels to show (default: as many as are quick to read)")
    add("--limit", type=count, metavar="N", help=f"how many entries to show of each branch (default: {_ENTRIES})")
    add("--all", action="store_true", help="show everything")
    add("--match", default="", metavar="TEXT", help="only paths or names that hold this text")
    add("--outcome", metavar="NAME", help="only nodes with this state or reason, or 'stale'")
    add_json(parser)
    return _tree


async def _tree(args: Namespace) -> None:
    async with existing(args.db) as store:
        tops = await store.read(_tops, args.source, args.branch)
        trees = [(source, branch, await store.read(_grow, source.name, branch, args)) for source, branch in tops]
    if args.json:
        show_json([{"source": source.name, "branch": branch, **_plain(tree)} for source, branch, tree in trees])
        return
    for source, branch, tree in trees:
        say(one_line(f"{source.name} {branch}"))
        _draw(tree, "", "URL" if site_of(source) else "item")
        if not tree.children:
            say("  (no match)" if args.match or args.outcome else "  (nothing beneath it)")
    if not trees:
        note("There is no source yet.")
    if any(_is_cut(tree) for _, _, tree in trees):
        note(f"Not all is shown: use --all, or open a branch with {command(args, 'tree', 'SOURCE', 'BRANCH')}")


def _tops(db: Connection, target: str | None, branch: str | None) -> list[tuple[StoredSource, str]]:
    stored = sources.all_sources(db)
    if target is None:
        return [(source, "") for source in stored]
    is_name = branch is not None or any(source.name == target for source in stored)
    if not is_name and (websites := owners_of(db, stored, target)):
        return [(source, _folder(source, target)) for source in websites]
    source = source_named(db, target)
    return [(source, _folder(source, branch) if branch and site_of(source) else branch or "")]


def _folder(source: StoredSource, address: str) -> str:
    """`/docs`, `/docs/`, `/docs/*` and the whole URL all name one branch."""
    address = address.removesuffix("*")
    is_relative = "://" not in address and source.type != "urls" and not websites_of([source], address)
    if (key := key_in(source, f"/{address}" if is_relative else address)) is None:
        raise UsageError(f"{address} is not a path of {source.name}")
    if address.endswith("?"):
        return f"{key}?"
    return "" if key == "/" else key.removesuffix("/") + "/"


def _grow(db: Connection, source: str, top: str, args: Namespace) -> Branch:
    """Open the branches level by level, so that a tree too large to show is cut evenly."""
    everything = args.all or args.json
    limit = args.limit or (sys.maxsize - 1 if everything else _ENTRIES)
    is_bounded = not (everything or args.depth or args.limit)

    def opened(branch: str) -> Branch:
        page = level(db, source, branch, limit=limit, text=args.match, outcome=args.outcome)
        return Branch([(entry, Branch([], bool(entry.branch))) for entry in page.entries], page.next is not None)

    tree = opened(top)
    edge, lines = [tree], len(tree.children)
    for _ in range(min(args.depth or _LEVELS, _LEVELS) - 1):
        above, edge = edge, []
        for parent in above:
            for index, (entry, _) in enumerate(parent.children):
                if entry.branch and not (is_bounded and lines >= _LINES):
                    edge.append(child := opened(entry.branch))
                    parent.children[index] = entry, child
                    lines += len(child.children)
    return tree


def _is_cut(tree: Branch) -> bool:
    return tree.more or any(_is_cut(child) for _, child in tree.children)


def _plain(tree: Branch) -> dict[str, object]:
    return {"children": [entry.to_dict() | _plain(child) for entry, child in tree.children], "more": tree.more}


def _draw(tree: Branch, margin: str, unit: str) -> None:
    is_cut = tree.more and bool(tree.children)
    for number, (entry, child) in enumerate(tree.children, 1):
        is_last = number == len(tree.children) and not is_cut
        say(f"{margin}{'└─' if is_last else '├─'} {'  '.join(map(one_line, _words(entry, unit)))}")
        _draw(child, margin + ("   " if is_last else "│  "), unit)
    if is_cut:
        say(f"{margin}└─ ...")


def _words(entry: Entry, unit: str) -> list[str]:
    words, node = [entry.name], entry.node
    if entry.branch:
        words.append(f"({counted(entry.count, unit)})")
    if entry.pattern != entry.name and (entry.branch or unit != "URL"):
        words.append(entry.pattern)
    if node and node.state is not State.CRAWLED:
        words.append(f"[{node.reason or node.state}{f': {node.detail}' if node.detail else ''}]")
    return [*words, "[stale]"] if node and node.stale else words
