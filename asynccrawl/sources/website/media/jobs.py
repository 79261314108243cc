"""Making a recording's document, in a worker."""

from dataclasses import dataclass
from pathlib import Path

from asynccrawl.errors import NodeError
from asynccrawl.extraction.blocks import Reading
from asynccrawl.extraction.formats import assemble
from asynccrawl.extraction.media.captions import read_captions
from asynccrawl.extraction.media.transcript import Cue, passages
from asynccrawl.model import Reason
from asynccrawl.sources.website.media.players import Player
from asynccrawl.sources.website.media.settings import Transcription
from asynccrawl.sources.website.parsed import PageOptions
from asynccrawl.store.outcomes import NO_LINKS, Outcome, Verdict


@dataclass(frozen=True)
class Recording:
    key: str
    url: str
    mime_type: str
    player: Player
    options: PageOptions


def from_captions(track: bytes, recording: Recording) -> Outcome | None:
    """None if the track holds no captions."""
    return _outcome(recording, cues, recording.player.language) if (cues := read_captions(track)) else None


def from_sound(path: Path, settings: Transcription, recording: Recording) -> Outcome:
    from asynccrawl.extraction.media.speech import transcribe

    return _outcome(recording, *transcribe(path, settings.model, settings.language, settings.max_seconds))


def _outcome(recording: Recording, cues: list[Cue], language: str | None) -> Outcome:
    extraction = recording.options.extraction
    reading = Reading(passages(cues, extraction.paragraph_size), recording.player.title, language)
    if not reading.blocks:
        return Outcome(Verdict.SKIPPED, Reason.EMPTY, "nothing is said in it", links=NO_LINKS)
    try:
        document = assemble(reading, recording.mime_type, recording.url, extraction)
    except NodeError as error:  # it is in a language that the source does not keep
        return Outcome(Verdict.SKIPPED, error.reason, error.detail, links=NO_LINKS)
    return Outcome(Verdict.STORED, record=recording.options.record(recording.key, document), links=NO_LINKS)
