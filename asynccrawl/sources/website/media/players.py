"""The recordings that a page plays, each with what the page says of it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

from asynccrawl.model import Reason
from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.website.site import Site, host_of
from asynccrawl.store.outcomes import Children, Edge

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

KIND = "media"
# A colon marks a wiki's File: page.
RECORDING_ENDING = lazy_regex(r"/[^/:]*\.(mp[34]|m4[abv]|aac|wav|flac|og[agv]|opus|webm|mov|avi|mkv|wm[av]|flv)$", re.I)
_PLAYLIST_ENDING = lazy_regex(r"\.(m3u8|mpd)(\?|$)", re.IGNORECASE)


class Player(msgspec.Struct, frozen=True, omit_defaults=True):
    """A recording's payload in the store."""

    title: str | None = None
    captions: str | None = None
    """The URL of a track."""
    language: str | None = None
    """Of the captions."""


def is_recording_type(mime_type: str | None) -> bool:
    return (mime_type or "").lower().startswith(("video/", "audio/"))


def best_first(players: Iterable[Player]) -> list[Player]:
    """Rank those that play one recording by how much they say of it. There is always one."""
    return sorted(players, key=lambda each: (not each.captions, not each.title)) or [Player()]


def recordings(players: Iterable["LexborNode"], base: str, site: Site) -> Iterator[Children]:
    """A player's sources are one recording in several formats, so only one of them is followed."""
    described: defaultdict[str, list[Player]] = defaultdict(list)
    chosen: dict[str, str | None] = {}
    for player in players:
        addresses = (urls.join(base, src) for each in (player, *player.css("source")) if (src := each.attrs.get("src")))
        if not (sources := dict(site.locate(url) for url in addresses if url)):
            continue
        key = min(sources, key=lambda key: (bool(host_of(key)), bool(_PLAYLIST_ENDING.search(key))))
        chosen[key] = sources.pop(key)
        described[key].append(_describe(player, base))
        if sources:
            yield Children(
                Edge.MENTION, KIND, sources, reason=Reason.NOT_FOLLOWED, detail="its player has another source"
            )
    if chosen:
        payloads = {key: msgspec.json.encode(best_first(each)[0]).decode() for key, each in described.items()}
        yield Children(Edge.LINK, KIND, chosen, payloads, keeps_each=True)


def _describe(player: "LexborNode", base: str) -> Player:
    title = player.attrs.get("title") or player.attrs.get("aria-label")
    if not title and player.parent and (caption := player.parent.css_first("figcaption")):
        title = caption.text() if player.parent.tag == "figure" else None
    tracks = [each.attributes for each in player.css("track[src]")]
    tracks = [each for each in tracks if (each.get("kind") or "subtitles").lower() in ("captions", "subtitles")]
    # Captions are in the language spoken, and subtitles may be a translation.
    track = min(tracks, key=lambda each: ("default" not in each, each.get("kind") != "captions"), default={})
    captions = urls.join(base, src) if (src := track.get("src")) else None
    return Player(title and title[:1000], captions, track.get("srclang"))
