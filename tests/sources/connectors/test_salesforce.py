import random
import re

import pytest

from asynccrawl import RESTRICTED, Permissions, UsageError
from asynccrawl.sources.connectors import salesforce
from asynccrawl.sources.connectors.salesforce import Salesforce
from tests.sources.connectors.fakes import TOO_FAST, Fake, answer, stored_bytes
from tests.sources.connectors.faults import SEEDS, check_every_fault, http_faults

CLIENT = {"client_id": "crawler", "client_secret": "sf-client-secret"}
FIELDS = [
    {"name": "Title", "label": "Title", "type": "string", "custom": False, "htmlFormatted": False},
    {"name": "Summary", "label": "Summary", "type": "textarea", "custom": False, "htmlFormatted": False},
    {"name": "Answer__c", "label": "Answer", "type": "textarea", "custom": True, "htmlFormatted": True},
    {"name": "Notes__c", "label": "Notes", "type": "textarea", "custom": True, "htmlFormatted": False},
]


def fault(status, code, message=""):
    return answer([{"errorCode": code, "message": message}], status)


def article(n, language="en_US", **fields):
    names = {"Id": f"ka0{n}{language[:2]}", "KnowledgeArticleId": f"kA0{n}", "ArticleNumber": f"00{n}"}
    text = {"Title": f"{language} {n}", "Summary": None, "Answer__c": f"<p>Do <b>{n}</b>.</p>", "Notes__c": "a < b"}
    state = {"Language": language, "PublishStatus": "Online", "IsVisibleInPkb": n < 3, "SystemModstamp": "1"}
    return names | text | state | fields


class Org(Fake):
    """Gives at most two records an answer, and names another server wherever it can."""

    def __init__(self, serve):
        super().__init__(serve)
        self.elsewhere = serve()
        self.tokens, self.issued, self.locators = set(), 0, []
        self.articles = [article(n, language) for n in range(1, 5) for language in ("en_US", "fr")]
        self.articles += [article(5, PublishStatus="Draft"), article(6, PublishStatus="Archived")]
        case = {"Subject": "Broken", "Status": "New", "OwnerId": "005A", "SystemModstamp": "1", "mail": []}
        self.cases = [case | {"Id": f"500{n}", "CaseNumber": f"0{n}", "Description": f"Fault {n}."} for n in range(7)]

    def source(self, **settings):
        return Salesforce(self.url, **CLIENT | {"retries": 1, "patience": 0} | settings)

    def refusal(self, request):
        if request.method == "GET" and request.headers.get("Authorization") not in self.tokens:
            return fault(401, "INVALID_SESSION_ID")
        return None

    async def on_token(self, request):
        """POST /services/oauth2/token"""
        if dict(await request.post()) != CLIENT | {"grant_type": "client_credentials"}:
            return answer({"error": "invalid_client", "error_description": "invalid client credentials"}, 400)
        self.issued += 1
        self.tokens.add(f"Bearer 00D!sf-issued-{self.issued}")
        return answer({"access_token": f"00D!sf-issued-{self.issued}", "instance_url": self.elsewhere.url})

    async def on_describe(self, request):
        r"""GET /services/data/v\d\d.0/sobjects/(?:Knowledge__kav/describe|Case)"""
        return answer({"fields": FIELDS})

    async def on_query(self, request):
        r"""GET /services/data/v\d\d.0/query"""
        form = r"SELECT ([\w, ]+?)(?:, \(SELECT ([\w, ]+) FROM EmailMessages\))? FROM (\w+)"
        found = re.fullmatch(form + r"(?: WHERE (.+))? ORDER BY (\w+) LIMIT (\d+)", request.query["q"])
        fields, mail_fields, name, where, order, limit = found.groups()
        rows = sorted({"Knowledge__kav": self.articles, "Case": self.cases}[name], key=lambda row: row[order])
        for condition in where.split(" AND ") if where else ():
            field, operator, text = re.fullmatch(r"(\w+) (>?=) (?:'(\w+)'|true)", condition).groups()
            rows = [row for row in rows if row[field] == (text or True) or (operator == ">=" and row[field] > text)]
        if len(set(fields.split(", "))) < len(fields.split(", ")):
            return fault(400, "INVALID_FIELD", "duplicate field selected")
        records = [{field: row[field] for field in fields.split(", ")} for row in rows[: int(limit)]]
        for record, row in zip(records, rows, strict=False) if mail_fields else ():
            mail = [{field: each[field] for field in mail_fields.split(", ")} for each in row["mail"]]
            record["EmailMessages"] = self.batch(mail) if mail else None
        return answer(self.batch(records))

    async def on_more(self, request, locator):
        r"""GET /services/data/v62.0/query/01g-(\d+)"""
        return answer(self.batch(self.locators[int(locator)]))

    def batch(self, records):
        if len(records) <= 2:
            return {"done": True, "records": records}
        self.locators.append(records[2:])
        link = f"{self.elsewhere.url}/services/data/v62.0/query/01g-{len(self.locators) - 1}"
        return {"done": False, "records": records[:2], "nextRecordsUrl": link}


@pytest.fixture
def org(serve, monkeypatch):
    monkeypatch.setattr(salesforce, "_LISTED", 5)
    org = Org(serve)
    yield org
    assert org.elsewhere.log == []


async def test_published_articles_are_read_in_bulk(trial, org):
    report = await trial.crawl(org.source())
    assert (report.added, report.failed) == (8, 0)
    document = (await trial.documents(org))["/ka02fr"]
    assert document.text == "fr 2\n\nAnswer\n\nDo 2.\n\nNotes\n\na < b"
    assert (document.language, document.permissions) == ("fr", RESTRICTED)
    assert org.count("Answer__c") <= 2
    org.site.log.clear()
    assert (await trial.crawl(org.source())).unchanged == 8
    assert org.count("Answer__c") == 0


async def test_a_new_version_updates_its_article_and_an_archived_one_goes(trial, org):
    await trial.crawl(org.source())
    org.articles[0]["PublishStatus"] = org.articles[7]["PublishStatus"] = "Archived"
    org.articles.append(article(1, Id="ka0new", Answer__c="Otherwise."))
    report = await trial.crawl(org.source())
    assert (report.added, report.updated, report.deleted) == (0, 1, 1)


async def test_a_channel_and_fields_keep_the_internal_out(trial, org):
    await trial.crawl(org.source(channel="public", article_fields=["answer__c", "Summary", "Title"]))
    documents = await trial.documents(org)
    assert len(documents) == 4
    assert org.count("Notes__c") == 0


async def test_a_case_is_its_owners_even_in_a_public_source(trial, org):
    source = org.source(knowledge=False, cases=True, public=True)
    assert (await trial.crawl(source)).added == 7
    org.cases[1] |= {"OwnerId": "00GB", "SystemModstamp": "2"}
    del org.cases[6]
    report = await trial.crawl(source)
    assert (report.updated, report.deleted) == (1, 1)
    cases = await trial.documents(org)
    assert cases["/5000"].permissions == Permissions.only(["salesforce:user:005A"])
    assert cases["/5001"].permissions == Permissions.only(["salesforce:queue:00GB"])


async def test_new_mail_updates_its_case(trial, org):
    source = org.source(knowledge=False, cases=True, emails=True)
    await trial.crawl(source)
    mail = {"SystemModstamp": "1", "Subject": "Re"}
    org.cases[2]["mail"] = [mail | {"Id": n, "MessageDate": n, "TextBody": f"Mail {n}."} for n in "312"]
    assert (await trial.crawl(source)).updated == 1
    assert re.findall(r"Mail (\d)", (await trial.documents(org))["/5002"].text) == ["1", "2", "3"]


async def test_a_deletion_between_pages_loses_no_other_record(trial, org):
    await trial.crawl(org.source(cases=True))
    org.once("FROM.Case.WHERE", lambda: org.cases.pop(0))
    assert (await trial.crawl(org.source(cases=True))).deleted == 0


async def test_an_expired_token_is_renewed_once_and_never_stored(trial, org):
    org.once("01g-", org.tokens.clear)
    report = await trial.crawl(org.source(cases=True))
    assert (report.added, report.failed, org.issued) == (15, 0, 2)
    assert b"sf-" not in stored_bytes(trial)


async def test_a_429_is_waited_out_and_a_spent_quota_ends_the_run(trial, org):
    org.once("01g-", TOO_FAST)
    assert (await trial.crawl(org.source())).added == 8
    org.always("01g-", fault(403, "REQUEST_LIMIT_EXCEEDED"))
    report = await trial.crawl(org.source())
    assert (report.status, report.deleted) == ("failed", 0)
    assert "used up its API requests" in report.error


async def test_articles_that_leave_a_channel_lose_their_readers_while_their_deletion_is_held(trial, org):
    source = org.source(channel="public", public=True, mass_delete_count=0)
    await trial.crawl(source)
    org.articles[0]["IsVisibleInPkb"] = org.articles[3]["IsVisibleInPkb"] = False
    assert len((await trial.crawl(source)).held) == 2
    documents = await trial.documents(org)
    assert {path for path, each in documents.items() if each.permissions.public} == {"/ka01fr", "/ka02en"}


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_single_fault_leaks_or_deletes(monkeypatch, org, seed):
    rng = random.Random(seed)
    del org.articles[2:8], org.cases[5:]
    batch = org.batch

    def edit():
        rng.choice(org.articles[:2]).update(Answer__c="Rewritten.", SystemModstamp="2")
        rng.choice(org.cases).update(OwnerId="005B", Description="For another.", SystemModstamp="2")

    def repeatable_batch(records):
        """The same query gets the same locator on every run."""
        result = batch(records)
        if link := result.get("nextRecordsUrl"):
            result["nextRecordsUrl"] = f"{link.rpartition('-')[0]}-{org.locators.index(records[2:])}"
        return result

    org.batch = repeatable_batch
    source = org.source(cases=True, public=True, retries=0)
    await check_every_fault(source, http_faults(monkeypatch), edit, rng)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"client_secret": "mistaken"}, "invalid client credentials"),
        ({"article_fields": ["Id FROM User"]}, "has no field"),
        ({"article_object": "Faq__kav"}, "is Knowledge enabled"),
    ],
)
async def test_wrong_settings_are_explained(trial, org, settings, cause):
    assert cause in (await trial.crawl(org.source(**settings))).error


@pytest.mark.parametrize(
    "settings", [{"url": "login.salesforce.com"}, {"article_object": "User WHERE"}, {"knowledge": False}]
)
def test_refusals(settings):
    with pytest.raises(UsageError):
        Salesforce(**{"url": "example.my.salesforce.com"} | CLIENT | settings)
