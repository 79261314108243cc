"""The documents that an action would delete, and those that a run changed, a page at a time."""

from collections.abc import Sequence
from typing import Any

from asynccrawl.console.forms import Preview, RunChanges
from asynccrawl.engine import curation
from asynccrawl.engine.curation import RuleResult
from asynccrawl.model import Deletion, Value
from asynccrawl.store import run_changes, sources
from asynccrawl.store.curation import prune, published
from asynccrawl.store.database import Connection
from asynccrawl.store.run_changes import Changed

_PAGE = 500


class Documents(Value, frozen=True):
    count: int
    listed: Sequence[Deletion | Changed]
    results: Sequence[RuleResult] = ()


def deletions(db: Connection, form: Preview, settings: dict[str, Any]) -> Documents:
    if form.action == "remove":
        return Documents(*published(db, sources.named(db, form.source).id, form.offset, _PAGE))
    results: Sequence[RuleResult] = ()
    if form.action == "exclude":
        curated = curation.add_rules(db, form.source, form.patterns, dry_run=True)
        found: Sequence[Deletion] = curated.report.deletions
        results = curated.results
    elif form.action == "prune":
        found = prune(db, form.source, dry_run=True).deletions
    else:
        found = curation.deleted_by(db, form.source, settings)
    return Documents(len(found), found[form.offset : form.offset + _PAGE], results)


def of_run(db: Connection, form: RunChanges) -> Documents:
    listed = run_changes.listed(db, form.run, form.kind, form.offset, _PAGE)
    return Documents(run_changes.count(db, form.run, form.kind), listed)
