"""A local folder as a source."""

import asyncio
import os
import re
import stat
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import quote, unquote_to_bytes

from aiofiles.base import wrap

from asynccrawl.errors import NodeError, SourceError, UsageError
from asynccrawl.model import Listing, Node, Reason
from asynccrawl.sources.custom.settings import Connector, Hierarchy

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

# Besides dotfiles, what Office, editors and browsers leave beside a file, with text that it may no longer have.
_HIDDEN = re.compile(r"\..*|~\$.*|.*~|#.*#|.*\.crdownload", re.DOTALL)
_DATABASE_PARTS = ("", "-wal", "-shm", "-locks", "-search")
_NAME_SURROGATE = 0x20000000  # Windows marks so a junction, which is a link that looks like a folder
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

    @property
    def effective_include(self) -> Sequence[str]:
        # Excluding a subfolder covers what is in it, so including one must too.
        return [*self.include, *(f"{rule}/*" for rule in self.include if "*" not in rule)]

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
            data: bytes = await _read_aside(self, node)  # one trip to a thread, not one for each call
        except OSError as error:
            raise NodeError(Reason.UNREADABLE, f"cannot read the file: {error.strerror}") from None
        # Read back, an export would make its restricted documents public, and keep its deleted ones for ever.
        if _EXPORT.match(data):
            raise NodeError(Reason.UNSUPPORTED_TYPE, "asynccrawl wrote it, from documents of its own")
        return data

    def _read(self, node: Node) -> bytes:
        path, size = self._locate(node)
        if size > self.max_bytes:
            raise NodeError(Reason.TOO_LARGE, f"larger than {self.max_bytes:,} bytes")
        with path.open("rb") as file:
            data = file.read(size + 1)  # asking for the limit would have that much memory set aside
            return data + file.read(self.max_bytes - size) if len(data) > size else data

    def _children(self, parent: Node) -> list[Node]:
        folder, _ = self._locate(parent)
        with os.scandir(folder) as found:
            entries = {entry.name: entry for entry in found if not _HIDDEN.fullmatch(entry.name)}
        # An open SQLite file, such as the crawl's own, would lose its locks if this process opened and closed it.
        databases = [name for name, entry in entries.items() if f"{name}-wal" in entries and entry.is_file()]
        in_use = {name + part for name in databases for part in _DATABASE_PARTS}
        within = "".join(f"{part}/" for part in folder.relative_to(self.path).parts)
        nodes, url = [], folder.as_uri().removesuffix("/")
        for name in sorted(entries.keys() - in_use):
            with suppress(FileNotFoundError):
                if node := _node(entries[name], within + name, url):
                    nodes.append(node)
        return nodes

    def _locate(self, node: Node) -> tuple[Path, int]:
        """Return a node's path and size. It was listed a while ago, perhaps by another run, so it is vetted again."""
        within = Path(os.fsdecode(unquote_to_bytes(node.data.get("path", ""))))
        path, status = self.path, self.path.stat()
        for part in within.parts:
            status = (path := path / part).lstat()
            is_plain = stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode)
            if not is_plain or getattr(status, "st_reparse_tag", 0) & _NAME_SURROGATE or part in ("..", within.anchor):
                raise NodeError(Reason.UNREADABLE, "it has become a link or a device")
        return path, status.st_size


_read_aside = wrap(Folder._read)


def _node(entry: os.DirEntry[str], within: str, folder_url: str) -> Node | None:
    status = entry.stat(follow_symlinks=False)
    is_folder = stat.S_ISDIR(status.st_mode)
    if not is_folder and not stat.S_ISREG(status.st_mode):
        return None
    node = Node(
        _readable(within),
        name=_readable(entry.name),
        url=f"{folder_url}/{quote(os.fsencode(entry.name))}",
        data={"path": quote(os.fsencode(within))},  # a name need not be text, and an id must be
        # A copy or an archive can restore the time of modification, but not that of the last change.
        version=None if is_folder else f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}",
    )
    return node.replace(kind="folder") if is_folder else node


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


def _readable(path: Path | str) -> str:
    return os.fsencode(path if isinstance(path, str) else path.as_posix()).decode(errors="backslashreplace")
