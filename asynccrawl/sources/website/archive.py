"""Turning an answer into what the archive keeps of it, and back."""

from collections.abc import Iterable

from multidict import CIMultiDict

from asynccrawl.model import Reason
from asynccrawl.net.response import Response
from asynccrawl.net.secrets import telltales
from asynccrawl.sources.website import robots
from asynccrawl.sources.website.browser.rendering import Rendering
from asynccrawl.sources.website.facts import Facts
from asynccrawl.sources.website.fetch import Validators
from asynccrawl.store.outcomes import NodeRow, Outcome, Verdict
from asynccrawl.store.records import Capture, compress

# Those that describe the body. Any other may carry a session, under whatever name its site chose.
_HEADERS = frozenset(
    {"cache-control", "content-disposition", "content-language", "content-type", "date", "etag", "expires"}
    | {"last-modified", "link", "server", "vary", "x-robots-tag"}
)
_TOKEN_LENGTH = 16  # a shorter cookie could turn up in a page by chance


def is_wanted(node: NodeRow, facts: Facts, outcome: Outcome) -> bool:
    """A body is kept if it gave a document or, where it replaces none, if other settings could make it give one."""
    if outcome.record:
        return True
    if node.mime_type or not (page := facts.page) or not page.mime_type or page.is_shell:
        return False
    is_unread = page.error is not None and outcome.reason is page.error[0] is not Reason.UNSUPPORTED_TYPE
    return is_unread or outcome.verdict is Verdict.DISCOVERED


def capture(facts: Facts, cookies: Iterable[str]) -> Capture:
    """`cookies` are the values that would let somebody else use the session, which a page may echo."""
    secrets = [*telltales(), *(each for each in cookies if len(each) >= _TOKEN_LENGTH)]

    def blanked(data: bytes) -> bytes:
        for secret in secrets:
            data = data.replace(secret.encode(errors="replace"), b"[secret]")
        return data

    answer = facts.shell or facts.answer
    assert isinstance(answer, Response)
    lines = (f"{name}: {value}" for name, value in answer.headers.items() if name.lower() in _HEADERS)
    # A header can go while the validators stay, so a 304 would not confirm such an answer.
    version = None if robots.of_headers(answer.headers) else Validators.of(answer).dump()
    head = blanked("\n".join(lines).encode(errors="surrogateescape"))
    kept = Capture(answer.url, answer.status, version, head, compress(blanked(answer.body)))
    if isinstance(rendering := facts.answer, Rendering):
        return kept.replace(address=rendering.address, dom=compress(blanked(rendering.body)))
    return kept


def response_of(kept: Capture) -> Response:
    """The server's answer."""
    return Response(kept.url, kept.status, CIMultiDict(kept.headers), kept.received)


def rendering_of(kept: Capture) -> Rendering | None:
    """What scripts made of the answer, if they were run."""
    if kept.address is None:
        return None
    headers = CIMultiDict(kept.headers)
    headers["Content-Type"] = kept.content_type or ""
    return Rendering(kept.url, kept.status, headers, kept.content, address=kept.address)
