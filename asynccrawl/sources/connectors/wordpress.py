"""A WordPress site, through its REST API."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import KW_ONLY, dataclass
from html import unescape
from typing import TYPE_CHECKING, Any, ClassVar

from asynccrawl.errors import HttpError, NodeError, SourceError, UsageError
from asynccrawl.model import PUBLIC, Listing, Node, Permissions, Reason, digest
from asynccrawl.net.response import Response
from asynccrawl.net.secrets import Secret
from asynccrawl.sources.connectors.bodies import Bodies, Item, as_page
from asynccrawl.sources.connectors.service import Api, Service, fixed_login, is_closed_to_visitors
from asynccrawl.sources.custom.access import Unverified
from asynccrawl.sources.custom.settings import Hierarchy

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

_PAGE = 50
_OVERLAP = 5
_FIELDS = "id,link,status,author,date_gmt,modified_gmt,title,content"


@dataclass(frozen=True)
class WordPress(Service):
    """The posts and pages of a WordPress site, through its REST API."""

    type: ClassVar[str] = "wordpress"

    _: KW_ONLY
    post_types: Sequence[str] = ("posts", "pages")
    """As the REST API names them, under /wp/v2/."""
    user: str | None = None
    password: Secret | str | None = None
    """An application password."""
    private: bool = True
    """Whether to read private posts too, when there is a user."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_names("post_types")
        if not self.post_types or not all(re.fullmatch(r"[\w-]+", each) for each in self.post_types):
            raise UsageError("post_types takes names such as 'posts' and 'pages'")
        if bool(self.user) != bool(self.password):
            raise UsageError("WordPress takes a user and an application password together")

    def root_of(self, url: str) -> str:
        return re.sub(r"/(wp-json|wp-admin|wp-login\.php|index\.php)(/.*)?$", "", super().root_of(url))

    @property
    def has_credentials(self) -> bool:
        return bool(self.user) or super().has_credentials

    @asynccontextmanager
    async def connect(self, http: "Client") -> AsyncIterator[Hierarchy]:
        blog = _Blog(self, http, gated=super().has_credentials)
        await blog.open()
        yield Hierarchy(blog.discover, blog.bodies.take, is_hidden=blog.bodies.is_missing)


class _ApiError(HttpError):
    def __init__(self, response: Response, route: str) -> None:
        codes = re.findall(r'"code":\s*"(\w+)"', response.body.decode(errors="replace"))
        self.code: str = codes[-1] if codes else ""  # the last is the most exact
        super().__init__(response.status, self.code and f"({self.code}) for {route}")


class _Blog:
    def __init__(self, settings: WordPress, http: "Client", gated: bool) -> None:
        self._settings = settings
        login = fixed_login(settings.user, settings.password) if settings.password else None
        self._member = Api(http, settings.url, login)
        # Published posts are read as a visitor, so that what a plugin shows only to members is never called public.
        self._readers = {"publish": Api(http, settings.url, None), "private": self._member}
        self._published = None if gated else PUBLIC
        self._probe_error: str | None = None
        self.bodies = Bodies(self._load)

    async def open(self) -> None:
        settings = self._settings
        try:
            await _ask(self._readers["publish"], settings.post_types[0], per_page=1, _fields="id")
        except NodeError as error:
            is_refused = (
                error.status in (401, 403)
                if isinstance(error, HttpError)
                else error.reason in (Reason.UNREADABLE, Reason.LOGIN)
            )
            if not (settings.user and is_refused):
                raise SourceError(f"cannot read the WordPress REST API of {settings.url}: {error}") from None
            self._readers["publish"], self._published = self._member, None
            is_meant = isinstance(error, _ApiError) and error.code.startswith("rest_")
            if not (is_meant or is_closed_to_visitors(error)):
                self._probe_error = f"cannot tell whether visitors may read the posts ({error})"
        if settings.user:
            await _ask(self._member, "users/me")

    async def discover(self, parent: Node, cursor: str | None) -> Listing:
        if not parent.id:
            return Listing(self._collections())
        # The highest id so far, and the size of the list if the last page was short. Either may be 0.
        offset, last, earlier_total, *_ = map(int, f"{cursor or ''} 0 0 0".split())
        try:
            response = await self._posts(parent, offset=offset, per_page=_PAGE, orderby="id", order="asc")
        except _ApiError as error:
            if error.code == "rest_forbidden_status":  # the account's role has no private posts of this type
                return Listing()
            raise
        posts = response.json()
        ids = [post["id"] for post in posts]
        self.bodies.hold(items := self._items(parent, [post for post in posts if post["id"] > last]))
        # Posts that the reader may not see are dropped after paging, so a short page is not the end.
        total = int(header) if (header := response.headers.get("X-WP-Total", "")).isdecimal() else None
        has_more = max(ids, default=0) > last if total is None else offset + _PAGE < total
        # Deletions pull later posts onto pages already read. Meeting a post again proves that none slipped by.
        # After a short page the overlap may hold only hidden posts, and the size of the list has to tell.
        is_steady = not cursor or any(each <= last for each in ids) or 0 < earlier_total <= (total or 0)
        following = f"{offset + _PAGE - _OVERLAP} {max([last, *ids])} {(total or 0) if len(ids) < _PAGE else 0}"
        locked = [f"{parent.data['type']}/{post['id']}" for post in posts if _has_password(post)]
        return Listing([node for node, _ in items], following if has_more else None, not is_steady, deleted=locked)

    def _collections(self) -> list[Node]:
        settings = self._settings
        statuses = {"publish": ""} | ({"private": "private "} if settings.user and settings.private else {})
        return [
            Node(label + each, "folder", label + each, data={"type": each, "status": status})
            for each in settings.post_types
            for status, label in statuses.items()
        ]

    async def _load(self, node: Node) -> list[Item]:
        return self._items(node, (await self._posts(node, include=node.data["id"])).json())

    async def _posts(self, like: Node, **query: object) -> Response:
        status = like.data["status"]
        return await _ask(self._readers[status], like.data["type"], status=status, _fields=_FIELDS, **query)

    def _items(self, like: Node, posts: list[dict[str, Any]]) -> list[Item]:
        items, post_type = [], like.data["type"]
        for post in posts:
            if _has_password(post):
                continue
            title = unescape(re.sub(r"<[^>]*>", "", post.get("title", {}).get("rendered", "")))
            body = post.get("content", {}).get("rendered", "")
            insiders = Permissions.only([f"wordpress:private:{post_type}", f"wordpress:user:{post.get('author', 0)}"])
            node = Node(
                f"{post_type}/{post['id']}",
                "page",
                title,
                post["link"],
                "text/html",
                digest(title, body),  # a reused block changes a post's text and not its date
                {"published": f"{post['date_gmt']}Z", "modified": f"{post['modified_gmt']}Z"},
                self._published if like.data["status"] == post["status"] == "publish" else insiders,
                has_children=False,
                data=like.data | {"id": post["id"]},
            )
            if self._probe_error and node.permissions is None:
                node = Unverified.of(node, self._probe_error, may_be_public=True)
            items.append((node, as_page(title, body)))
        return items


def _has_password(post: dict[str, Any]) -> bool:
    return bool(post.get("content", {}).get("protected"))


async def _ask(api: Api, route: str, **query: object) -> Response:
    # Unlike /wp-json/, this form of address works whatever the site's permalink settings.
    response = await api.get("", {"rest_route": f"/wp/v2/{route}", **query})
    if not response.ok:
        raise _ApiError(response, route)
    if "/wp-login.php" in response.url.partition("?")[0]:
        raise NodeError(Reason.LOGIN, "it redirects to the login page")
    try:
        response.json()
    except NodeError as error:
        raise NodeError(error.reason, f"{error.detail}, at {response.url.partition('?')[0]} for {route}") from None
    return response
