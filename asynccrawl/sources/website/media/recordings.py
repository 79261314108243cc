"""Visiting a recording: its captions if it has any, and otherwise its sound."""

import asyncio
import mimetypes
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import aiofiles
import msgspec

from asynccrawl.errors import MissingExtra, NodeError
from asynccrawl.model import Reason
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Request
from asynccrawl.sources.visitor import Context
from asynccrawl.sources.website.classify import Facts, Redirect, classify
from asynccrawl.sources.website.fetch import Fetcher, Validators
from asynccrawl.sources.website.media.jobs import Recording, from_captions, from_sound
from asynccrawl.sources.website.media.players import KIND, Player, is_recording_type
from asynccrawl.sources.website.parsed import PageOptions
from asynccrawl.sources.website.scope import Refusal, Scope
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.soft_errors import named_detour
from asynccrawl.store.outcomes import NodeRow, Outcome, Verdict

_AS_STORED = {"Accept": "*/*", "Accept-Encoding": "identity"}
_GLIMPSE_BYTES = 1024


class Recordings:
    def __init__(
        self, settings: Website, context: Context, fetcher: Fetcher, scope: Scope, options: PageOptions
    ) -> None:
        self._settings = settings
        self._context = context
        self._fetcher = fetcher
        self._scope = scope
        self._options = options
        self._turn = asyncio.Lock()  # one transcription keeps every core busy, and one file is enough on disk

    async def is_at(self, url: str) -> bool:
        """Whether a URL with no telling name gives video or audio."""
        answer = await self._glimpse(url)
        return isinstance(answer, Response) and is_recording_type(answer.headers.get("Content-Type"))

    async def visit(self, node: NodeRow, url: str, version: str | None) -> Outcome:
        player = msgspec.json.decode(node.payload, type=Player) if node.kind == KIND and node.payload else Player()
        if player.captions and (track := await self._track(player.captions)):
            if not isinstance(answer := await self._glimpse(url), Response) or not answer.ok:
                return classify(node, Facts(answer), self._settings)
            recording = self._recording(node, url, answer, player)
            deadline = self._settings.extraction_timeout
            if outcome := await self._context.runner.run(from_captions, track, recording, deadline=deadline):
                return outcome
        if not find_spec("faster_whisper"):
            self._context.warn(f"some recordings were not read: {(missing := MissingExtra('media', 'transcribing'))}")
            raise NodeError(Reason.UNSUPPORTED_TYPE, str(missing))
        async with self._turn:
            with TemporaryDirectory(prefix="asynccrawl-") as folder:
                return await self._listen(node, url, version, player, Path(folder, "recording"))

    async def _listen(self, node: NodeRow, url: str, version: str | None, player: Player, path: Path) -> Outcome:
        limits, hashed = self._settings.transcription, sha256()
        async with aiofiles.open(path, "wb") as file:

            async def keep(chunk: bytes) -> None:
                hashed.update(chunk)
                await file.write(chunk)

            try:
                answer = await self._get(
                    Request(url, max_bytes=limits.max_bytes, timeout=limits.timeout, into=keep), version
                )
            except OSError as error:
                raise NodeError(Reason.TOO_LARGE, f"it cannot be kept on disk: {error.strerror}") from None
        if not isinstance(answer, Response) or answer.status != 200:
            return classify(node, Facts(answer), self._settings)
        current = Validators.of(answer, hashed.hexdigest())
        if Validators.load(version).digest == current.digest:
            return Outcome(Verdict.NOT_MODIFIED, version=current.dump())
        recording = self._recording(node, url, answer, player)
        outcome = await self._context.runner.run(from_sound, path, limits, recording, deadline=limits.timeout)
        return outcome.replace(version=current.dump())

    async def _track(self, url: str) -> bytes | None:
        """None if the track is missing or off limits. A passing fault is no reason to spend an hour listening."""
        answer = self._refuse(url) or await self._get(Request(url))
        if not isinstance(answer, Response) or answer.status in (401, 403, 404, 410):
            return None
        return answer.raise_for_status().body

    async def _glimpse(self, url: str) -> Response | Redirect | Refusal:
        return await self._get(Request(url, max_bytes=_GLIMPSE_BYTES, truncate=True))

    async def _get(self, request: Request, version: str | None = None) -> Response | Redirect | Refusal:
        """Follow redirects within the site: a recording often has a signed address that never comes again."""
        site = self._scope.site

        def check(redirect: Response) -> Refusal | None:
            url = redirect.location or ""
            if reason := named_detour(site.locate(request.url)[0], site.locate(url)[0]):
                raise NodeError(reason, f"it redirects to {url.partition('?')[0]}")
            return self._refuse(url)

        url, answer, redirects = await self._fetcher.fetch(request.replace(headers=_AS_STORED), version, check)
        if redirects and isinstance(answer, Refusal):
            return Redirect("permanent" if redirects[-1].permanent else "temporary", *site.locate(url))
        return answer

    def _refuse(self, url: str) -> Refusal | None:
        key, url = self._scope.site.locate(url)
        is_wanted = self._scope.covers(key) and not self._scope.excludes(key, url)
        return None if is_wanted else Refusal(Reason.OUT_OF_SCOPE, url)

    def _recording(self, node: NodeRow, url: str, answer: Response, player: Player) -> Recording:
        label = answer.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        mime_type = label if is_recording_type(label) else mimetypes.guess_type(url.partition("?")[0])[0]
        return Recording(node.key, url, mime_type or "video/mp4", player, self._options)
