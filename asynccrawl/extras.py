"""Whether the packages of an optional feature are installed, which is found without importing them."""

from importlib.util import find_spec

from asynccrawl.errors import MissingExtra

_MODULES = {
    "browser": ["playwright"],
    "cluster": ["distributed"],
    "embed": ["numpy", "onnxruntime", "tokenizers", "huggingface_hub"],
    "mcp": ["mcp"],
    "media": ["faster_whisper"],
    "ocr": ["rapidocr"],
    "postgres": ["psycopg"],
    "sql": ["sqlalchemy"],
}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require(extra: str, feature: str, only: str | None = None) -> None:
    """`only` names the one module of the extra that is enough for the feature."""
    if not (find_spec(only) if only else has_extra(extra)):
        raise MissingExtra(extra, feature)
