"""A page's JSON-LD, as metadata that any store can hold."""

import json
from math import isfinite
from typing import Any

import msgspec

MOST_CHARACTERS = 200_000
DEEPEST = 32
_decode = msgspec.json.Decoder().decode


def parse(source: str) -> list[dict[str, Any]]:
    """Return the objects in one script, or none if it is not JSON."""
    try:
        data = _decode(source)
    except (ValueError, RecursionError):
        try:  # many pages have line breaks in their strings, or wrap the script in a comment or CDATA
            start = min([at for at in (source.find("{"), source.replace("<![CDATA[", " " * 9).find("[")) if at >= 0])
            data, _ = json.JSONDecoder(strict=False).raw_decode(source, start)
        except (ValueError, RecursionError):
            return []
    return [each for each in (data if isinstance(data, list) else [data]) if isinstance(each, dict)]


def storable(value: Any, depth: int = 0) -> Any:
    """JSON can spell what databases refuse: NUL, half a surrogate pair, and numbers of any size."""
    if isinstance(value, str):
        return value if value.isprintable() else value.replace("\0", "").encode(errors="ignore").decode()
    if depth > DEEPEST:
        return None
    if isinstance(value, dict):
        # The paragraphs have an article's text, and a copy would escape `drop` and transforms.
        return {storable(key): storable(each, depth + 1) for key, each in value.items() if key != "articleBody"}
    if isinstance(value, list):
        return [storable(each, depth + 1) for each in value]
    if isinstance(value, float):
        return value if isfinite(value) else None
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value
