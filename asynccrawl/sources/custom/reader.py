"""Bringing one node's document up to date, with no call to `extract` unless its content may have changed."""

from contextlib import suppress
from functools import partial

import msgspec

from asynccrawl.errors import NodeError
from asynccrawl.extraction.settings import fields_of_url
from asynccrawl.model import PUBLIC, RESTRICTED, Node, Permissions, Reason, State, digest, document_id
from asynccrawl.sources.custom.access import NOBODY, Withdrawn
from asynccrawl.sources.custom.connection import Connection
from asynccrawl.sources.custom.content import Covered, Label, ending_of, labelled, read_content, unlabelled
from asynccrawl.sources.custom.lineage import Heir
from asynccrawl.sources.custom.settings import Connector
from asynccrawl.sources.patterns import Patterns
from asynccrawl.sources.visitor import Context
from asynccrawl.store.outcomes import DEAD_END, NodeRow, Outcome, Verdict

_VERDICTS = {
    Reason.DELETED: Verdict.GONE,
    **dict.fromkeys((Reason.UNSUPPORTED_TYPE, Reason.LANGUAGE, Reason.EMPTY), Verdict.SKIPPED),
}
_UNVERIFIED = Outcome(
    Verdict.UNAVAILABLE, Reason.SOURCE_ERROR, "cannot tell who may read its new text, so the old stays"
)


class Stamp(msgspec.Struct, frozen=True, array_like=True):
    """A node's stored version."""

    content: str | None
    label: str
    covered: Covered | None = None
    """None if the content gave no document."""

    @classmethod
    def of(cls, node: Node, label: Label) -> "Stamp":
        # The same bytes are read otherwise under another type.
        content = None if node.version is None else digest(node.version, node.kind, node.mime_type or "", label.ending)
        return cls(content, digest(msgspec.json.encode(label).decode()))

    def text(self, covered: Covered | None) -> str:
        return msgspec.json.encode(Stamp(self.content, self.label, covered)).decode()


_decode_stamp = msgspec.json.Decoder(Stamp).decode


class Reader:
    def __init__(self, settings: Connector, context: Context, connection: Connection) -> None:
        self._settings = settings
        self._context = context
        self._connection = connection
        self._read_content = partial(read_content, settings=settings.extraction)  # so that they are pickled only once
        self._included = Patterns(settings.effective_include)

    async def read(self, known: NodeRow, heir: Heir) -> Outcome:
        node, label = heir.node, await self._label(known, heir)
        stamp, before = Stamp.of(node, label), _stamp_of(known)
        if self._included and not self._included.match(node.id, node.url):
            left_out = Outcome(Verdict.SKIPPED, Reason.EXCLUDED, "no include rule matches it")
            return await self._keeping_text(known, label.permissions, left_out)

        if before and stamp.content == before.content and node.version is not None and not self._context.controls.only:
            is_settled = bool(known.mime_type) or known.state == State.SKIPPED
            if is_settled and (stamp.label == before.label or not before.covered):
                return Outcome(Verdict.NOT_MODIFIED)
            if heir.shared and known.mime_type and not self._settings.transforms:
                return Outcome(Verdict.NOT_MODIFIED)  # it is amended once all its parents have been listed
            if relabelled := await self._relabel(known, label, stamp, before):
                return relabelled
        if not self._context.controls.extract:
            return await self._keeping_text(known, label.permissions, Outcome(Verdict.DISCOVERED))

        if heir.unverified and label.permissions not in (NOBODY, RESTRICTED):
            is_same = before and stamp.content == before.content and node.version is not None
            outcome = Outcome(Verdict.UNCHECKED) if is_same else _UNVERIFIED
            return await self._keeping_text(known, label.permissions, outcome)

        readers = label.permissions
        try:
            return await self._extract(node, label, stamp)
        except NodeError as error:
            if error.trace:
                raise
            if isinstance(error, Withdrawn):
                readers = _common(readers, self._settings.permissions(error.readers))
            outcome = Outcome(_VERDICTS.get(error.reason, Verdict.UNAVAILABLE), error.reason, error.detail)
        if outcome.verdict is Verdict.SKIPPED and not known.mime_type:
            return outcome.replace(version=stamp.text(None))
        return await self._keeping_text(known, readers, outcome)

    async def is_current(self, known: NodeRow, heir: Heir) -> bool:
        before = _stamp_of(known)
        return before is not None and before.label == Stamp.of(heir.node, await self._label(known, heir)).label

    async def amend(self, known: NodeRow, heir: Heir) -> Outcome | None:
        """Correct the label of a stored document, after the loop."""
        outcome, before = Outcome(Verdict.UNCHECKED, links=DEAD_END), _stamp_of(known)
        label = await self._label(known, heir)
        stamp = Stamp.of(heir.node, label)
        if before and stamp.content == before.content:
            if stamp.label == before.label:
                return None
            if relabelled := await self._relabel(known, label, stamp, before):
                return outcome.replace(record=relabelled.record, version=relabelled.version)
            if known.state == State.CRAWLED and self._context.controls.extract and not (heir.stale or heir.unverified):
                with suppress(NodeError):
                    return (await self._extract(heir.node, label, stamp)).replace(links=DEAD_END)
        if known.state == State.CRAWLED:
            return await self._keeping_text(known, label.permissions, outcome.replace(verdict=Verdict.DISCOVERED))
        return await self.narrow(known, label.permissions)

    async def narrow(self, known: NodeRow, readers: Permissions) -> Outcome | None:
        """Take readers from a stored document, and leave all else to its next visit."""
        links = DEAD_END.replace(revisit=[known.key] if known.pending else [])
        outcome = await self._keeping_text(known, readers, Outcome(Verdict.UNCHECKED, links=links))
        return outcome if outcome.readers else None

    def most_readers(self, heir: Heir) -> Permissions:
        """Where a look-up has failed, the lack of a restriction says nothing."""
        return self._settings.permissions(heir.node.permissions or (PUBLIC if heir.unverified else None))

    async def _label(self, known: NodeRow, heir: Heir) -> Label:
        settings, node = self._settings, heir.node
        metadata = fields_of_url(node.url, settings.extraction) | node.metadata
        ending = "" if node.kind == "page" else ending_of(node.name)
        readers = self.most_readers(heir)
        if heir.stale or heir.unverified:  # it may have restrictions that nobody has heard of
            if document := await self._context.document(known):
                readers = _common(document.permissions, readers)
            elif heir.unverified:
                readers = NOBODY
        return Label(document_id(settings.name, node.id), settings.name, node.name, ending, node.url, metadata, readers)

    async def _extract(self, node: Node, label: Label, stamp: Stamp) -> Outcome:
        settings = self._settings
        # A service's own label is taken at its word, which spares the download.
        if settings.accepts(node.kind, None if node.mime_type == "application/octet-stream" else node.mime_type):
            content = await self._connection.extract(node)
            deadline = settings.time_to_extract(content.data)
            record, covered = await self._context.runner.run(self._read_content, content, label, deadline=deadline)
            if settings.accepts(node.kind, record.mime_type):
                # What a transform may redact is not kept.
                version = stamp.text(Covered("", [], {}) if settings.transforms else covered)
                return Outcome(Verdict.STORED, record=record, version=version)
        raise NodeError(Reason.UNSUPPORTED_TYPE, "not one of the source's types")

    async def _relabel(self, known: NodeRow, label: Label, stamp: Stamp, before: Stamp) -> Outcome | None:
        """None if the content must be read again, as it must where only its transformed version is stored."""
        if not before.covered or self._settings.transforms or not (document := await self._context.document(known)):
            return None
        record, covered = labelled(unlabelled(document, before.covered), label)
        return Outcome(Verdict.STORED, record=record, version=stamp.text(covered))

    async def _keeping_text(self, known: NodeRow, readers: Permissions, outcome: Outcome) -> Outcome:
        """A text that may be out of date loses the readers that its node has lost, and gains none."""
        document = await self._context.document(known)
        if document is None or (common := _common(document.permissions, readers)) == document.permissions:
            return outcome
        before = _stamp_of(known)  # whose label is no longer the stored one
        return outcome.replace(readers=common, version=before and Stamp(before.content, "").text(before.covered))


def _common(stored: Permissions, readers: Permissions) -> Permissions:
    return NOBODY if NOBODY in (stored, readers) else stored.shared_with(readers)


def _stamp_of(known: NodeRow) -> Stamp | None:
    return _decode_stamp(known.version) if known.version else None
