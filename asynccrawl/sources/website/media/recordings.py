"""Visiting a recording: its captions if it has any, and otherwise its sound."""

import asyncio
import mimetypes
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import aiofiles
import msgspec

from asynccrawl.errors import MissingExtra, NodeError
from asynccrawl.extraction.sniffing import HTML, sniff
from asynccrawl.extras import has_extra
from asynccrawl.model import Reason
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Request
from asynccrawl.sources.visitor import Context
from asynccrawl.sources.website import robots
from asynccrawl.sources.website.classify import classify, heeded_directives
from asynccrawl.sources.website.facts import Facts, Redirect
from asynccrawl.sources.website.fetch import Fetcher, Validators
from asynccrawl.sources.website.media.jobs import Recording, from_captions, from_sound
from asynccrawl.sources.website.media.players import Player, best_first, is_recording_type
from asynccrawl.sources.website.parsed import PageOptions
from asynccrawl.sources.website.scope import Refusal, Scope
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.soft_errors import named_detour
from asynccrawl.store import listings
from asynccrawl.store.outcomes import NO_LINKS, NodeRow, Outcome, Verdict

_AS_STORED = {"Accept": "*/*", "Accept-Encoding": "identity"}
_GLIMPSE_BYTES = 1024
_FROM_CAPTIONS = Validators(marks=["captions"]).dump()


@dataclass
class Recordings:
    settings: Website
    context: Context
    fetcher: Fetcher
    scope: Scope
    options: PageOptions
    visit_page: Callable[[NodeRow, str, None], Awaitable[Outcome]]
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """One transcription keeps every core busy, and one file is enough on disk."""

    async def is_at(self, url: str) -> bool:
        """Whether a URL with no telling name gives video or audio."""
        answer = await self._glimpse(url)
        return isinstance(answer, Response) and is_recording_type(answer.headers.get("Content-Type"))

    async def visit(self, node: NodeRow, url: str, version: str | None) -> Outcome:
        if node.mime_type and not node.pending:  # nothing leads to it, so it only matters whether it answers
            return await self._instead(node, url, await self._glimpse(url)) or Outcome(Verdict.UNCHECKED)
        payloads = await self.context.store.read(listings.of_live_parents, node.id)
        players = best_first(msgspec.json.decode(each, type=Player) for each in payloads)
        player, track = await self._first_with_track(players, is_stored=version == _FROM_CAPTIONS)
        can_listen = has_extra("media")
        if track is not None or node.reason == Reason.NOINDEX or (node.mime_type and not can_listen):
            answer = await self._glimpse(url)
            if outcome := await self._instead(node, url, answer):
                return outcome
        if track is not None:
            assert isinstance(answer, Response)
            job = track, self._recording(node, url, answer, player)
            if outcome := await self.context.runner.run(from_captions, *job, deadline=self.settings.extraction_timeout):
                return outcome.replace(version=_FROM_CAPTIONS)
            if version == _FROM_CAPTIONS:  # a guess at the sound must not replace them during an outage
                raise NodeError(Reason.UNREADABLE, f"{player.captions} gives no captions; --rebuild transcribes it")
        if not can_listen:
            self.context.warn(f"some recordings were not read: {(missing := MissingExtra('media', 'transcribing'))}")
            cause = f"{player.captions} gives no captions, and " if player.captions else ""
            raise NodeError(Reason.UNSUPPORTED_TYPE, f"{cause}{missing}")
        async with self._turn:
            with TemporaryDirectory(prefix="asynccrawl-") as folder:
                return await self._listen(node, url, version, player, Path(folder, "recording"))

    async def _listen(self, node: NodeRow, url: str, version: str | None, player: Player, path: Path) -> Outcome:
        limits, hashed, head = self.settings.transcription, sha256(), bytearray()
        titles = [player.title] if player.title else []
        version = version if list(Validators.load(version).marks) == titles else None
        async with aiofiles.open(path, "wb") as file:

            async def keep(chunk: bytes) -> None:
                hashed.update(chunk)
                head.extend(chunk[: _GLIMPSE_BYTES - len(head)])
                await file.write(chunk)

            try:
                answer = await self._get(
                    Request(url, max_bytes=limits.max_bytes, timeout=limits.timeout, into=keep), version
                )
            except OSError as error:
                raise NodeError(Reason.TOO_LARGE, f"it cannot be kept on disk: {error.strerror}") from None
        if outcome := await self._instead(node, url, answer, bytes(head)):
            return outcome
        if not isinstance(answer, Response) or answer.status != 200:
            return classify(node, Facts(answer), self.settings)
        current = Validators.of(answer, hashed.hexdigest()).replace(marks=titles)
        if Validators.load(version).digest == current.digest:
            return Outcome(Verdict.NOT_MODIFIED, version=current.dump())
        recording = self._recording(node, url, answer, player)
        outcome = await self.context.runner.run(from_sound, path, limits, recording, deadline=limits.timeout)
        return outcome.replace(version=current.dump())

    async def _instead(
        self, node: NodeRow, url: str, answer: Response | Redirect | Refusal, head: bytes = b""
    ) -> Outcome | None:
        """The outcome of an answer that is no recording to read. `head` is the start of a body that went to disk."""
        if not isinstance(answer, Response) or not (answer.ok or answer.status == 304):
            return classify(node, Facts(answer), self.settings)
        if "noindex" in heeded_directives(self.settings) & robots.of_headers(answer.headers):
            return Outcome(Verdict.GONE, Reason.NOINDEX, links=NO_LINKS)
        is_page = sniff(head or answer.body, None, None) == HTML  # such as a soft 404
        return await self.visit_page(node, url, None) if is_page else None

    async def _first_with_track(self, players: list[Player], *, is_stored: bool) -> tuple[Player, bytes | None]:
        """A page may still name a track that has gone, while another has the new one."""
        for url in dict.fromkeys(each.captions for each in players if each.captions):
            if (track := await self._track(url, is_stored=is_stored)) is not None:
                return next(each for each in players if each.captions == url), track
        return players[0], None

    async def _track(self, url: str, *, is_stored: bool) -> bytes | None:
        """None if the track is missing or off limits. A passing fault is no reason to spend an hour listening."""
        answer = self._refuse(url) or await self._get(Request(url))
        if not isinstance(answer, Response) or answer.status in (404, 410):
            return None
        if answer.status in (401, 403):
            return b"" if is_stored else None
        return answer.raise_for_status().body

    async def _glimpse(self, url: str) -> Response | Redirect | Refusal:
        return await self._get(Request(url, max_bytes=_GLIMPSE_BYTES, truncate=True))

    async def _get(self, request: Request, version: str | None = None) -> Response | Redirect | Refusal:
        """Follow redirects within the site: a recording often has a signed address that never comes again."""
        site = self.scope.site

        def check(redirect: Response) -> Refusal | None:
            url = redirect.location or ""
            if reason := named_detour(site.locate(request.url)[0], site.locate(url)[0]):
                raise NodeError(reason, f"it redirects to {url.partition('?')[0]}")
            return self._refuse(url)

        url, answer, redirects = await self.fetcher.fetch(request.replace(headers=_AS_STORED), version, check)
        if redirects and isinstance(answer, Refusal):
            return Redirect("permanent" if redirects[-1].permanent else "temporary", *site.locate(url))
        return answer

    def _refuse(self, url: str) -> Refusal | None:
        key, url = self.scope.site.locate(url)
        is_wanted = self.scope.covers(key) and not self.scope.excludes(key, url)
        return None if is_wanted else Refusal(Reason.OUT_OF_SCOPE, url)

    def _recording(self, node: NodeRow, url: str, answer: Response, player: Player) -> Recording:
        label = answer.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        mime_type = label if is_recording_type(label) else mimetypes.guess_type(url.partition("?")[0])[0]
        return Recording(node.key, url, mime_type or "video/mp4", player, self.options)
