"""Finding the stored documents that an address means."""

from asynccrawl.inspection.addresses import node_in
from asynccrawl.model import Document
from asynccrawl.store import documents, lookups, sources
from asynccrawl.store.database import Connection


def documents_at(db: Connection, address: str) -> list[Document]:
    """Return each source's published document for a URL, with or without its anchor, or for a document's id.

    A URL that redirects, or is a copy of another, means the document that stands for it.
    """
    found = []
    for source in sources.all_sources(db) if address else ():
        node = node_in(db, source, address) or node_in(db, source, address.partition("#")[0] or address)
        if node and (document := documents.load(db, lookups.standing_for(db, node))):
            found.append(document)
    return found
