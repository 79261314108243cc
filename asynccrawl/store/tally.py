"""The counts that a run's report is made from."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct, field

from asynccrawl.model import GUESSES, Deletion, Failure, Reason, Report, Status

COUNTS = ("added", "updated", "unchanged", "deleted", "discovered", "skipped", "failed")
_READ = ("added", "updated", "unchanged", "discovered")
_LISTS = ("warnings", "failures", "skips", "deletions", "held")
_MOST_CAUSES = 50

Causes = dict[tuple[Reason, str], Failure]


class Tally(Struct):
    counts: Counter[str] = field(default_factory=Counter)
    """By the names of a report's counts."""
    fetched: int = 0
    unjudged: int = 0
    """Documents that are stored, and wait for the next round to be published."""
    failures: Causes = {}
    skips: Causes = {}
    deletions: list[Deletion] = []
    held: list[Deletion] = []
    warnings: list[str] = []

    def fail(self, failure: Failure) -> None:
        self.counts["failed"] += failure.count
        _group(self.failures, failure)

    def explain(self, skip: Failure) -> None:
        """Note why URLs gave no document. Only a guess's detail is shared by many."""
        _group(self.skips, skip if skip.reason in GUESSES else skip.replace(detail=""))

    def warn(self, warning: str) -> None:
        if warning not in self.warnings and len(self.warnings) < _MOST_CAUSES:
            self.warnings.append(warning)

    def add(self, other: "Tally") -> "Tally":
        self.counts.update(other.counts)
        self.fetched += other.fetched
        self.unjudged += other.unjudged
        for ours, theirs in ((self.failures, other.failures), (self.skips, other.skips)):
            for cause in theirs.values():
                _group(ours, cause)
        for warning in other.warnings:
            self.warn(warning)
        self.deletions += other.deletions
        self.held += other.held
        return self

    @property
    def pages(self) -> int:
        """What a page budget counts."""
        return self.unjudged + sum(self.counts[name] for name in _READ)

    def report(self, **fields: object) -> Report:
        return Report(
            failures=tuple(sorted(self.failures.values(), key=lambda cause: -cause.count)),
            skips=tuple(sorted(self.skips.values(), key=lambda cause: -cause.count)),
            deletions=tuple(self.deletions),
            held=tuple(self.held),
            warnings=tuple(self.warnings),
        ).replace(**{name: max(count, 0) for name, count in self.counts.items()}, **fields)


def pages_read(report: Report) -> int:
    return sum(getattr(report, name) for name in _READ)


def summed(reports: Sequence[Report]) -> Report:
    """Return one report for those of several sources, without the time."""
    statuses = {each.status for each in reports}
    status: Status = "failed" if "failed" in statuses else "complete" if statuses == {"complete"} else "incomplete"
    errors = [each.error if len(reports) == 1 else f"{each.source}: {each.error}" for each in reports if each.error]
    return Report(
        source=reports[0].source if len(reports) == 1 else "",
        status=status,
        error="; ".join(errors) or None,
        sources=tuple(reports) if len(reports) > 1 else (),
    ).replace(
        **{name: sum(getattr(each, name) for each in reports) for name in COUNTS},
        **{name: tuple(item for each in reports for item in getattr(each, name)) for name in _LISTS},
    )


def _group(causes: Causes, cause: Failure) -> None:
    if (cause.reason, cause.detail) not in causes and len(causes) >= _MOST_CAUSES:
        cause = cause.replace(detail="other causes")
    earlier = causes.get((cause.reason, cause.detail))
    causes[cause.reason, cause.detail] = earlier.replace(count=earlier.count + cause.count) if earlier else cause
