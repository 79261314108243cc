"""The tree and a page's details, each with the exclusions that would have to go to bring it back."""

from typing import Any

import pyromark
from msgspec.structs import asdict

from asynccrawl.console.forms import Address, Branch
from asynccrawl.inspection.addresses import node_in
from asynccrawl.inspection.tree import Entry, level
from asynccrawl.inspection.why import why
from asynccrawl.model import Document
from asynccrawl.sources.patterns import exclusions_of, rule_for
from asynccrawl.store import documents, sources
from asynccrawl.store.database import Connection

_DIALECT = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_TASKLISTS | pyromark.Options.ENABLE_STRIKETHROUGH


def branch(db: Connection, form: Branch) -> dict[str, Any]:
    rules = exclusions_of(sources.named(db, form.source))

    def against(entry: Entry) -> list[str]:
        if entry.node and not entry.pattern.endswith("*"):
            return rules.matching(entry.node.key, entry.node.url)
        return rules.covering(entry.pattern)

    found = level(db, form.source, form.branch, after=form.after, text=form.text, outcome=form.outcome)
    return {"entries": [asdict(entry) | {"rules": against(entry)} for entry in found.entries], "next": found.next}


def page(db: Connection, form: Address) -> dict[str, Any]:
    source = sources.named(db, form.source)
    explained = why(db, form.address, source.name)
    key = explained.key
    return asdict(explained) | {
        "document": document(db, source.name, key) if key is not None and explained.document else None,
        "pattern": key and rule_for(key),
        "rules": exclusions_of(source).matching(key, explained.url) if key else [],
    }


def document(db: Connection, source: str, address: str) -> Document | None:
    node = node_in(db, sources.named(db, source), address)
    return documents.load(db, node) if node else None


def markdown(document: Document | None, paragraphs: int) -> dict[str, Any]:
    """A parser's events and not HTML, so that the page builds only the elements that it chooses to."""
    text = document.replace(paragraphs=document.paragraphs[:paragraphs]).markdown if document else ""
    return {"text": text, "events": list(pyromark.events(text, options=_DIALECT))}
