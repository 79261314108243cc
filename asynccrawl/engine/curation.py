"""A source's include and exclude rules, applied to what is stored."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from asynccrawl.errors import UsageError
from asynccrawl.hints import did_you_mean, suggestion
from asynccrawl.model import Deletion, Reason, Report, Value
from asynccrawl.sources.patterns import Patterns, exclusions_of, page_name
from asynccrawl.sources.website.site import host_of, site_of
from asynccrawl.store import curation, sources
from asynccrawl.store.database import Connection
from asynccrawl.store.sources import StoredSource

_RULES_CHECKED = 50
_SEVERAL = re.compile(r"[\s,;]\s*(/|https?://)")


class RuleResult(Value, frozen=True):
    """What came of one entry of a list to exclude or restore."""

    rule: str
    matches: int = 0
    """How many nodes it newly excludes or frees, without those that they lead to."""
    problem: str | None = None
    """Why it does not do what was asked."""
    may_match_later: bool = False
    """Its only fault is that the crawl has met nothing like it."""


class Curated(Value, frozen=True):
    report: Report
    results: tuple[RuleResult, ...]

    def with_warnings(self) -> Report:
        problems = (f"{each.rule}: {each.problem}" for each in self.results if each.problem)
        return self.report.replace(warnings=tuple(problems))


def keep_family(db: Connection, name: str, family: str) -> None:
    """Overrule the judgement of one of `store.families.stopped`, from the source's next run on."""
    source = sources.named(db, name)
    kept = list(dict.fromkeys([*source.settings.get("keep_families", ()), family]))
    sources.save(db, replace(source, settings=source.settings | {"keep_families": kept}))


def exclude(db: Connection, name: str, patterns: Sequence[str]) -> Report:
    """Every rule is saved. The report's warnings name those that match nothing."""
    return add_rules(db, name, patterns).with_warnings()


def restore(db: Connection, name: str, patterns: Sequence[str]) -> Report:
    """The report's warnings name the entries that are no rule, or that stay excluded."""
    before = sources.named(db, name).all_exclusions
    report = remove_rules(db, name, patterns).with_warnings()
    if sources.named(db, name).all_exclusions == before:
        raise UsageError("; ".join([*report.warnings[:10], f"{name} has: {', '.join(before[:10]) or 'no exclusion'}"]))
    return report


def add_rules(db: Connection, name: str, patterns: Sequence[str], *, dry_run: bool = False) -> Curated:
    source, patterns = sources.named(db, name), list(dict.fromkeys(map(str.strip, patterns)))
    if not all(patterns):
        raise UsageError("an exclusion cannot be empty")
    source = replace(source, exclusions=list(dict.fromkeys([*source.exclusions, *patterns])))
    source = _with_copies(db, source) if dry_run else note_copies(db, source)
    added = Patterns(patterns, site_of(source), source.state.copies)
    known = {rule for _, key, url in curation.excluded(db, source.id) for rule in added.matching(key, url)}
    counts: Counter[str] = Counter()

    def matches(key: str, url: str | None) -> bool:
        if rules := added.matching(key, url):
            counts.update(rules)
        return bool(rules)

    report = curation.exclude(db, source, matches, dry_run=dry_run)
    results = (
        RuleResult(rule, counts[rule]) if counts[rule] or rule in known else _unmatched(source, rule)
        for rule in patterns
    )
    return Curated(report, tuple(results))


def _unmatched(source: StoredSource, rule: str) -> RuleResult:
    if _SEVERAL.search(rule):
        return RuleResult(rule, problem="it looks like several: give one a line")
    if (site := site_of(source)) and site.origin and (url := Patterns.url_of(rule, site)):
        host = host_of(site.path_key(url))
        if "*" not in host and not site.covers(host):
            return RuleResult(rule, problem=f"{host} is not part of {source.name}")
    hint = "" if "*" in rule else "; a whole branch is written /branch/*"
    return RuleResult(rule, problem=f"it matches nothing that the crawl has met{hint}", may_match_later=True)


def remove_rules(db: Connection, name: str, patterns: Sequence[str], fixed: Collection[str] = ()) -> Curated:
    """Remove the rules that these spell, and no others. `fixed` are those of the configuration file, which stay."""
    before, patterns = sources.named(db, name), list(dict.fromkeys(map(str.strip, patterns)))
    site = site_of(before)
    had, asked = Patterns(before.all_exclusions, site), Patterns(patterns, site, before.state.copies)
    removed = {rule for pattern in patterns for rule in had.same_as(pattern) if rule not in fixed}
    declared = set(before.settings.get("exclude", ()) if "exclude" in before.settings.get("from_file", ()) else ())

    def remaining(rules: Sequence[str]) -> list[str]:
        return [rule for rule in rules if rule.strip() not in removed]

    def excluded() -> Counter[str]:
        return Counter(rule for _, key, url in curation.excluded(db, before.id) for rule in asked.matching(key, url))

    settings = before.settings | {"exclude": remaining(before.settings.get("exclude", []))}
    source = note_copies(db, replace(before, settings=settings, exclusions=remaining(before.exclusions)))
    left, were_out, report = exclusions_of(source), excluded(), Report(source=name, status="complete")
    if removed:
        report = curation.restore(db, source, left.match, source.settings.get("depth"))
    are_out = excluded()

    def problem(pattern: str) -> str | None:
        if any(rule in fixed for rule in had.same_as(pattern)):
            return "the configuration file excludes it: take it out there"
        if covering := left.covering(pattern):
            return f"it is still excluded by {' and '.join(covering[:3])}"
        if are_out[pattern] and "*" not in pattern:
            return "it is still excluded, by another rule or because only excluded pages lead to it"
        if declared.intersection(had.same_as(pattern)):
            return "it came from the configuration file: take it out there too, or the next crawl brings it back"
        if had.same_as(pattern):
            return None
        if _SEVERAL.search(pattern):
            return "it looks like several: give one a line"
        near = suggestion(pattern, source.all_exclusions, 0.8) if len(patterns) <= _RULES_CHECKED else ""
        return f"there is no such exclusion{near}"

    return Curated(report, tuple(RuleResult(each, were_out[each] - are_out[each], problem(each)) for each in patterns))


def deleted_by(db: Connection, name: str, settings: dict[str, Any]) -> Sequence[Deletion]:
    """Return what the next crawl would delete, for its URL alone, if the source had these settings."""
    source = _with_copies(db, replace(sources.named(db, name), settings=settings))
    excluded = curation.exclude(db, source, exclusions_of(source).match, dry_run=True).deletions
    if not (site := site_of(source)) or not site.ignored:
        return excluded
    rows = curation.with_queries(db, source.id)
    renamed = {node: Reason.UNLINKED for node, key, url in rows if url and site.locate(url)[0] != key}
    known = {each.id for each in excluded}
    return [*excluded, *(e for e in curation.would_delete(db, source, renamed).deletions if e.id not in known)]


def note_copies(db: Connection, source: StoredSource) -> StoredSource:
    sources.save(db, source := _with_copies(db, source))
    return source


def _with_copies(db: Connection, source: StoredSource) -> StoredSource:
    """Exclude also the duplicates of each web page that is excluded by name, or they would take its place.

    A glob is left to mean what it says, since `/print/*` must not exclude the pages that those are copies of.
    """
    site, named = site_of(source), {rule for rule in source.all_exclusions if "*" not in rule}
    source.state.copies = {key: rule for key, rule in source.state.copies.items() if rule in named}
    if site and named:
        rules = {page_name(unquote(site.locate(url)[0])): r for r in named if (url := Patterns.url_of(r, site))}
        originals = ((copy, page_name(unquote(key))) for copy, key in curation.copies(db, source.id))
        source.state.copies |= {copy: rules[key] for copy, key in originals if key in rules}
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
                    near = filter(matches, (f"{rule.rstrip('/')}/*", f"{rule}*", f"*{rule.strip('/')}*"))
                    warnings.append(f"{kind} {rule!r} matches nothing{did_you_mean(near)}")
    return warnings
