"""The failures that an app's server reports in an answer whose status is 200."""

from typing import Any

import msgspec

from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.website.soft_errors import NOT_FOUND, says_refused

_LONGEST_ERROR = 20_000  # bytes: a longer answer has data too
_BY_CODE = {"UNAUTHENTICATED": 401, "UNAUTHORIZED": 401, "FORBIDDEN": 403, "NOT_FOUND": 404}
# React marks a part that it could not stream with a digest. Only that of an exception is a number.
_FAILED_BOUNDARY = lazy_regex(rb'''(?:\$RX\("[^"]{1,40}",|data-dgst=)"\d+(?:@E\d+)?"''')


class _Error(msgspec.Struct):
    message: str = ""
    extensions: dict[str, Any] | None = None


class _Node(msgspec.Struct):
    type: str = ""
    status: int = 500


class _Answer(msgspec.Struct):
    data: dict[str, Any] | None = None
    errors: list[_Error] | None = None
    """These two are as GraphQL has them."""
    nodes: list[_Node | None] = []
    """As SvelteKit has them."""


def status_in_data(body: bytes) -> int | None:
    """Return the HTTP status that an answer's error stands for, if it has one."""
    if len(body) > _LONGEST_ERROR or b'"error' not in body:
        return None
    try:
        answer = msgspec.json.decode(body, type=_Answer)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    if answer.errors and all(each is None for each in (answer.data or {}).values()):
        return _status_of(answer.errors[0])
    return next((each.status for each in answer.nodes if each and each.type == "error"), None)


def _status_of(error: _Error) -> int:
    code = str((error.extensions or {}).get("code")).upper()
    if code in _BY_CODE:
        return _BY_CODE[code]
    return 404 if NOT_FOUND.search(error.message) else 401 if says_refused(error.message) else 500


def has_failed_part(page: bytes) -> bool:
    return bool(_FAILED_BOUNDARY.search(page))
