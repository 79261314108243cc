"""Caption tracks: WebVTT, and the SubRip files that sites serve in its place."""

import re
from html import unescape

from asynccrawl.extraction.media.transcript import Cue
from asynccrawl.extraction.text.plain import as_text

_TIME = r"(?:\d{1,4}:)?\d\d?:\d\d(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME}).*\n?", re.MULTILINE)
_END_OF_CUE = re.compile(r"^$|^[ \t]*\d+[ \t]*\n\Z", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?[ \t]+([^<>]+)>")
_MARKUP = re.compile(r"</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}")


def read_captions(data: bytes) -> list[Cue]:
    _, *parts = _TIMING.split(as_text(data))
    cues: list[Cue] = []
    shown: list[str] = []
    speaker = None
    for start, end, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        payload = _END_OF_CUE.split(rest, maxsplit=1)[0]
        lines = [text for line in payload.split("\n") if (text := " ".join(unescape(_MARKUP.sub("", line)).split()))]
        # Rolling captions show the last line again above each new one.
        rolls = lines and shown and lines[0] == shown[-1] and _seconds(start) - cues[-1].end < 0.1
        text, shown = " ".join(lines[1:] if rolls else lines), lines
        if text and (voice := _VOICE.search(payload)) and voice[1] != speaker:
            speaker = voice[1]
            text = f"{unescape(speaker).strip()}: {text}"
        cues.append(Cue(_seconds(start), _seconds(end), text))
    return sorted((cue for cue in cues if cue.text), key=lambda cue: cue.start)


def _seconds(time: str) -> float:
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(time.replace(",", ".").split(":"))))
