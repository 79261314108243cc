"""Salesforce Knowledge articles and Cases."""

import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import KW_ONLY, dataclass
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, Literal
from urllib.parse import urlsplit

from asynccrawl.errors import HttpError, NodeError, SourceError, UsageError
from asynccrawl.model import Content, Listing, Node, Permissions, Reason, digest
from asynccrawl.net import urls
from asynccrawl.net.secrets import Secret, reveal
from asynccrawl.sources.connectors.bodies import Bodies, Item, as_html, as_page
from asynccrawl.sources.connectors.service import Api, Service, issued, segment
from asynccrawl.sources.custom.settings import Hierarchy

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

Record = dict[str, Any]

_DATA = "/services/data/v62.0"
_LISTED = 2000
_READ = 200
_CHANNELS = {"public": "IsVisibleInPkb", "customer": "IsVisibleInCsp", "partner": "IsVisibleInPrm"}


@dataclass(frozen=True)
class Salesforce(Service):
    """The Knowledge articles and Cases of a Salesforce org."""

    type: ClassVar[str] = "salesforce"

    _: KW_ONLY
    client_id: str
    client_secret: Secret | str
    knowledge: bool = True
    cases: bool = False
    emails: bool = False
    """Whether a case's text includes its mail."""
    channel: Literal["public", "customer", "partner"] | None = None
    """Read only the articles that are visible there."""
    article_object: str = "Knowledge__kav"
    article_fields: Sequence[str] = ()
    """The fields that hold an article's body. By default, every custom text area."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._as_names("article_fields")
        if not re.fullmatch(r"[A-Za-z]\w*", self.article_object, re.ASCII):
            raise UsageError(f"article_object is a name such as 'Knowledge__kav', not {self.article_object!r}")
        if not (self.knowledge or self.cases):
            raise UsageError("there is nothing to read unless knowledge or cases is true")
        if re.fullmatch(r"(login|test)\.salesforce\.com|.*\.lightning\.force\.com", urls.hostname(self.url)):
            raise UsageError("Salesforce's URL is your My Domain, such as https://example.my.salesforce.com")

    def root_of(self, url: str) -> str:
        return urls.origin(url)

    @property
    def has_credentials(self) -> bool:
        return True

    @asynccontextmanager
    async def connect(self, http: "Client") -> AsyncIterator[Hierarchy]:
        async def login() -> str:
            client = {"client_id": self.client_id, "client_secret": reveal(self.client_secret).strip()}
            grant = {"grant_type": "client_credentials", **client}
            return issued(await http.request("POST", f"{self.url}/services/oauth2/token", form=grant))

        org = _Org(self, Api(http, self.url, login))
        await org.open()
        yield Hierarchy(org.discover, org.bodies.take, is_hidden=org.is_hidden)


@dataclass(frozen=True)
class _Object:
    """How to list and read one kind of record."""

    name: str
    key: str
    conditions: Sequence[str]
    listed: str
    read: str
    node: Callable[[Record], Node]
    body: Callable[[Node, Record], Content]


class _Org:
    def __init__(self, settings: Salesforce, api: Api) -> None:
        self._settings = settings
        self._api = api
        self._objects: dict[str, _Object] = {}
        self._body_fields: list[Record] = []
        self.bodies = Bodies(self._load)

    async def open(self) -> None:
        settings = self._settings
        if settings.knowledge:
            self._body_fields = await self._describe()
            channel = [f"{_CHANNELS[settings.channel]} = true"] if settings.channel else []
            listed = "Id, KnowledgeArticleId, Language, ArticleNumber, Title, SystemModstamp"
            read = ", ".join(
                dict.fromkeys([*listed.split(", "), "Summary", *(each["name"] for each in self._body_fields)])
            )
            self._objects["knowledge"] = _Object(
                settings.article_object,
                "KnowledgeArticleId",  # Id changes with each version
                ["PublishStatus = 'Online'", *channel],
                listed,
                read,
                self._article,
                self._article_body,
            )
        if settings.cases:
            await self._get(f"{_DATA}/sobjects/Case")
            listed = "Id, CaseNumber, Subject, Status, OwnerId, SystemModstamp"
            read = f"{listed}, Description"
            if settings.emails:
                listed += ", (SELECT Id, SystemModstamp FROM EmailMessages)"
                read += ", (SELECT Id, SystemModstamp, MessageDate, Subject, TextBody FROM EmailMessages)"
            self._objects["cases"] = _Object("Case", "Id", [], listed, read, self._case, _case_body)

    async def discover(self, parent: Node, cursor: str | None) -> Listing:
        if not parent.id:
            return Listing([Node(name, "folder", name) for name in self._objects])
        kind = self._objects[parent.id]
        records = await self._select(kind, kind.listed, cursor, _LISTED)
        # An article's languages share a key, so the last key of a full page opens the next.
        cursor = records[-1][kind.key] if len(records) == _LISTED else None
        return Listing([kind.node(record) for record in records if record[kind.key] != cursor], cursor)

    async def is_hidden(self, node: Node) -> bool:
        name, key, *_ = node.id.split("/")
        if not (kind := self._objects.get(name)):
            return False
        return all(kind.node(record).id != node.id for record in await self._select(kind, kind.listed, key, _READ))

    async def _load(self, node: Node) -> list[Item]:
        name, key, *_ = node.id.split("/")
        kind = self._objects[name]
        records = await self._select(kind, kind.read, key, _READ)
        return [(found := kind.node(record), kind.body(found, record)) for record in records]

    async def _describe(self) -> list[Record]:
        name, wanted = self._settings.article_object, self._settings.article_fields
        try:
            fields = {
                each["name"].lower(): each for each in (await self._get(f"{_DATA}/sobjects/{name}/describe"))["fields"]
            }
        except HttpError as error:
            raise SourceError(f"cannot read {name}: {error}; is Knowledge enabled for this user?") from None
        if missing := [each for each in wanted if each.lower() not in fields]:
            raise SourceError(f"{name} has no field {missing[0]!r} that this user may read")
        text_areas = [each for each in fields.values() if each["custom"] and each["type"] == "textarea"]
        return [fields[each.lower()] for each in wanted] or text_areas

    async def _select(self, kind: _Object, fields: str, start: str | None, limit: int) -> list[Record]:
        """Page by key: a query's own locator expires, and a resumed run could not use it."""
        if start and not (start.isascii() and start.isalnum()):
            raise NodeError(Reason.SOURCE_ERROR, f"{start!r} is not a Salesforce id")
        conditions = [*kind.conditions, *([f"{kind.key} >= '{start}'"] if start else [])]
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        query = f"SELECT {fields} FROM {kind.name}{where} ORDER BY {kind.key} LIMIT {limit}"
        records = await self._all(await self._get(f"{_DATA}/query", q=query))
        for record in records:
            record["mail"] = await self._all(mail) if (mail := record.get("EmailMessages")) else []
        return records

    async def _all(self, result: Record) -> list[Record]:
        records: list[Record] = result["records"]
        while not result["done"]:
            result = await self._get(urlsplit(result["nextRecordsUrl"]).path)
            records += result["records"]
        return records

    async def _get(self, path: str, **query: str) -> Any:
        response = await self._api.get(path, query)
        if response.ok:
            return response.json()
        fault = response.json()[0] if response.body.startswith(b"[{") else {}
        if fault.get("errorCode") == "REQUEST_LIMIT_EXCEEDED":
            raise SourceError("the Salesforce org has used up its API requests; run again later")
        # A message opens with the query, and ends with the cause.
        cause = fault.get("message", "").strip().rpartition("\n")[2]
        raise HttpError(response.status, f"{fault['errorCode']}: {cause}" if "errorCode" in fault else "")

    def _article(self, record: Record) -> Node:
        return Node(
            f"knowledge/{record['KnowledgeArticleId']}/{record['Language']}",
            "page",
            record["Title"],
            f"{self._settings.url}/{segment(record['Id'])}",
            "text/html",
            digest(record["Id"], record["SystemModstamp"], *(field["name"] for field in self._body_fields)),
            {"article_number": record["ArticleNumber"]},
            has_children=False,
        )

    def _article_body(self, node: Node, record: Record) -> Content:
        html = as_html(record["Summary"] or "")
        for field in self._body_fields:
            if value := record[field["name"]]:
                heading = f"<h2>{escape(field['label'])}</h2>" if len(self._body_fields) > 1 else ""
                html += heading + (value if field["htmlFormatted"] else as_html(str(value)))
        return as_page(node.name, html, record["Language"].replace("_", "-"))

    def _case(self, record: Record) -> Node:
        # Sharing rules add other readers, but the API does not list them with the record.
        owner = "queue" if record["OwnerId"].startswith("00G") else "user"
        return Node(
            f"cases/{record['Id']}",
            "page",
            f"{record['CaseNumber']} {record['Subject'] or ''}".strip(),
            f"{self._settings.url}/{segment(record['Id'])}",
            "text/html",
            digest(*sorted(each["Id"] + each["SystemModstamp"] for each in (record, *record["mail"]))),
            {"case_number": record["CaseNumber"], "status": record["Status"]},
            Permissions.only([f"salesforce:{owner}:{record['OwnerId']}"]),
            has_children=False,
        )


def _case_body(node: Node, record: Record) -> Content:
    html = as_html(record["Description"] or "")
    for mail in sorted(record["mail"], key=lambda each: each["MessageDate"] or ""):
        html += f"<h2>{escape(mail['Subject'] or 'Mail')}</h2>{as_html(mail['TextBody'] or '')}"
    return as_page(node.name, html)
