"""A source's include and exclude rules, applied to what is stored."""

from collections.abc import Sequence
from dataclasses import replace

from asynccrawl.errors import UsageError
from asynccrawl.model import Report
from asynccrawl.net import urls
from asynccrawl.sources.patterns import Patterns
from asynccrawl.sources.website.site import Site
from asynccrawl.store import curation, sources
from asynccrawl.store.database import Connection
from asynccrawl.store.sources import StoredSource

_RULES_CHECKED = 50


def site_of(source: StoredSource) -> Site | None:
    """What a website's keys are relative to. A list's are relative to nothing; other sources have None."""
    if source.type == "urls":
        return Site("", routes=True)
    if source.type != "website" or not source.url:
        return None
    ignored = tuple(source.settings.get("ignore_parameters", ()))
    return Site(urls.origin(source.state.start or source.url), routes=True, ignored=ignored)


def keep_family(db: Connection, name: str, family: str) -> None:
    """Overrule the judgement of one of `store.families.stopped`, from the source's next run on."""
    source = sources.named(db, name)
    kept = list(dict.fromkeys([*source.settings.get("keep_families", ()), family]))
    sources.save(db, replace(source, settings=source.settings | {"keep_families": kept}))


def exclude(db: Connection, name: str, patterns: Sequence[str]) -> Report:
    source, patterns = sources.named(db, name), [pattern.strip() for pattern in patterns]
    if not all(patterns):
        raise UsageError("an exclusion cannot be empty")
    source = note_copies(db, replace(source, exclusions=list(dict.fromkeys([*source.exclusions, *patterns]))))
    return curation.exclude(db, source, Patterns(patterns, site_of(source), source.state.copies).match)


def restore(db: Connection, name: str, patterns: Sequence[str]) -> Report:
    before = sources.named(db, name)
    undone = Patterns(patterns, site := site_of(before))

    def remaining(rules: list[str]) -> list[str]:
        return [rule for rule in rules if not undone.covers(Patterns([rule], site))]

    settings = before.settings | {"exclude": remaining(before.settings.get("exclude", []))}
    source = replace(before, settings=settings, exclusions=remaining(before.exclusions))
    if source.all_exclusions == before.all_exclusions:
        raise UsageError(
            f"{name} has no such exclusion to undo; it has: {', '.join(source.all_exclusions[:10]) or 'none'}"
        )
    note_copies(db, source)
    return curation.restore(db, source, Patterns(source.all_exclusions, site, source.state.copies).match)


def note_copies(db: Connection, source: StoredSource) -> StoredSource:
    """Save the source, with the duplicates of each web page that is excluded by name, or they would take its place.

    A glob is left to mean what it says, since `/print/*` must not exclude the pages that those are copies of.
    """
    site, named = site_of(source), {rule for rule in source.all_exclusions if "*" not in rule}
    source.state.copies = {key: rule for key, rule in source.state.copies.items() if rule in named}
    if site and (rules := {site.locate(url)[0]: rule for rule in named if (url := Patterns.url_of(rule, site))}):
        source.state.copies |= {copy: rules[key] for copy, key in curation.copies(db, source.id) if key in rules}
    sources.save(db, source)
    return source


def unmatched_rules(db: Connection, source: StoredSource) -> list[str]:
    """Describe, once, each of the settings' rules that matches no URL that the crawl met."""

    def matches(rule: str) -> bool:
        patterns = Patterns([rule], site_of(source))
        return any(patterns.match(key, url) for _, key, url in curation.addresses(db, source.id))

    warnings = []
    for kind in ("include", "exclude"):
        for rule in source.settings.get(kind, ())[:_RULES_CHECKED]:
            if rule not in source.state.checked_rules:
                source.state.checked_rules.append(rule)
                if not matches(rule):
                    meant = next(filter(matches, (f"{rule.rstrip('/')}/*", f"{rule}*", f"*{rule.strip('/')}*")), None)
                    warnings.append(
                        f"{kind} {rule!r} matches nothing" + (f"; did you mean {meant!r}?" if meant else "")
                    )
    return warnings
