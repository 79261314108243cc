"""Confluence Cloud and Data Center: spaces, their pages, and the pages' attachments."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from asynccrawl.errors import HttpError, NodeError, SourceError, UsageError
from asynccrawl.model import PUBLIC, RESTRICTED, Content, Listing, Node, Permissions, Reason
from asynccrawl.net import urls
from asynccrawl.net.secrets import Secret
from asynccrawl.sources.connectors.bodies import as_page
from asynccrawl.sources.connectors.confluence_editions import Cloud, DataCenter, Edition, Record
from asynccrawl.sources.connectors.confluence_storage import storage_html
from asynccrawl.sources.connectors.service import (
    LOOKUP_ERRORS,
    Api,
    Service,
    cause_of,
    ended,
    fixed_login,
    is_closed_to_visitors,
    is_refusal,
    segment,
)
from asynccrawl.sources.custom.access import Unverified
from asynccrawl.sources.custom.settings import Hierarchy

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

_RESTRICTIONS_KEPT = 20_000
_GATEWAY = re.compile(r"https?://[^/]+/ex/confluence/[\w-]+")
"""Where scoped and OAuth tokens are accepted."""


@dataclass(frozen=True)
class Confluence(Service):
    """The pages and attachments of Confluence Cloud or Data Center, with their permissions."""

    type: ClassVar[str] = "confluence"

    _: KW_ONLY
    spaces: Sequence[str] = ()
    """Their keys. By default, every space that the account can see."""
    user: str | None = None
    """On Cloud, the account's email address."""
    token: Secret | str | None = None
    attachments: bool = True
    edition: Literal["cloud", "data_center"] | None = None
    """By default Cloud on atlassian.net, and Data Center elsewhere."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_names("spaces")
        if self.user and not self.token:
            raise UsageError("a Confluence user needs a token")
        if self.token and not self.user and self._is_cloud(self.url) and not _GATEWAY.match(self.url):
            raise UsageError("a Confluence Cloud token needs its account's email address as user")

    def root_of(self, url: str) -> str:
        if gateway := _GATEWAY.match(url):
            return f"{gateway[0]}/wiki"
        if self._is_cloud(url):
            return f"{urls.origin(url)}/wiki"
        return re.sub(r"(?<!/)/((display|spaces|pages|rest)/.*|\w+\.action)$", "", super().root_of(url))

    @property
    def has_credentials(self) -> bool:
        return bool(self.token) or super().has_credentials

    @asynccontextmanager
    async def connect(self, http: "Client") -> AsyncIterator[Hierarchy]:
        edition = Cloud if self._is_cloud(self.url) else DataCenter
        api = Api(http, self.url, fixed_login(self.user, self.token) if self.token else None)
        wiki = _Wiki(self, api, edition(api))
        if self.token and not super().has_credentials and not _GATEWAY.match(self.url):
            # First, before a session's cookie can make the visitor somebody.
            await wiki.find_public_spaces(edition(Api(http, self.url, None)))
        await wiki.open()
        yield Hierarchy(wiki.discover, wiki.extract, is_hidden=wiki.is_hidden)

    def _is_cloud(self, url: str) -> bool:
        if self.edition:
            return self.edition == "cloud"
        return urls.hostname(url).endswith(".atlassian.net") or bool(_GATEWAY.match(url))


class _Wiki:
    """Pages are listed by space and not by parent, so that none is missed for being moved or kept in a folder."""

    def __init__(self, settings: Confluence, api: Api, edition: Edition) -> None:
        self._settings = settings
        self._api = api
        self._edition = edition
        self._public: set[str] = set()
        self._probe_error: str | None = None
        self._restrictions: dict[str, list[str]] = {}

    async def find_public_spaces(self, visitor: Edition) -> None:
        try:
            self._public = {space["key"] for space in await visitor.all_spaces()}
        except LOOKUP_ERRORS as error:
            if not is_closed_to_visitors(error):
                self._probe_error = f"cannot tell which spaces are public ({cause_of(error)})"

    async def open(self) -> None:
        try:
            await self._confirm_login()
            await self._edition.spaces(None)
        except NodeError as error:
            raise SourceError(f"cannot read the Confluence REST API of {self._settings.url}: {error}") from None
        if self._settings.spaces:
            visible = {space["key"] for space in await self._edition.all_spaces()}
            if missing := [key for key in self._settings.spaces if key not in visible]:
                raise SourceError(f"this account can see no Confluence space with the key {missing[0]!r}")

    async def discover(self, parent: Node, cursor: str | None) -> Listing:
        if parent.kind == "page":
            page = await self._edition.attachments(parent.data["id"], cursor)
            return Listing([self._attachment(parent, each) for each in page.records], page.cursor, page.shifted)
        if parent.id:
            page = await self._edition.pages(parent.data, cursor)
            # One at a time, so that siblings share what is learnt of their ancestors.
            nodes = [await self._page(each) for each in page.records]
        else:
            page, keys = await self._edition.spaces(cursor), self._settings.spaces
            nodes = [await self._space(each) for each in page.records if not keys or each["key"] in keys]
        return await ended(Listing(nodes, page.cursor, page.shifted), self._confirm_login)

    async def extract(self, node: Node) -> Content:
        if node.kind == "page":
            storage = await self._edition.body(node.data["id"])
            return as_page(node.name, await asyncio.to_thread(storage_html, storage))
        if re.match("(image|audio|video)/|application/(x-)?(g?zip|tar)", node.mime_type or ""):
            raise NodeError(Reason.UNSUPPORTED_TYPE, f"the content is in no supported format ({node.mime_type})")
        response = (await self._api.get(node.data["download"])).raise_for_status()
        if "text/html" in response.headers.get("Content-Type", "") and "html" not in (node.mime_type or "html"):
            raise NodeError(Reason.LOGIN, "a web page came in place of the file")
        return Content(response.body)

    async def is_hidden(self, node: Node) -> bool:
        page = node.id if node.kind == "page" else node.parent or ""
        try:
            await self._edition.body(page.removeprefix("page/"))
        except NodeError as error:
            if is_refusal(error):
                return True
            raise
        return False

    async def _confirm_login(self) -> None:
        """Confluence may serve an expired token as it does a visitor, to whom most pages would seem deleted."""
        settings = self._settings
        signs_in = settings.token or settings.bearer or settings.basic_auth or settings.cookies
        if signs_in and (await self._api.json("rest/api/user/current")).get("type") != "known":
            raise SourceError("Confluence takes the account for a visitor: its token is wrong or has expired")

    async def _space(self, space: Record) -> Node:
        key, url = space["key"], self._link(space)
        data = {"id": space["id"], "key": key}
        node = Node(f"space/{key}", "folder", space["name"], url, metadata={"space": key}, data=data)
        if key in self._public or not self._settings.has_credentials:
            return node.replace(permissions=PUBLIC)
        if self._probe_error:
            node = Unverified.of(node, self._probe_error, may_be_public=True)
        try:
            return node.replace(permissions=Permissions.only(await self._space_readers(space)))
        except LOOKUP_ERRORS as error:
            cause, defaults_apply = f"cannot tell who may read the space {key} ({cause_of(error)})", False
            if isinstance(error, HttpError) and error.status == 404:  # Data Center before 9.1
                cause += ": name its readers with allow or public"
                defaults_apply = bool(self._settings.allow or self._settings.public)
            elif self._lacks_the_right(error):
                cause += ": give the account the space's admin permission, or name its readers with allow"
                defaults_apply = bool(self._settings.allow)
            node = node.replace(permissions=RESTRICTED)
            return Unverified.of(node, cause, may_be_narrower=True, defaults_apply=defaults_apply)

    async def _space_readers(self, space: Record) -> list[str]:
        try:
            return await self._edition.space_readers(space)
        except HttpError as error:
            if not self._lacks_the_right(error):
                raise
        return await self._edition.space_readers(space)  # a passing fault looks the same, until it is asked again

    def _lacks_the_right(self, error: Exception) -> bool:
        # Data Center answers 500 to an account that does not administer the space (CONFSERVER-99908).
        is_500 = isinstance(error, HttpError) and error.status == 500
        return is_refusal(error) or (is_500 and isinstance(self._edition, DataCenter))

    async def _page(self, page: Record) -> Node:
        node = Node(
            f"page/{page['id']}",
            "page",
            page["title"],
            self._link(page),
            "text/html",
            f"{page['version']['number']} {page['title']}",
            has_children=self._settings.attachments,
            data={"id": page["id"]},
        )
        return await self._with_restrictions(node, page) if self._settings.has_credentials else node

    async def _with_restrictions(self, node: Node, page: Record) -> Node:
        """Apply every restriction that can be read, even if another cannot."""
        ancestors, cause = [], None
        try:
            ancestors = await self._edition.ancestors(page)
        except LOOKUP_ERRORS as error:
            cause = f"cannot list the ancestors of page {page['id']} ({cause_of(error)})"
        for content in (*ancestors, page["id"]):
            try:
                if readers := await self._restriction(content):
                    node = node.replace(permissions=Permissions.only(readers).within(node.permissions or PUBLIC))
            except LOOKUP_ERRORS as error:
                cause = f"cannot read the restrictions of page {content} ({cause_of(error)})"
                if content != page["id"] and is_refusal(error):  # CONFCLOUD-77618
                    cause += ": if it is somebody's draft, publish it or move the pages beneath it"
        return Unverified.of(node, cause, may_be_narrower=True) if cause else node

    def _attachment(self, page: Node, attachment: Record) -> Node:
        mime_type, download = self._edition.file(page.data["id"], attachment)
        name, version = attachment["title"], str(attachment["version"]["number"])
        url = self._link(attachment)
        return Node(
            f"attachment/{attachment['id']}", "file", name, url, mime_type, version, data={"download": download}
        )

    async def _restriction(self, content: str) -> list[str]:
        """Return the only people who may read a page or folder and all beneath it, or nothing if it has no limit."""
        if (readers := self._restrictions.get(content)) is not None:
            return readers
        readers, start = [], 0
        path = f"rest/api/content/{segment(content)}/restriction/byOperation/read"
        while True:
            answer = await self._api.json(path, {"expand": "restrictions.user,restrictions.group", "start": start})
            parts = {kind: answer["restrictions"][kind] for kind in ("user", "group")}
            found = [self._edition.identity(kind, each) for kind, part in parts.items() for each in part["results"]]
            is_new = not set(found) <= set(readers)
            readers += found
            full = [part["limit"] for part in parts.values() if len(part["results"]) == part.get("limit")]
            if not (full and is_new):
                break
            start += min(full)
        if len(self._restrictions) >= _RESTRICTIONS_KEPT:
            self._restrictions.clear()
        self._restrictions[content] = readers
        return readers

    def _link(self, record: Record) -> str | None:
        path = record.get("_links", {}).get("webui")
        site = (_GATEWAY.match(self._settings.url) and self._edition.site) or self._settings.url
        return f"{site}/{path.lstrip('/')}" if path else None
