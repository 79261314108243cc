"""From the facts about a URL, and what is stored, to its outcome. Nothing else decides that a page is gone."""

from asynccrawl.errors import HttpError
from asynccrawl.extraction.sniffing import HTML
from asynccrawl.model import Reason, State
from asynccrawl.net.response import Response
from asynccrawl.sources.website import robots, soft_errors, stand_ins
from asynccrawl.sources.website.facts import Facts, Redirect
from asynccrawl.sources.website.fetch import FORM_STANDS_IN, Validators
from asynccrawl.sources.website.parsed import BRIEF, Parsed
from asynccrawl.sources.website.scope import EXCLUDED, FORBIDDEN, Refusal
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import SITEMAP_PREFIX, host_of, path_of
from asynccrawl.sources.website.soft_errors import A_LINE, MAINTENANCE, OUTAGE
from asynccrawl.sources.website.stand_ins import doubted
from asynccrawl.store.doubts import BLANK, NOTICE
from asynccrawl.store.outcomes import DEAD_END, NO_LINKS, Children, Edge, NodeRow, Outcome, Outlinks, Verdict
from asynccrawl.store.records import is_named_after

_CHALLENGE = "a bot challenge stands in for the page"


def classify(node: NodeRow, facts: Facts, settings: Website) -> Outcome:
    match answer := facts.answer:
        case Refusal():
            return refused(answer)
        case Redirect():
            outcome = _redirected(node, answer, facts)
        case Response(status=304) if node.version:
            return Outcome(Verdict.NOT_MODIFIED, version=facts.digest and Validators.of(answer, facts.digest).dump())
        case Response() if not answer.ok or answer.status == 206:
            outcome = _unsuccessful(node, answer)
        case Response() if soft_errors.has_challenge_header(answer.headers):
            return Outcome(Verdict.UNAVAILABLE, Reason.CHALLENGE, _CHALLENGE)
        case Response() if facts.page:
            outcome = _read(node, answer, facts.page, facts, settings)
        case _:
            outcome = Outcome(Verdict.UNAVAILABLE, Reason.EMPTY, "the answer has no body")
            if facts.stored or facts.stored_links:
                believed = outcome.replace(verdict=Verdict.GONE, links=NO_LINKS)
                outcome = doubted(node, facts, Reason.EMPTY, outcome.detail, BLANK) or believed
    if outcome.verdict is Verdict.GONE and facts.site_is_down and node.mime_type and not facts.is_start:
        # If the start page fails, other failures say nothing about those pages.
        return Outcome(Verdict.UNAVAILABLE, outcome.reason, outcome.detail)
    return outcome


def refused(refusal: Refusal) -> Outcome:
    """A rule against a page deletes it. Settings that merely cover less do not."""
    verdict = Verdict.GONE if refusal in (FORBIDDEN, EXCLUDED) else Verdict.REFUSED
    return Outcome(verdict, refusal.reason, refusal.detail, NO_LINKS if refusal == FORBIDDEN else DEAD_END)


def heeded_directives(settings: Website) -> set[str]:
    return set() if settings.ignore_robots else {"nofollow"} if settings.ignore_noindex else {"nofollow", "noindex"}


def detour(source: str, redirect: Redirect, *, is_known: bool) -> Reason | None:
    """Whether a redirect leads to a sign-in or maintenance page, which says nothing about the page that gave it.

    For a known page either the target's name or its content is enough. For a new one it takes both.
    """
    named, target = soft_errors.named_detour(source, redirect.key), redirect.target
    if not target or bool(named) == is_known:
        return named
    is_outage = len(target.text) <= BRIEF and bool(OUTAGE.search(target.text))
    if named:
        asks = target.asks_for_password or soft_errors.WAY_BACK.search(redirect.url)
        return named if is_outage or asks or len(target.text) < A_LINE else None
    if target.is_login_form and not is_outage:
        return Reason.LOGIN
    # A page that would send the reader back is a gate, such as for consent or age.
    is_gate = len(target.text) <= BRIEF and soft_errors.leads_back(redirect.url, path_of(source))
    return Reason.HTTP_ERROR if is_outage or is_gate else None


def _redirected(node: NodeRow, redirect: Redirect, facts: Facts) -> Outcome:
    is_known = node.mime_type is not None or node.state in (State.CRAWLED, State.DISCOVERED)
    may_be_detour = redirect.kind in ("temporary", "script") or (redirect.kind == "refresh" and is_known)
    may_be_detour |= redirect.kind == "permanent" and bool(soft_errors.WAY_BACK.search(redirect.url))
    if may_be_detour and (reason := detour(node.key, redirect, is_known=is_known)):
        target = redirect.url.partition("?")[0]
        if reason is Reason.LOGIN:  # like a 401, it is never evidence
            verdict = Verdict.SKIPPED if _is_guessed(node) else Verdict.UNAVAILABLE
            return Outcome(verdict, reason, f"it redirects to {target}")
        if doubt := doubted(node, facts, reason, f"it redirects to {target}", NOTICE + target):
            return doubt
    if facts.faults and facts.faults.outages:
        return Outcome(Verdict.UNAVAILABLE, *facts.faults.cause)
    ends_well = redirect.status is not None and (redirect.status < 300 or redirect.status in (404, 410))
    is_gone = redirect.kind in ("permanent", "refresh") or (ends_well and node.kind != "sitemap" and not facts.faults)
    alias = Children(Edge.ALIAS, node.kind, {redirect.key: redirect.url})
    links = Outlinks([alias], complete=is_gone, revisit=redirect.revisit)
    return Outcome(Verdict.GONE if is_gone else Verdict.SKIPPED, Reason.REDIRECT, redirect.url, links)


def _unsuccessful(node: NodeRow, answer: Response) -> Outcome:
    is_missing = answer.status in (404, 410)  # such a page may carry a vendor's script like any other
    if soft_errors.has_challenge_header(answer.headers) or (
        not is_missing and soft_errors.has_challenge_script(answer.body)
    ):
        return Outcome(Verdict.UNAVAILABLE, Reason.CHALLENGE, f"{_CHALLENGE} (HTTP {answer.status})")
    if node.kind == "sitemap" and node.state == State.CRAWLED:
        is_missing = False  # until the next run: it may be being written, and its pages may have no other route
    verdict = Verdict.GONE if is_missing else Verdict.UNAVAILABLE
    if _is_guessed(node) and 400 <= answer.status < 429:
        verdict = Verdict.SKIPPED
    detail = HttpError(answer.status).detail
    return Outcome(verdict, Reason.HTTP_ERROR, detail, Outlinks(complete=is_missing), status=answer.status)


def _is_guessed(node: NodeRow) -> bool:
    """Most hosts have no /sitemap.xml, and some say so with a 403 or with their sign-in page."""
    return node.key.startswith(SITEMAP_PREFIX) and path_of(node.key).rstrip("/") == "/sitemap.xml" and not node.version


def _read(node: NodeRow, answer: Response, page: Parsed, facts: Facts, settings: Website) -> Outcome:
    """The outcome of a successful answer."""
    if page.refresh:
        return _redirected(node, Redirect("refresh", *page.refresh), facts)
    has_own_links = page.size > BRIEF or any(host_of(key) in ("", host_of(node.key)) for key in page.links.urls)
    if page.has_challenge or (not has_own_links and soft_errors.CHALLENGE_TITLE.fullmatch(page.title)):
        return Outcome(Verdict.UNAVAILABLE, Reason.CHALLENGE, _CHALLENGE)

    in_headers = robots.of_headers(answer.headers)
    heeded = heeded_directives(settings)
    directives = heeded & (page.robots | in_headers)
    if "nofollow" in directives:
        links = Outlinks([page.links.mentioned(Reason.NOT_FOLLOWED, "nofollow")], complete=not facts.faults)
    else:
        links = Outlinks([page.links, *page.recordings], complete=not facts.faults)
    if page.is_sign_in:
        if (stored := facts.stored) and (stored.title != page.title or len(stored.text) > A_LINE):
            return Outcome(Verdict.UNAVAILABLE, Reason.LOGIN, FORM_STANDS_IN)  # like a 401, it is never evidence
        return Outcome(Verdict.GONE, Reason.LOGIN, "it is only a login form", links.replace(complete=False))
    if excuse := stand_ins.refusal(node, page, facts, links) or stand_ins.lost_code(page, facts):
        return excuse
    if facts.stock and (stock := _stock(node, page, facts)):
        return stock
    if facts.stock and node.depth > 1 and not is_named_after(node.key, page.title):
        links = Outlinks([page.links.only(facts.stock.links)], complete=True)  # its relative links would never end
    if stand_in := stand_ins.rendered(node, page, facts, links) or stand_ins.served(node, page, facts):
        return stand_in
    if page.is_shell:
        return Outcome(Verdict.UNAVAILABLE, *page.error or (Reason.NEEDS_BROWSER, ""), links.replace(complete=False))

    # A header can go while the validators stay, and content can change behind a shell that does not.
    validators = Validators.of(answer, facts.digest)
    if facts.faults is not None:
        validators = Validators(marks=facts.faults.marks, rendered=True)
    awaits_browser = page.has_gap and settings.render == "auto"
    version = None if heeded & in_headers or awaits_browser else validators.dump()
    if "noindex" in directives:
        return Outcome(Verdict.GONE, Reason.NOINDEX, "", links, version=version)
    if page.error and page.error[0] not in (Reason.UNSUPPORTED_TYPE, Reason.LANGUAGE):
        return Outcome(Verdict.UNAVAILABLE, *page.error)
    if page.error:
        return Outcome(Verdict.SKIPPED, *page.error, links, version=version)
    if page.mime_type != HTML and not settings.documents:
        return Outcome(Verdict.SKIPPED, Reason.UNSUPPORTED_TYPE, "documents are off", links, version=version)
    if not page.record:
        return Outcome(Verdict.DISCOVERED, links=links)
    if settings.types and not settings.accepts("page" if page.mime_type == HTML else "web_file", page.mime_type):
        return Outcome(
            Verdict.SKIPPED, Reason.UNSUPPORTED_TYPE, "not one of the source's types", links, version=version
        )
    return Outcome(Verdict.STORED, links=links, record=page.record, version=version)


def _stock(node: NodeRow, page: Parsed, facts: Facts) -> Outcome | None:
    """Judge a page that the host also gives for URLs that cannot exist. None if it is a page all the same."""
    assert facts.stock
    stored = facts.stored
    is_retitled = stored is not None and stored.title != page.title
    if page.size <= BRIEF and MAINTENANCE.search(page.brief) and (not stored or is_retitled):
        return Outcome(Verdict.UNAVAILABLE, Reason.STAND_IN, "a maintenance notice is the answer to every URL")
    if facts.is_start or path_of(node.key) == "/":  # many hosts fall back to their home page
        is_parked = (
            facts.stored_links and page.links.urls.keys().isdisjoint(facts.stored_links) and facts.trust != "only"
        )
        return (
            Outcome(Verdict.UNAVAILABLE, Reason.STAND_IN, "one notice is the answer to every URL")
            if is_parked
            else None
        )
    belongs_here = page.canonical == node.key or (not page.canonical and is_named_after(node.key, page.title))
    belongs_elsewhere = page.canonical or page.size < A_LINE or (node.reason == Reason.SOFT_404 and not facts.trust)
    if facts.stock.is_error or is_retitled or (belongs_elsewhere and not belongs_here):
        # An app that cannot get its data or its code shows the same apology for every URL.
        if (faults := facts.faults) and faults.novel and node.reason != Reason.SOFT_404 and facts.trust != "only":
            if faults.has_new_outage:
                return Outcome(Verdict.UNAVAILABLE, *faults.cause)
            if stored and (doubt := doubted(node, facts, *faults.cause, stand_ins.notice(page))):
                return doubt
        links = Outlinks([page.links.only(facts.stock.links)], complete=True)
        return Outcome(Verdict.GONE, Reason.SOFT_404, "the same page as for a URL that cannot exist", links)
    return None  # duplicates leave one copy of it
