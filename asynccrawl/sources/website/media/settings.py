"""How a website's video and audio become text."""

import re
from dataclasses import dataclass

from asynccrawl.declaration import EXTRACTION, Settings, not_blank, setting
from asynccrawl.errors import UsageError


def _check_language(code: str) -> None:
    if not re.fullmatch("[a-z]{2,3}", code):
        raise UsageError(f"a recording's language is a code such as 'en', not {code!r}")


@dataclass(frozen=True, kw_only=True)
class Transcription(Settings):
    """How recordings are transcribed. Needs the `media` extra."""

    model: str = setting(
        "openai/whisper-small",
        "a Whisper model: a name on Hugging Face, or a folder",
        "MODEL",
        check=not_blank,
        affects=EXTRACTION,
        group="browser",
        flag="--media-model",
    )
    language: str | None = setting(None, "what is spoken, if not detected", check=_check_language, affects=EXTRACTION)
    max_bytes: int = setting(2_000_000_000, "the largest recording", "SIZE", least=1)
    max_seconds: float = setting(4 * 3600, "the longest recording", "SECONDS", above=0)
    timeout: float = setting(4 * 3600, "time to download a recording, and again to transcribe it", "SECONDS", above=0)
