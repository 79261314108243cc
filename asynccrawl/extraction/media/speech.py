"""Speech to text, with faster-whisper."""

from functools import lru_cache
from pathlib import Path

from faster_whisper import WhisperModel

from asynccrawl.errors import SourceError
from asynccrawl.extraction import memory
from asynccrawl.extraction.media.models import model_folder
from asynccrawl.extraction.media.sound import stretches
from asynccrawl.extraction.media.transcript import Cue


def transcribe(path: Path, model: str, language: str | None, max_seconds: float) -> tuple[list[Cue], str | None]:
    """Return what is said, and in which language. A model that cannot be used raises SourceError."""
    memory.lift()
    cues: list[Cue] = []
    for offset, sound in stretches(path, max_seconds):
        whisper = _load(model)
        if language and language not in whisper.supported_languages:
            raise SourceError(f"the speech model {model} does not know the language {language!r}")
        # Whisper invents words for silence and music, and repeats a mistake that it is reminded of.
        segments, heard = whisper.transcribe(sound, language, vad_filter=True, condition_on_previous_text=False)
        cues += (Cue(offset + float(each.start), offset + float(each.end), each.text.strip()) for each in segments)
        language = heard.language if cues else language
    return cues, language


@lru_cache(maxsize=1)
def _load(model: str) -> WhisperModel:
    try:
        return WhisperModel(str(model_folder(model)), device="cpu", compute_type="int8")
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise SourceError(f"cannot load the speech model {model}: {cause}") from None
