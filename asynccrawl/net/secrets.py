"""Values that must never be stored or shown."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from asynccrawl.errors import UsageError
from asynccrawl.regexes import lazy_regex

# Process-wide on purpose: a secret that any code has read may turn up in any exception's message.
_revealed: set[str] = set()
_SECRET_IN_URL = lazy_regex(
    r"://[^/:]*:.*@|[?;&\s].*(pass|pwd|secret|token|key|odbc_connect)[\w.-]*(=|%3D)", re.IGNORECASE
)


@dataclass(frozen=True)
class Secret:
    """`Secret(env="TOKEN")`, `Secret(file="token.txt")`, or the value itself. Only a reference is remembered."""

    value: str | None = field(default=None, repr=False)
    env: str | None = field(default=None, kw_only=True)
    file: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.value, self.env, self.file)) != 1:
            raise UsageError("a secret is one of: a value, env=NAME or file=PATH")

    def reveal(self) -> str:
        """Return the value, which is blanked in messages from then on. Raises `UsageError` if it cannot be read."""
        if self.env is not None:
            if not (value := os.environ.get(self.env, "")):
                raise UsageError(f"the environment variable {self.env} is not set")
        elif self.file is not None:
            try:
                data = Path(self.file).expanduser().read_bytes()
                value = data.decode(json.detect_encoding(data)).strip()
            except (OSError, UnicodeError) as error:
                cause = getattr(error, "strerror", "it is not UTF-8")
                raise UsageError(f"cannot read the secret in {self.file}: {cause}") from None
        else:
            value = self.value or ""
        conceal(value)
        return value


def reveal(value: Secret | str) -> str:
    return value.reveal() if isinstance(value, Secret) else value


def holds_secret(url: str) -> bool:
    """Whether the URL of a database or a proxy has a password, or a parameter that is named like one."""
    return bool(_SECRET_IN_URL.search(url))


def conceal(value: str) -> None:
    """Have this value blanked in messages, as for a token that a service has just issued."""
    password = value.rpartition("@")[0].rpartition(":")[2] if "://" in value else value.partition(":")[2]
    for part in (value, password):
        if len(part) >= 4:  # a shorter one would blank out ordinary words
            _revealed.update((part, quote(part, safe="")))


def telltales() -> list[str]:
    """The secrets too long to turn up in a document by chance."""
    return [secret for secret in _revealed if len(secret) >= 16 and "://" not in secret]


def presentable(text: str) -> str:
    """Make a message that may quote anything fit to be stored and shown."""
    return " ".join(redact(text).split())[:2500].encode(errors="replace").decode()


def redact(text: str) -> str:
    for secret in sorted(_revealed, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text
