"""Answers that may stand in for a page while its server is broken. None of them replaces what is stored at once."""

import re
from collections.abc import Collection

from asynccrawl.extraction.sniffing import BINARY_TYPES, HTML
from asynccrawl.model import Reason, digest
from asynccrawl.sources.website import soft_errors
from asynccrawl.sources.website.facts import Facts
from asynccrawl.sources.website.media.players import is_recording_type
from asynccrawl.sources.website.parsed import BRIEF, Parsed
from asynccrawl.sources.website.scope import names_document
from asynccrawl.sources.website.site import path_of
from asynccrawl.sources.website.soft_errors import A_LINE, OUTAGE, notice_digest
from asynccrawl.store.doubts import BLANK, EDIT, NOTICE, STUB
from asynccrawl.store.outcomes import STRIKES, NodeRow, Outcome, Outlinks, Verdict


def served(node: NodeRow, page: Parsed, facts: Facts) -> Outcome | None:
    """Doubt an answer that would lose what is stored, and looks like a broken server."""
    stored, links, doubt = facts.stored, page.links.urls, NOTICE
    if not is_file(node) and (page.size > BRIEF or page.is_shell or not (stored or facts.stored_links)):
        return None
    if is_file(node):
        cause = "the file has become an HTML page" if page.mime_type == HTML else None
    elif page.mime_type != HTML:
        cause = "the page has become a scrap of text" if node.mime_type == HTML else None
    elif stored and OUTAGE.search(page.brief) and not OUTAGE.search(f"{stored.title}\n{stored.text}"):
        cause = "the page has become a notice of an error or of maintenance"
        doubt = EDIT if _keeps_frame(page, facts.stored_links) else NOTICE
    elif not links and not page.size and (not stored or stored.text):
        return doubted(node, facts, Reason.STAND_IN, "the page has become blank", BLANK)
    elif facts.stored_links and not links and page.size < min(A_LINE, len(stored.text) / 3 if stored else A_LINE):
        cause = "the page has lost all its links and nearly all its text"
    elif _is_another_page(page, facts):
        return doubted(node, facts, Reason.STAND_IN, "the page has become a short notice", STUB + digest(page.brief))
    else:
        return None
    return doubted(node, facts, Reason.STAND_IN, cause, doubt + notice_digest(page.brief)) if cause else None


def _is_another_page(page: Parsed, facts: Facts) -> bool:
    """Whether a few other words, with another title or without the navigation, have replaced the stored page."""
    if not (stored := facts.stored) or page.size == len(stored.text) or page.size >= max(A_LINE, len(stored.text) / 3):
        return False
    return stored.title != page.title or not _keeps_frame(page, facts.stored_links)


def _keeps_frame(page: Parsed, stored_links: Collection[str]) -> bool:
    if not stored_links:
        return bool(page.links.urls) or page.has_title
    return len(page.links.urls.keys() & stored_links) >= min(3, len(stored_links) / 2)


def refusal(node: NodeRow, page: Parsed, facts: Facts, links: Outlinks) -> Outcome | None:
    """An app whose server refuses it a page's data says so in a few words. That is the page's own 401 or 403."""
    if not (facts.faults and facts.faults.refused and soft_errors.says_refused(page.brief.partition("\n")[2])):
        return None
    # Many apps are refused something on every page. So the request must be for this one, or have cost it its text.
    name = path_of(node.key).rstrip("/").rpartition("/")[2]
    own = [url for url in facts.faults.refused if name in re.split("[/?=&.]", url)[3:] and name]
    if not (own or (facts.stored and page.size < len(facts.stored.text) / 2)):
        return None
    url = own[0] if own else next(iter(facts.faults.refused))
    status, (reason, detail) = facts.faults.refused[url], facts.faults.cause_at(url)
    reason = Reason.LOGIN if status == 401 else reason
    return Outcome(Verdict.UNAVAILABLE, reason, detail, links.replace(complete=False), status=status)


def lost_code(page: Parsed, facts: Facts) -> Outcome | None:
    """Many sites lack a script and do well without it. An app that needed it apologises."""
    if facts.faults and facts.faults.lost_code and page.size < A_LINE and OUTAGE.search(page.brief):
        return Outcome(Verdict.UNAVAILABLE, *facts.faults.cause_at(facts.faults.lost_code[0]))
    return None


def rendered(node: NodeRow, page: Parsed, facts: Facts, links: Outlinks) -> Outcome | None:
    """An app whose server is down still answers 200. It shows an apology, or nothing, which must not be stored."""
    if (faults := facts.faults) is None:
        return None
    if page.size <= BRIEF and (named := next((url for url in faults.all if url in page.brief), None)):
        return Outcome(Verdict.UNAVAILABLE, *faults.cause_at(named))  # it shows the error of its own request
    size_before = len(facts.stored.text) if facts.stored else 0
    is_menu = not page.size and not size_before and page.links.urls
    is_empty = page.is_blank and faults.was_shell and not is_menu
    is_cut_short = is_empty or page.size < size_before / 2
    if faults.outages and (is_cut_short or (page.size < A_LINE and not 0 < page.size == size_before)):
        return Outcome(Verdict.UNAVAILABLE, *faults.cause)
    if is_empty and not size_before:
        cause = faults.cause if faults else (Reason.EMPTY, "its scripts showed nothing")
        return Outcome(Verdict.UNAVAILABLE, *cause, links.replace(complete=False))
    if faults and is_cut_short:
        return doubted(node, facts, *faults.cause, BLANK if is_empty else notice(page))
    return doubted(node, facts, Reason.EMPTY, "its scripts showed nothing", BLANK) if is_empty else None


def notice(page: Parsed) -> str:
    return NOTICE + notice_digest(page.brief)


def doubted(node: NodeRow, facts: Facts, reason: Reason, detail: str, doubt: str) -> Outcome | None:
    """None if the answer is to be believed: store/doubts.py counts the runs that it takes."""
    if facts.trust == "rebuild":
        doubt = doubt.replace(NOTICE, EDIT, 1)
    # A notice that is believed at last is not doubted again on other grounds.
    is_believed = node.strikes >= STRIKES and node.doubt in (doubt, notice(facts.page) if facts.page else doubt)
    if facts.trust == "only" or (facts.trust and doubt == BLANK) or is_believed:
        return None
    detail += f"; it is believed after {STRIKES} runs, or at once with --only"
    return Outcome(Verdict.UNAVAILABLE, reason, detail, doubt=doubt)


def is_file(node: NodeRow) -> bool:
    if node.mime_type in (None, HTML):
        return False
    is_binary = node.mime_type in BINARY_TYPES.values() or is_recording_type(node.mime_type)
    return is_binary or names_document(node.key)
