"""Where Confluence Cloud (API v2, paged by cursor) and Data Center (v1, paged by offset) differ."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from asynccrawl.errors import NodeError
from asynccrawl.model import Reason
from asynccrawl.sources.connectors.service import Api, segment

Record = dict[str, Any]

_PAGE = 25  # each page listed costs a request for its restrictions, and one call has one deadline for them all
_MOST = 250


class Page(NamedTuple):
    records: list[Record]
    cursor: str | None
    shifted: bool = False
    """The list changed between two pages, and some of it may have been passed over."""


class Edition(ABC):
    def __init__(self, api: Api) -> None:
        self._api = api
        self.site: str | None = None
        """The address of the web pages, if an answer has given it."""

    @abstractmethod
    async def spaces(self, cursor: str | None) -> Page: ...

    @abstractmethod
    async def pages(self, space: Record, cursor: str | None) -> Page: ...

    @abstractmethod
    async def attachments(self, page: str, cursor: str | None) -> Page: ...

    @abstractmethod
    async def body(self, page: str) -> str:
        """Return it in the storage format."""

    @abstractmethod
    def file(self, page: str, attachment: Record) -> tuple[str | None, str]:
        """Return an attachment's MIME type, and the path to download it from."""

    @abstractmethod
    async def ancestors(self, page: Record) -> list[str]: ...

    @abstractmethod
    async def space_readers(self, space: Record) -> list[str]: ...

    @abstractmethod
    def identity(self, kind: str, subject: Record) -> str:
        """Name a user or group of a restriction as the space's permissions do."""

    async def all_spaces(self) -> list[Record]:
        return await _everything(self.spaces)


class Cloud(Edition):
    def __init__(self, api: Api) -> None:
        super().__init__(api)
        self._lines: dict[str, list[str]] = {}

    async def spaces(self, cursor: str | None) -> Page:
        return await self._list("spaces", cursor, sort="id")

    async def pages(self, space: Record, cursor: str | None) -> Page:
        return await self._list(f"spaces/{segment(space['id'])}/pages", cursor, status="current", sort="id")

    async def attachments(self, page: str, cursor: str | None) -> Page:
        path = f"pages/{segment(page)}/attachments"
        return await self._list(path, cursor, status="current", sort="created-date", limit=_MOST)

    async def body(self, page: str) -> str:
        answer = await self._api.json(f"api/v2/pages/{segment(page)}", {"body-format": "storage"})
        return str(answer["body"]["storage"]["value"])

    def file(self, page: str, attachment: Record) -> tuple[str | None, str]:
        path = f"rest/api/content/{segment(page)}/child/attachment/{segment(attachment['id'])}/download"
        return attachment.get("mediaType"), path

    async def ancestors(self, page: Record) -> list[str]:
        if not (parent := page["parentId"]):
            return []
        if parent not in self._lines:
            answer = await self._api.json(f"api/v2/pages/{segment(page['id'])}/ancestors", {"limit": _MOST})
            line = [each["id"] for each in answer["results"]]
            if parent not in line or len(line) >= _MOST:
                raise NodeError(Reason.SOURCE_ERROR, "some of its ancestors are not listed")
            self._lines[parent] = line
        return self._lines[parent]

    async def space_readers(self, space: Record) -> list[str]:
        grants = await _everything(partial(self._list, f"spaces/{segment(space['id'])}/permissions", limit=_MOST))
        return [
            f"confluence:{grant['principal']['type'].lower()}:{grant['principal']['id']}"
            for grant in grants
            if (grant["operation"]["key"], grant["operation"]["targetType"]) == ("read", "space")
        ]

    def identity(self, kind: str, subject: Record) -> str:
        return f"confluence:{kind}:{subject['accountId' if kind == 'user' else 'id']}"

    async def _list(self, path: str, cursor: str | None, **query: object) -> Page:
        answer = await self._api.json(
            f"api/v2/{path}", {"limit": _PAGE, **query} | ({"cursor": cursor} if cursor else {})
        )
        link = answer["_links"].get("next")
        self.site = answer["_links"].get("base") or self.site
        # A plus sign in a cursor is not a space.
        return Page(
            answer["results"], parse_qs(urlsplit(link).query.replace("+", "%2B"))["cursor"][0] if link else None
        )


class DataCenter(Edition):
    async def spaces(self, cursor: str | None) -> Page:
        return await self._list("space", cursor)

    async def pages(self, space: Record, cursor: str | None) -> Page:
        return await self._list("content", cursor, type="page", spaceKey=space["key"], expand="version,ancestors")

    async def attachments(self, page: str, cursor: str | None) -> Page:
        return await self._list(f"content/{segment(page)}/child/attachment", cursor, expand="version,metadata")

    async def body(self, page: str) -> str:
        answer = await self._api.json(f"rest/api/content/{segment(page)}", {"expand": "body.storage"})
        return str(answer["body"]["storage"]["value"])

    def file(self, page: str, attachment: Record) -> tuple[str | None, str]:
        return attachment.get("metadata", {}).get("mediaType"), attachment["_links"]["download"]

    async def ancestors(self, page: Record) -> list[str]:
        return [each["id"] for each in page["ancestors"]]

    async def space_readers(self, space: Record) -> list[str]:
        return [
            self.identity(grant["subject"]["type"], grant["subject"])
            for grant in await self._api.json(f"rest/api/space/{segment(space['key'])}/permissions")
            if (grant["operation"]["operationKey"], grant["operation"]["targetType"]) == ("read", "space")
            and grant["subject"]["type"] in ("user", "group")
        ]

    def identity(self, kind: str, subject: Record) -> str:
        return f"confluence:{kind}:{subject['userKey' if kind == 'user' else 'name']}"

    async def _list(self, path: str, cursor: str | None, **query: object) -> Page:
        """Pages overlap. Unless the last record seen is where it was, the list has moved under the offset."""

        async def window(start: str) -> Any:
            return await self._api.json(f"rest/api/{path}", {"start": start, "limit": _PAGE, **query})

        start, last, last_start, *_ = f"{cursor or 0}  ".split(" ")
        answer = await window(start)
        ids = _ids(answer)
        # Hidden records are dropped after paging, so a page may be short or empty, and the overlap all hidden.
        shifted = bool(last) and last not in ids and last not in _ids(await window(last_start or start))
        fresh = [record for record in answer["results"] if str(record["id"]) != last]
        if not answer["_links"].get("next"):
            return Page(fresh, None, shifted)
        following = int(start) + max(len(ids) - 1, answer.get("limit", 0) // 2, 1)
        return Page(fresh, f"{following} {ids[-1]} {start}" if ids else f"{following} {last} {last_start}", shifted)


def _ids(answer: Record) -> list[str]:
    return [str(record["id"]) for record in answer["results"]]


async def _everything(read: Callable[[str | None], Awaitable[Page]]) -> list[Record]:
    page = await read(None)
    records = page.records
    while page.cursor is not None:
        page = await read(page.cursor)
        records += page.records
    return records
