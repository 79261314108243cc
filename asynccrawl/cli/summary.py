"""What a run did, what went wrong, and what to run next."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from asynccrawl.cli.output import command, complain, counted, note, one_line, span, table, warn
from asynccrawl.model import GUESSES, Deletion, Failure, Reason, Report
from asynccrawl.store.tally import COUNTS, pages_read

_MOST_CAUSES, _MOST_HELD = 8, 20
_CREDENTIALS = {
    "HTTP 401": "--basic-auth env:VARIABLE  (or --bearer, --login-url, --session-file)",
    "HTTP 407": "--proxy env:VARIABLE  (holding http://user:password@host:port)",
}


def changes_of(report: Report) -> str:
    counts = [f"{number:,} {name}" for name in COUNTS if (number := getattr(report, name))]
    return ", ".join(counts) or "nothing read"


def causes(failures: Sequence[Failure], indent: str = "  ") -> str:
    rows = [(each.count, str(each.reason), each.detail, f"such as {each.example}") for each in failures[:_MOST_CAUSES]]
    if rest := failures[_MOST_CAUSES:]:
        rows.append((sum(each.count for each in rest), "other", counted(len(rest), "more cause"), ""))
    return table(rows, indent=indent)


def _by_reason(deletions: Sequence[Deletion]) -> list[Failure]:
    examples = {each.reason: each.url or each.id for each in deletions}
    counts = Counter(each.reason for each in deletions)
    return [Failure(reason, "", count, examples[reason]) for reason, count in counts.most_common()]


def summarise(report: Report, args: Namespace, interrupted: bool) -> None:
    for each in report.sources or (report,):
        if not args.quiet:
            status = "interrupted" if interrupted and each.status == "incomplete" else each.status
            note(f"{each.source}: {status} after {span(each.seconds)}: {changes_of(each)}")
            if each.failures:
                note(causes(each.failures))
            if lost := [deletion for deletion in each.deletions if deletion.reason is not Reason.DUPLICATE]:
                note(f"Deleted:\n{causes(_by_reason(lost))}")
            if guesses := [skip for skip in each.skips if skip.reason in GUESSES]:
                note(f"Left out on our own judgement:\n{causes(guesses)}")
        if each.held:
            note("Held back from deletion:")
            note(table([(held.reason, held.url or held.id) for held in each.held[:_MOST_HELD]], indent="  "))
            if len(each.held) > _MOST_HELD:
                note(f"  and {len(each.held) - _MOST_HELD:,} more, which --json lists")
        for warning in each.warnings:
            warn(warning)
        if each.error:
            complain(one_line(f"{each.source}: {each.error}" if report.sources else each.error))
    if not args.quiet and (steps := _next_steps(report, args)):
        width = max(map(len, steps))
        note("\n".join(["Next:", *(f"  {purpose:{width}}  {line}" for purpose, line in steps.items())]))


def _next_steps(report: Report, args: Namespace) -> dict[str, str]:
    reports = report.sources or (report,)
    steps = {}
    if held := [each.source for each in reports if each.held]:
        only = [word for address in args.only for word in ("--only", address)]
        example = next(deletion for each in reports for deletion in each.held)
        steps["look into a deletion"] = command(args, "why", example.url or example.id)
        steps["apply the deletions"] = command(args, "crawl", *held, *only, "--allow-mass-delete", config=True)
    if unfinished := [each.source for each in reports if each.status == "incomplete"]:
        steps["resume"] = command(args, *_same_run(args, unfinished), config=True)
    if report.discovered and not unfinished:
        steps["review"] = command(args, "tree", *([report.source] if report.source else []))
        steps["leave parts out"] = command(args, "exclude", "/branch/*")
        steps["read the rest"] = command(args, "extract", config=True)
    elif report.added + report.updated + report.unchanged:
        if args.output is None:
            steps["get the documents"] = command(args, "export", "-o", "documents.jsonl")
    elif report.status == "complete" and report.skipped:
        steps["see what was skipped"] = command(args, "tree", *([report.source] if report.source else []))
    for each in reports:
        refusal = re.fullmatch(r"cannot fetch \S+: (HTTP \d+).*", each.error or "")  # of a website's start page
        if refusal and (wanted := _CREDENTIALS.get(refusal[1])):
            steps["give credentials"] = f"{command(args, 'crawl', each.source, config=True)} {wanted}"
        if _is_behind_a_login(each):
            login = "--login-url URL --login-user NAME --login-password-env VARIABLE  (or --session-file)"
            steps["sign in"] = f"{command(args, 'crawl', each.source, config=True)} {login}"
        if scans := sum(failure.count for failure in each.failures if _is_unread_scan(failure)):
            again = command(args, "crawl", each.source, "--ocr", config=True)
            steps[f"read {counted(scans, 'scanned file')}"] = f"{again}  (needs the 'ocr' extra)"
    if report.failures and report.status != "failed":
        steps["look into a failure"] = command(args, "why", report.failures[0].example)
    return steps


def _is_behind_a_login(report: Report) -> bool:
    return not pages_read(report) and any(each.reason is Reason.LOGIN for each in (*report.failures, *report.skips))


def _is_unread_scan(failure: Failure) -> bool:
    """Whether OCR has yet to be tried on it."""
    return failure.reason == Reason.SCANNED and "OCR finds" not in failure.detail


def _same_run(args: Namespace, names: Sequence[str]) -> list[str]:
    """A run resumes only in the mode that it began in."""
    if "discovered" in args:
        return ["extract", *names, *["--offline"] * args.offline]
    modes = {"--quick": args.quick, "--full": args.full, "--no-extract": not args.extract}
    only = [word for address in args.only for word in ("--only", address)]
    return ["crawl", *names, *(flag for flag, chosen in modes.items() if chosen), *only]
