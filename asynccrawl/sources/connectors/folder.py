"""A local folder as a source."""

import asyncio
import os
import re
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import quote, unquote_to_bytes

import aiofiles

from asynccrawl.errors import NodeError, SourceError, UsageError
from asynccrawl.model import Listing, Node, Reason
from asynccrawl.sources.custom.settings import Connector, Hierarchy

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

_HIDDEN = (".", "~$")  # the second is Office's mark on a file that is open
_DATABASE_PARTS = ("", "-wal", "-shm", "-locks", "-search")
_EXPORT = re.compile(
    rb'{\s*("cursor":\d+,"change":"\w+",)?"id": ?"[0-9a-f]{32}",\s*"source":'  # JSON and JSONL
    rb'|"id","source","url","title","language","paragraph_id",'  # CSV
    rb'|---\n(title: ".*\n)?(url: ".*\n)?source: ".*\nid: "[0-9a-f]{32}"\n'  # Markdown
)


@dataclass(frozen=True)
class Folder(Connector):
    """The files under a local folder, without links and hidden files. A node's id is its path within the folder."""

    type: ClassVar[str] = "folder"

    path: Path

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike) or not os.fspath(self.path):
            raise UsageError("a folder source needs the path of a folder")
        self._set("path", Path(os.path.normpath(Path(self.path).expanduser().absolute())))
        super().__post_init__()
        if self.public_only:
            raise UsageError("public_only refuses local files")
        for name in ("include", "exclude"):
            self._set(name, tuple(rule_within(self.path, rule) for rule in getattr(self, name)))
        # Excluding a subfolder covers what is in it, so including one must too.
        beneath = (f"{rule}/*" for rule in self.include if "*" not in rule)
        self._set("include", tuple(dict.fromkeys((*self.include, *beneath))))

    def default_name(self) -> str:
        # The whole path: two folders called "docs" would otherwise delete each other's documents.
        return _readable(self.path)

    @asynccontextmanager
    async def connect(self, http: "Client") -> AsyncIterator[Hierarchy]:
        try:
            await asyncio.to_thread(lambda: os.scandir(self.path).close())
        except OSError as error:
            raise SourceError(f"cannot read the folder {_readable(self.path)}: {error.strerror}") from None
        yield Hierarchy(self._discover, self._extract)

    async def _discover(self, parent: Node, cursor: str | None) -> Listing:
        try:
            return Listing(await asyncio.to_thread(self._children, parent))
        except OSError as error:
            raise NodeError(Reason.UNREADABLE, f"cannot list the folder: {error.strerror}") from None

    async def _extract(self, node: Node) -> bytes:
        try:
            path, size = await asyncio.to_thread(self._locate, node)
            if size > self.max_bytes:
                raise NodeError(Reason.TOO_LARGE, f"larger than {self.max_bytes:,} bytes")
            async with aiofiles.open(path, "rb") as file:
                data = await file.read(self.max_bytes + 1)
        except OSError as error:
            raise NodeError(Reason.UNREADABLE, f"cannot read the file: {error.strerror}") from None
        # Read back, an export would make its restricted documents public, and keep its deleted ones for ever.
        if _EXPORT.match(data):
            raise NodeError(Reason.UNSUPPORTED_TYPE, "asynccrawl wrote it, from documents of its own")
        return data

    def _children(self, parent: Node) -> list[Node]:
        folder, _ = self._locate(parent)
        names = {entry.name for entry in folder.iterdir() if not entry.name.startswith(_HIDDEN)}
        # An open SQLite file, such as the crawl's own, would lose its locks if this process opened and closed it.
        names -= {name[:-4] + part for name in names if name.endswith("-wal") for part in _DATABASE_PARTS}
        nodes = []
        for name in sorted(names):
            with suppress(FileNotFoundError):
                if node := self._node(folder / name):
                    nodes.append(node)
        return nodes

    def _node(self, path: Path) -> Node | None:
        status, within = path.lstat(), path.relative_to(self.path)
        node = Node(
            _readable(within),
            name=_readable(Path(path.name)),
            url=path.as_uri(),
            data={"path": quote(os.fsencode(within))},  # a name need not be text, and an id must be
        )
        if stat.S_ISDIR(status.st_mode):
            return node.replace(kind="folder")
        if stat.S_ISREG(status.st_mode):
            # A copy or an archive can restore the time of modification, but not that of the last change.
            return node.replace(version=f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
        return None

    def _locate(self, node: Node) -> tuple[Path, int]:
        """Return a node's path and size. It was listed a while ago, perhaps by another run, so it is vetted again."""
        within = os.fsdecode(unquote_to_bytes(node.data.get("path", "")))
        path = self.path / within
        status = path.stat()
        is_plain = stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode)
        if not is_plain or path.resolve() != self.path.resolve() / within:
            raise NodeError(Reason.UNREADABLE, "it has become a link or a device")
        return path, status.st_size


def rule_within(folder: Path, rule: str) -> str:
    """Spell a rule as ids are. People also write `./drafts`, `/drafts`, `drafts/` and the whole path."""
    rule = rule.strip().replace(os.sep, "/").removeprefix(f"{_readable(folder)}/")
    rule = rule.removeprefix("./").removeprefix("/")
    return f"{rule}*" if rule.endswith("/") or not rule else rule


def typed_rule(folder: Path, rule: str) -> str:
    """The same for a rule typed in a shell, which may lead into the folder from the working directory."""
    whole = Path(os.path.normpath(Path(rule).absolute()))
    if folder in whole.parents and not Path.cwd().is_relative_to(folder):
        first = Path(rule).parts[0]
        if first == ".." or not os.path.lexists(folder / first):  # or else `docs/a.md` is the id of docs/docs/a.md
            rule = f"{whole}/" if rule.endswith(("/", os.sep)) else str(whole)
    return rule_within(folder, rule)


def _readable(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")
