"""What the crawler has decided about a website by itself."""

from typing import Any

from asynccrawl.store import families, sources, template
from asynccrawl.store.database import Connection


def learned(db: Connection, name: str) -> dict[str, Any]:
    source = sources.named(db, name)
    return {
        "template": [each._asdict() for each in template.dropped(db, source.id)],
        "kept_text": source.settings.get("keep_text", ()),
        "families": families.stopped(db, source.id),
        "kept_families": source.settings.get("keep_families", ()),
    }
