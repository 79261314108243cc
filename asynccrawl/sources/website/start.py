"""Finding out where a site is: its start URL is resolved again on every run."""

from typing import NamedTuple

from asynccrawl.errors import HttpError, NodeError, SourceError
from asynccrawl.model import Reason
from asynccrawl.net import urls
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Request
from asynccrawl.sources.visitor import Context
from asynccrawl.sources.website.classify import detour
from asynccrawl.sources.website.facts import Redirect
from asynccrawl.sources.website.fetch import Fetcher, RobotsUnavailable
from asynccrawl.sources.website.pages import Pages
from asynccrawl.sources.website.parsed import PageOptions
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import Site
from asynccrawl.sources.website.soft_errors import named_detour
from asynccrawl.store.sources import SourceState


class Start(NamedTuple):
    url: str
    """Where the site's first page is."""
    error: NodeError | None = None
    """Why it could not be had. Pages known from earlier runs can still be checked."""


async def resolve_start(settings: Website, fetcher: Fetcher, context: Context) -> Start:
    state = context.source.state
    known = state.start if state.given == settings.url else None
    first = _first_url(settings, context) if known else settings.url
    home = Site(urls.origin(first))
    given, moved_to = home.locate(first)
    # The site may be at any of `homes`. A temporary redirect may also pass through the hosts that one did before.
    homes, is_permanent = {home.host, _host(known or settings.url)}, True

    def check(redirect: Response) -> None:
        nonlocal is_permanent, moved_to
        target = redirect.location or ""
        is_permanent &= redirect.permanent
        is_away = _host(target) not in homes and _host(target) not in state.passed
        if is_away and not is_permanent and (reason := named_detour(given, home.locate(target)[0])):
            raise _detour(reason, target)
        if settings.has_credentials and not urls.shares_credentials(settings.url, target):
            raise _keeps_credentials(settings, target)
        if not known or (redirect.permanent and _host(redirect.url) in homes):
            homes.add(_host(target))
        elif is_away:
            raise _cannot_move(first, target)
        moved_to = target.partition("#")[0] if is_permanent else moved_to

    key = known and Site(urls.origin(known)).locate(known)[0]
    node = (await context.recall([key])).get(key) if key and not context.controls.only else None
    try:
        version = (node.version or node.archived) if node else None
        url, answer, redirects = await fetcher.fetch(Request(moved_to), version, check)
        url = url.partition("#")[0]
        if url != known and not isinstance(answer, Response) and not is_permanent:
            if reason := named_detour(given, home.locate(url)[0]):
                raise _detour(reason, url)
            if known:
                raise NodeError(Reason.REDIRECT, f"it redirects to {url}, which robots.txt forbids")
        elif url != known and isinstance(answer, Response):
            if not is_permanent:
                options = PageOptions(settings.name, home, settings.extraction, settings.audience)
                target = await Pages(settings, fetcher, context.runner, options).glance(answer) if answer.ok else None
                redirect = Redirect("temporary", home.locate(url)[0], url, answer.status, target)
                if reason := detour(given, redirect, is_known=bool(known)):
                    raise _detour(reason, url)
            if known and answer.status >= 400:  # an error page is no place to move to
                raise HttpError(answer.status)
    except RobotsUnavailable as error:
        raise SourceError(error.detail) from None
    except NodeError as error:
        return Start(known or (moved_to if is_permanent and error.reason is not Reason.REDIRECT_LOOP else first), error)
    if _host(url) not in homes:
        raise _cannot_move(first, url)
    if isinstance(answer, Response):
        fetcher.hold(answer)
    # A short link leads to another path, and may be pointed elsewhere at any time.
    has_kept_path = bool(known) and Site(urls.origin(moved_to)).locate(moved_to)[0] == given
    if known and has_kept_path and _host(known) == home.host != _host(moved_to):
        context.warn(f"the site has moved from {home.host} to {_host(moved_to)}")
        state.former.append(home.host)
        if given == "/":
            state.aliases.append(home.host)
    _forget_hosts_in_scope(state, settings, _host(url))
    state.moved_to = moved_to if has_kept_path and _host(settings.url) in state.former else None
    state.on_intranet = context.http.transport.guard.on_intranet
    state.given, state.start = settings.url, Site(urls.origin(url)).locate(url)[1]
    state.passed = sorted({_host(each.url) for each in redirects})
    route = Site(home.origin, routes=True).locate(settings.url)[1].partition("#")[2]
    return Start(f"{url}#{route}" if route else url)


def _first_url(settings: Website, context: Context) -> str:
    """A domain that the site has left is not asked again, since it may lapse, or get another owner."""
    state = context.source.state
    if not state.moved_to or context.controls.rebuild:
        return settings.url
    if settings.has_credentials:
        raise _keeps_credentials(settings, state.moved_to)
    context.http.transport.guard.on_intranet |= state.on_intranet and not settings.public_only
    return state.moved_to


def _forget_hosts_in_scope(state: SourceState, settings: Website, host: str) -> None:
    """The site may have moved back. And with subdomains, a host beside it has pages of its own."""
    domain = urls.site(host) if settings.subdomains else None
    state.former = sorted({each for each in state.former if each != host and urls.site(each) != domain})
    state.aliases = [each for each in state.former if each in state.aliases]


def _host(url: str) -> str:
    return Site(urls.origin(url)).host


def _detour(reason: Reason, url: str) -> NodeError:
    return NodeError(reason, f"it redirects to {url.partition('?')[0]}")


def _cannot_move(start: str, target: str) -> SourceError:
    return SourceError(f"{start} redirects for now to {urls.origin(target)}; only a 301 or 308 moves a source")


def _keeps_credentials(settings: Website, target: str) -> SourceError:
    return SourceError(
        f"{settings.url} redirects to {urls.origin(target)}, and credentials go only to their own origin:"
        " if the site has moved, crawl it there with the same --name"
    )
