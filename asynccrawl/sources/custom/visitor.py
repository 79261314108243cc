"""Visiting one node of a custom source: a page of its children, and then its content."""

from collections.abc import AsyncIterator

from asynccrawl.errors import NodeError, UsageError
from asynccrawl.model import Listing, Node, Reason, digest
from asynccrawl.sources.custom.access import Unverified
from asynccrawl.sources.custom.amendments import Amendments
from asynccrawl.sources.custom.changes import Changes
from asynccrawl.sources.custom.checkpoints import Checkpoints
from asynccrawl.sources.custom.connection import connected
from asynccrawl.sources.custom.lineage import Heir, Lineage
from asynccrawl.sources.custom.listings import as_children, decode_node, has_children
from asynccrawl.sources.custom.paging import Paging
from asynccrawl.sources.custom.reader import Reader
from asynccrawl.sources.custom.settings import Connector
from asynccrawl.sources.patterns import exclusions_of
from asynccrawl.sources.visitor import Context, Visitor
from asynccrawl.store import graph
from asynccrawl.store.outcomes import (
    DEAD_END,
    MATCHES_EXCLUSION,
    NO_LINKS,
    ROOT,
    Mode,
    NodeRow,
    Outcome,
    Outlinks,
    Verdict,
)


class CustomVisitor(Visitor):
    def __init__(self, settings: Connector, context: Context) -> None:
        super().__init__(context)
        self.settings = settings
        self._lineage = Lineage(context)
        self._settled = Lineage(context, settled=True)
        self._excluded = exclusions_of(context.source)
        self._changes = Changes(context, self._excluded, settings.depth)
        self._pagings: dict[str, Paging] = {}
        self._since: str | None = None
        self._root_error: str | None = None
        self._is_finished = False

    async def open(self) -> None:
        context, controls = self.context, self.context.controls
        self._connection = await context.resources.enter_async_context(
            connected(self.settings, context.http, context.warn)
        )
        self._reader = Reader(self.settings, context, self._connection)
        anew = controls.full or controls.rebuild or not controls.extract or not self._connection.lists_changes
        coverage = digest(
            self.settings.scope_fingerprint, self.settings.extraction_fingerprint, *context.source.exclusions
        )
        self._checkpoints = Checkpoints(context.source.state, coverage, anew=anew)
        if super().mode == "full":
            self._since = self._checkpoints.last

    @property
    def mode(self) -> Mode:
        return super().mode if self._since is None else "incremental"

    @property
    def lists_first(self) -> bool:
        return self._since is not None

    @property
    def problem(self) -> str | None:
        return self._root_error

    def finished(self) -> None:
        self._checkpoints.advance()
        self._is_finished = True

    async def locate(self, address: str) -> tuple[str, str | None]:
        if not (found := await self.context.store.read(graph.by_key_or_url, self.context.source.id, address)):
            raise UsageError(f"{self.settings.name} has no node with the id or URL {address}")
        return found.key, found.url

    def screen(self, node: NodeRow) -> Outcome | None:
        if node.key != ROOT and self._excluded.match(node.key, node.url):
            return Outcome(Verdict.GONE, Reason.EXCLUDED, MATCHES_EXCLUSION, DEAD_END)
        if node.reason == Reason.DELETED and not node.listed:  # only a stale edge leads here
            return Outcome(Verdict.GONE, Reason.DELETED, "the source reported it deleted", DEAD_END)
        return None

    async def visit(self, known: NodeRow) -> Outcome:
        if known.key == ROOT:
            return await self._visit_root(known)
        heir = await self._lineage.of(known)
        self.context.source.state.has_shared |= heir.shared
        listed = await self._visit_children(known, heir)
        if listed.links.cursor is not None:
            return listed
        if heir.node.kind == "folder":
            if known.mime_type and listed.verdict is not Verdict.UNAVAILABLE:
                return Outcome(Verdict.GONE, listed.reason or Reason.EMPTY, "it has become a folder", listed.links)
            return listed

        if heir.shared and await self._reader.is_current(known, settled := await self._settled.of(known)):
            heir = settled  # or it would change on every run, and back again
        outcome = await self._reader.read(known, heir)
        if listed.verdict is Verdict.UNAVAILABLE:
            if outcome.verdict is Verdict.GONE or self.settings.transforms:  # that may hide this failure
                self._checkpoints.hold()
            if outcome.verdict is not Verdict.GONE:
                outcome = outcome.replace(verdict=listed.verdict, reason=listed.reason, detail=listed.detail)
        return outcome.replace(links=listed.links)

    def amendments(self) -> AsyncIterator[list[tuple[NodeRow, Outcome]]]:
        amendments = Amendments(self.settings, self.context, self._connection, self._reader)
        return amendments.correct(self.mode) if self._is_finished else amendments.restrict()

    async def _visit_root(self, known: NodeRow) -> Outcome:
        outcome = await self._list(known, Heir(self._connection.root))
        if outcome.verdict is Verdict.UNAVAILABLE:
            what = "the root" if self._since is None else "the changes (a full run does not need them)"
            self._root_error = f"cannot list {what}: {outcome.detail}"
        return outcome

    async def _visit_children(self, known: NodeRow, heir: Heir) -> Outcome:
        if not has_children(heir.node):
            return Outcome(Verdict.STORED, links=NO_LINKS)
        if self._since is not None:  # its children may be in the changes too, and already read
            self.context.source.state.in_doubt = True
        if self.mode in ("only", "extract"):
            return Outcome(Verdict.UNCHECKED)
        if self.settings.depth is not None and known.depth >= self.settings.depth:
            return Outcome(Verdict.REFUSED, Reason.DEPTH, f"its children would be at depth {known.depth + 1}", DEAD_END)
        self._lineage.remember(heir)
        return await self._list(known, heir)

    async def _list(self, known: NodeRow, heir: Heir) -> Outcome:
        """Visit the next page of a node's listing. What a page gave is kept even if the listing then goes wrong."""
        node, state = heir.node, self.context.source.state
        paging = self._pagings.pop(node.id, None) or Paging.resumed(known)
        since = self._since if node.id == ROOT else None
        links = Outlinks()
        try:
            if since is None:
                listing = await self._reconciled(await self._connection.discover(node, paging.cursor), node)
                children = (each.replace(parent=node.id) for each in listing.nodes if each.id not in heir.line)
                links = Outlinks(as_children(children))
            else:
                listing = await self._reconciled(await self._connection.changes(since, paging.cursor), None)
                links = await self._changes.placed(listing)
            links = links.replace(deleted=listing.deleted)
            if cycle := next((each.id for each in listing.nodes if each.id in heir.line), None):
                raise NodeError(Reason.SOURCE_ERROR, f"it lists {cycle!r}, which is itself or one of its ancestors")
            cursor = paging.turn(listing)
        except NodeError as error:
            state.in_doubt = True
            if node.kind == "folder" and self._connection.hides:  # or what is really gone would stay readable
                self.unread_folder = node.name or node.id
            return Outcome(Verdict.UNAVAILABLE, error.reason, error.detail, links)

        if node.id == ROOT and listing.checkpoint is not None:
            self._checkpoints.issued(listing.checkpoint)
        if cursor is not None:
            self._pagings[node.id] = paging
        if paging.partial and cursor is None:
            self.context.warn(f"{node.name or node.id} was listed only in part, so nothing is deleted from it")
        if paging.partial and since is not None:
            self._checkpoints.hold()
        if paging.partial or links.moved or (since is not None and listing.nodes and self.settings.depth is not None):
            state.in_doubt = True
        return Outcome(
            Verdict.STORED, links=links.replace(cursor=cursor, complete=since is None and not paging.partial)
        )

    async def _reconciled(self, listing: Listing, parent: Node | None) -> Listing:
        """Compare a page with what is stored: note changes of access, and make up for look-ups that failed."""
        state, nodes = self.context.source.state, []
        stored = await self.context.recall([*(each.id for each in listing.nodes), *listing.deleted])
        state.access_changed |= any(key in stored and stored[key].mime_type for key in listing.deleted)
        for node in listing.nodes:
            last = decode_node(row.payload) if (row := stored.get(node.id)) and row.payload else None
            if isinstance(node, Unverified):
                self.context.warn(node.cause)
                node = node.reconciled(last.permissions if last else None, rebuild=self.context.controls.rebuild)
            if last and (last.permissions, last.parent) != (node.permissions, parent.id if parent else node.parent):
                state.access_changed = True
            nodes.append(node)
        return listing.replace(nodes=nodes)
