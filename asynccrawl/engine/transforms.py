"""Running a source's transforms on a document, unless they have already seen one like it."""

from msgspec.structs import replace

from asynccrawl.errors import NodeError
from asynccrawl.model import Document, Reason
from asynccrawl.sources.calls import call, wrong_type
from asynccrawl.sources.settings import Source
from asynccrawl.store import documents, template
from asynccrawl.store.database import Store
from asynccrawl.store.outcomes import NodeRow, Outcome, Transformed, Verdict
from asynccrawl.store.records import Record, digests, pack, repack, unpack


async def transform(settings: Source, store: Store, node: NodeRow, outcome: Outcome) -> Outcome:
    assert outcome.record
    given, names = unpack(outcome.record.body, node.depth), settings.transform_names
    content, readers = digests(given)
    before, stored = await store.read(lambda db: (documents.transformed(db, node.id), documents.load(db, node.id)))
    if before and (before.transforms, before.content) != (names, content):
        before = None
    try:
        if before and before.readers == readers and (before.dropped or stored):
            result, set_readers = None if before.dropped else stored, before.set_readers
        elif before and stored and not (before.dropped or before.set_readers):
            result, set_readers = stored.replace(permissions=given.permissions), False
        else:
            result = await _apply(settings, given)
            # By identity, since a transform that caps the readers may have found nobody to take away this time.
            set_readers = result is not None and result.permissions is not given.permissions
        canonical, record = outcome.record.canonical, None
        if result and stored and result.paragraphs is stored.paragraphs:
            record = repack(result, canonical, await store.read(template.outline_of, node.id))
        elif result:
            record = replace(_packed(result, given, canonical), outline=outcome.record.outline)
    except NodeError as error:  # the old text stays, but only for those who may read both it and the new
        common = stored.permissions.shared_with(given.permissions) if stored else None
        narrower = common if stored and common != stored.permissions else None
        return Outcome(
            Verdict.UNAVAILABLE, error.reason, error.detail, outcome.links, url=outcome.url, readers=narrower
        )
    outcome = outcome.replace(record=record, transformed=Transformed(names, content, readers, not record, set_readers))
    return outcome if record else outcome.replace(verdict=Verdict.GONE, reason=Reason.DROPPED)


async def _apply(settings: Source, document: Document) -> Document | None:
    for function in settings.transforms:
        if (result := await call(settings, "a transform", function, document)) is None:
            return None
        if not isinstance(result, Document):
            raise wrong_type("a transform", result, "a Document or None")
        document = _without_stale_spans(result, document)
    return document


def _without_stale_spans(result: Document, given: Document) -> Document:
    """A transform that copies a paragraph's fields, and not with `replace`, leaves the old spans on the new text."""
    originals = {id(each.spans): each for each in given.paragraphs if each.spans}
    paragraphs = []
    for each in result.paragraphs if isinstance(result.paragraphs, tuple | list) else ():
        original = originals.get(id(getattr(each, "spans", None)))
        is_stale = original is not None and (original.text, original.headings) != (each.text, each.headings)
        paragraphs.append(each.replace(spans=None) if is_stale else each)
    return result.replace(paragraphs=tuple(paragraphs)) if paragraphs else result


def _packed(result: Document, given: Document, canonical: str | None) -> Record:
    try:
        record = pack(result.replace(id=given.id, source=given.source), canonical)
        unpack(record.body)  # what cannot be read back must never be stored
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        detail = f"a transform returned a document that cannot be stored: {error}"
        raise NodeError(Reason.SOURCE_ERROR, detail) from None
    return record
