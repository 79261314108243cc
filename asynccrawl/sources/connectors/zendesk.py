"""The articles of a Zendesk Help Center."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from asynccrawl.errors import NodeError, SourceError, UsageError
from asynccrawl.model import PUBLIC, Listing, Node, Permissions, digest
from asynccrawl.net import urls
from asynccrawl.net.secrets import Secret, reveal
from asynccrawl.sources.connectors.bodies import Bodies, Item, as_page
from asynccrawl.sources.connectors.service import (
    LOOKUP_ERRORS,
    Api,
    Login,
    Service,
    cause_of,
    ended,
    fixed_login,
    is_closed_to_visitors,
    is_refusal,
    issued,
    segment,
)
from asynccrawl.sources.custom.access import NOBODY, Unverified
from asynccrawl.sources.custom.settings import Hierarchy

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

_PAGE = 100
_SIDELOADS = {"include": "sections,categories"}


@dataclass(frozen=True)
class Zendesk(Service):
    """The articles of a Zendesk Help Center."""

    type: ClassVar[str] = "zendesk"

    _: KW_ONLY
    locales: Sequence[str] = ()
    """By default, all that are enabled."""
    client_id: str | None = None
    client_secret: Secret | str | None = None
    token: Secret | str | None = None
    """An OAuth access token or, with `email`, an API token."""
    email: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_names("locales")
        if bool(self.client_id) != bool(self.client_secret):
            raise UsageError("Zendesk takes client_id and client_secret together")
        if (self.token and self.client_id) or (self.email and not self.token):
            raise UsageError("Zendesk takes client_id and client_secret, or a token, or an email and its token")

    def root_of(self, url: str) -> str:
        return urls.origin(url)

    @property
    def has_credentials(self) -> bool:
        return bool(self.client_id or self.token) or super().has_credentials

    @asynccontextmanager
    async def connect(self, http: "Client") -> AsyncIterator[Hierarchy]:
        root, login = f"{self.url}/api/v2", self._login(http)
        visitor = _VisitorView()
        if login and not super().has_credentials:
            await visitor.look(Api(http, root, None))  # first, before a session's cookie can make it somebody
        api = Api(http, root, login)
        try:
            enabled = (await api.json("help_center/locales.json"))["locales"]
        except NodeError as error:
            raise SourceError(f"cannot read the Help Center API of {self.url}: {error}") from None
        locales = [each.lower().replace("_", "-") for each in self.locales] or enabled
        if unknown := sorted(set(locales) - set(enabled)):
            raise SourceError(f"the help center has no locale {unknown[0]!r}; it has {', '.join(enabled)}")
        centre = _HelpCenter(api, locales, visitor, self.has_credentials)
        yield Hierarchy(centre.discover, centre.bodies.take, is_hidden=centre.is_hidden)

    def _login(self, http: "Client") -> Login | None:
        if self.token:
            return fixed_login(self.email and f"{self.email}/token", self.token)
        if not (secret := self.client_secret):
            return None

        async def login() -> str:
            client = {"client_id": self.client_id, "client_secret": reveal(secret).strip()}
            grant = {"grant_type": "client_credentials", "scope": "read", **client}
            return issued(await http.request("POST", f"{self.url}/oauth/tokens", json=grant))

        return login


@dataclass
class _VisitorView:
    """The sections that an anonymous visitor can see."""

    sections: set[tuple[str, int]] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    """The locales whose sections were listed to the end."""
    error: str | None = None

    async def look(self, api: Api) -> None:
        try:
            for locale in (await api.json("help_center/locales.json"))["locales"]:
                cursor: str | None = ""
                while cursor is not None:
                    answer, cursor = await _page(api, f"help_center/{segment(locale)}/sections.json", cursor, {})
                    self.sections.update((locale, section["id"]) for section in answer["sections"])
                self.listed.add(locale)
        except LOOKUP_ERRORS as error:
            self.error = None if is_closed_to_visitors(error) else cause_of(error)


class _HelpCenter:
    def __init__(self, api: Api, locales: list[str], visitor: _VisitorView, signed_in: bool) -> None:
        self._api = api
        self._locales = locales
        self._visitor = visitor
        self._signed_in = signed_in
        self.bodies = Bodies(self._load)

    async def discover(self, parent: Node, cursor: str | None) -> Listing:
        if not parent.id:
            await self._confirm_login()
            return Listing([Node(locale, "folder", locale) for locale in self._locales])
        # By age, since an article that moved behind the cursor of the default order would seem deleted.
        order = {"sort_by": "created_at", "sort_order": "asc"}
        answer, cursor = await _page(
            self._api, f"help_center/{segment(parent.id)}/articles.json", cursor, order | _SIDELOADS
        )
        self.bodies.hold(items := self._items(parent.id, answer["articles"], answer))
        drafts = [f"{parent.id}/{article['id']}" for article in answer["articles"] if article["draft"]]
        return await ended(Listing([node for node, _ in items], cursor, deleted=drafts), self._confirm_login)

    async def is_hidden(self, node: Node) -> bool:
        try:
            return await self.bodies.is_missing(node)
        except NodeError as error:
            if is_refusal(error):
                return True
            raise

    async def _confirm_login(self) -> None:
        """If a bad token were served as a visitor is, every restricted article would seem deleted."""
        # A token for the Help Center alone may not ask who it is, and a visitor always may.
        if not self._signed_in or (response := await self._api.get("users/me.json")).status == 403:
            return
        if response.raise_for_status().json()["user"]["id"] is None:
            raise SourceError("Zendesk takes the account for a visitor: its token is wrong or has expired")

    async def _load(self, node: Node) -> list[Item]:
        locale, _, article = node.id.partition("/")
        answer = await self._api.json(f"help_center/{segment(locale)}/articles/{segment(article)}.json", _SIDELOADS)
        return self._items(locale, [answer["article"]], answer)

    def _items(self, locale: str, articles: list[dict[str, Any]], sideloads: dict[str, Any]) -> list[Item]:
        sections, categories = (
            {each["id"]: each for each in sideloads.get(kind, ())} for kind in ("sections", "categories")
        )
        items = []
        for article in articles:
            if article["draft"]:
                continue
            title, body = article["title"], article["body"] or ""
            section = sections.get(article["section_id"], {})
            metadata = {
                "category": categories.get(section.get("category_id"), {}).get("name"),
                "section": section.get("name"),
                "labels": article.get("label_names"),
                "modified": article.get("edited_at"),
            }
            node = Node(
                f"{locale}/{article['id']}",
                "page",
                title,
                article["html_url"],
                "text/html",
                digest(title, body),
                {name: value for name, value in metadata.items() if value},
                has_children=False,
            )
            node = self._with_readers(node, locale, article) if self._signed_in else node
            items.append((node, as_page(title, body, locale)))
        return items

    def _with_readers(self, node: Node, locale: str, article: dict[str, Any]) -> Node:
        if not article.keys() & {"user_segment_id", "user_segment_ids"}:
            return node.replace(permissions=NOBODY)
        if segments := {article.get("user_segment_id"), *(article.get("user_segment_ids") or ())} - {None}:
            return node.replace(permissions=Permissions.only(f"zendesk:segment:{each}" for each in segments))
        # No segment means everyone who gets that far, but a section may be a draft, or the whole site closed.
        visitor = self._visitor
        if (locale, article["section_id"]) in visitor.sections:
            return node.replace(permissions=PUBLIC)
        if visitor.error and locale not in visitor.listed:
            return Unverified.of(node, f"cannot tell which articles are public ({visitor.error})", may_be_public=True)
        return node


async def _page(api: Api, path: str, cursor: str | None, query: dict[str, str]) -> tuple[Any, str | None]:
    answer = await api.json(path, {"page[size]": _PAGE, **query} | ({"page[after]": cursor} if cursor else {}))
    # The last page has a cursor too.
    return answer, answer["meta"]["after_cursor"] if answer["meta"]["has_more"] else None
