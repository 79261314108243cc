"""A document as a Markdown file, in which no crawled text can run or start a section."""

import re

import msgspec

from asynccrawl.model import Document

_FACTS = ("title", "url", "source", "id", "language", "metadata")
_NOT_YAML = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
# Raw HTML, an image, and a link to anything but the web: a Markdown viewer would run or fetch them.
_ACTIVE = re.compile(r"(?<!\\)(\\*)(<(?=[A-Za-z/!?])|(?<=!)\[|(?<=\])[(:](?!https?://))")


def to_markdown(document: Document) -> str:
    """Return the document's facts as YAML front matter, and then its text."""
    facts = {name: getattr(document, name) for name in _FACTS}
    if document.permissions.restricted:
        facts["permissions"] = document.permissions
    front = [f"{name}: {_yaml(value)}" for name, value in facts.items() if value]
    return "\n".join(["---", *front, "---", "", document.markdown]).rstrip() + "\n"


def _yaml(value: object) -> str:
    """JSON is YAML, but for a few raw characters. Some viewers take front matter for text, so it is inert too."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    text = _NOT_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return _ACTIVE.sub(lambda found: f"{found[1]}\\u{ord(found[2]):04x}", text)
