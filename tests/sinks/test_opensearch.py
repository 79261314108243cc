import json
from dataclasses import replace
from http.client import HTTPConnection
from uuid import uuid4

import pytest

from asynccrawl import Permissions, UsageError
from asynccrawl.sinks.opensearch import OpenSearchSink
from tests.sinks import restores
from tests.sinks.library import Library, counts
from tests.sinks.servers import OpenSearch
from tests.support.sites import Reply, redirect


@pytest.fixture(scope="module")
def server():
    with OpenSearch().running() as server:
        yield server


@pytest.fixture
def sink(server):
    return OpenSearchSink(url=server.url, index=f"i{uuid4().hex}")


@pytest.fixture
def search(server, sink):
    def search(query=None):
        found = server.call("POST", f"/{sink.index}/_search", {"size": 5000, "query": query or {"match_all": {}}})
        return [hit["_source"] for hit in found["hits"]["hits"]]

    return search


@pytest.fixture
def relay(server, serve):
    """Gives the URL of a proxy whose `tamper(request, answer)` edits each answer, or returns a reply in its place."""

    def relay(tamper):
        async def forward(request):
            connection = HTTPConnection("127.0.0.1", server.port)
            headers = {"Content-Type": request.content_type}
            connection.request(request.method, request.raw_path, await request.read(), headers)
            answer = json.load(response := connection.getresponse())
            connection.close()
            return tamper(request, answer) or Reply(json.dumps(answer), response.status)

        (proxy := serve()).otherwise = forward
        return proxy.url

    return relay


def rows(found):
    return sorted((row["document"], row["position"], row["text"]) for row in found)


async def test_rows_follow_the_store(library, sink, search):
    for key in ("shrinks", "goes", "closes", "stays"):
        library.put(key, f"One {key}.", "Two.", "Three.")
    assert counts(await library.push(sink)) == (4, 0)
    assert rows(search()) == await library.rows()
    library.put("shrinks", "Three.")
    library.drop("goes")
    library.put("closes", permissions=Permissions.only(["staff"]))
    assert counts(await library.push(sink)) == (1, 1)
    assert rows(search()) == await library.rows()
    await library.push(sink, include_restricted=True)
    assert [row["permissions"]["sets"][0]["allow"] for row in search({"term": {"restricted": True}})] == [["staff"]]


async def test_any_text_and_metadata_fit(library, sink, search):
    library.put("a", '{"delete": {"_id": "x"}} 日本', metadata={"year": 2020, "_id": "x", "a.b": 1, "": "long" * 9000})
    library.put("b", "Plain.", metadata={"year": {"from": "then"}, "a": ["x", True]})
    assert counts(await library.push(sink)) == (2, 0)
    assert rows(search()) == await library.rows()
    for facet, title in [("year=2020", "a"), ("a=true", "b")]:
        assert [row["title"] for row in search({"term": {"facets": facet}})] == [title]


async def test_vectors_come_after_training(library, sink, search):
    library.put("a", "One.")
    await library.push(sink)
    await library.train()
    assert counts(await library.push(sink)) == (1, 0)
    assert [row["embedding"] for row in search({"term": {"model": "tiny"}})] == [library.vector("One.")]


async def test_a_bad_or_huge_document_is_rejected_alone(library, sink, search, server):
    await library.push(sink)
    server.call("PUT", f"/{sink.index}/_mapping", {"properties": {"title": {"type": "text", "copy_to": "number"}}})
    server.call("PUT", f"/{sink.index}/_mapping", {"properties": {"number": {"type": "integer"}}})
    for key in ("1", "two", "3"):
        library.put(key)
    library.put("4", metadata={"blob": "x" * 600_000})
    report = await library.push(sink)
    assert {each.url[20:]: each.reason[:14] for each in report.rejected} == {
        "two": "mapper_parsing",
        "4": "one of its row",
    }
    assert {row["title"] for row in search()} == {"1", "3"}


async def test_a_blocked_or_closed_index_rejects_nothing(library, sink, server):
    await library.push(sink)
    library.put("a")
    for method, path, body in [("PUT", "_settings", {"blocks.write": True}), ("POST", "_close", None)]:
        assert server.call(method, f"/{sink.index}/{path}", body)["acknowledged"]
        report = await library.push(sink)
        assert (report.status, report.rejected) == ("failed", ())
        server.call("PUT", f"/{sink.index}/_settings", {"blocks.write": False})


async def test_a_deleted_index_is_filled_again_and_a_reset_drops_strays(library, sink, search, server, tmp_path):
    library.put("old")
    await library.push(sink)
    server.call("DELETE", f"/{sink.index}")
    assert counts(await library.push(sink)) == (1, 0)
    fresh = Library(tmp_path / "fresh.db")
    fresh.put("new")
    assert counts(await fresh.push(sink, reset=True)) == (1, 1)
    assert rows(search()) == await fresh.rows()


async def test_someone_elses_index_is_left_alone(library, sink, search, server):
    server.call("PUT", f"/{sink.index}/_doc/1?refresh", {"document": "mine"})
    library.put("a")
    assert "not one of ours" in (await library.push(sink)).error
    assert search() == [{"document": "mine"}]


async def test_rows_that_others_put_in_our_index_stay(library, sink, search, server):
    library.put("a")
    await library.push(sink)
    theirs = [{"document": each, "source": "wiki"} for each in (*await library.documents(), "f" * 32)]
    for row in theirs:
        server.call("POST", f"/{sink.index}/_doc?refresh", row)
    library.drop("a")
    await library.push(sink, reset=True)
    assert search() == theirs


async def test_deletions_and_restrictions_arrive_though_the_vectors_do_not_fit(library, sink, search, relay):
    def with_knn(request, answer):
        if request.method == "GET":
            answer[sink.index]["mappings"]["properties"]["embedding"] = {"type": "knn_vector", "dimension": 384}

    for key in ("closes", "goes", "stays"):
        library.put(key)
    await library.push(sink)
    library.put("closes", permissions=Permissions.only(["staff"]))
    library.drop("goes")
    await library.train()
    assert "384 dimensions" in (await library.push(replace(sink, url=relay(with_knn)))).error
    assert [row["title"] for row in search()] == ["stays"]


async def test_an_index_that_hides_its_uuid_is_still_told_from_a_new_one(library, sink, server, relay):
    def as_serverless(request, answer):
        answer.get(sink.index, {}).pop("settings", None)

    library.put("a")
    await library.push(sink)
    sink = replace(sink, url=relay(as_serverless))
    assert [counts(await library.push(sink)) for _ in range(2)] == [(1, 0), (0, 0)]
    server.call("DELETE", f"/{sink.index}")
    assert counts(await library.push(sink)) == (1, 0)


async def test_an_answer_lost_after_any_request_is_made_good(library, sink, search, relay):
    budget = 0

    def losing(request, answer):
        nonlocal budget
        budget -= 1
        return Reply(status=502) if budget < 0 else None

    proxy = relay(losing)
    for allowed in range(20):
        budget = allowed
        library.put("a", f"Only in turn {allowed}.", "Kept.")
        library.put(f"turn{allowed}")
        if (await library.push(replace(sink, url=proxy, retries=0))).status == "complete":
            break
        library.put("a", "Kept.")
        library.drop(f"turn{allowed}")
        await library.push(sink)
        assert rows(search()) == await library.rows()
    assert 3 <= allowed < 19


async def test_bad_credentials_reject_nothing(library, serve):
    (site := serve()).otherwise = lambda request: Reply(f"unknown: {request.headers['Authorization']}", 401)
    library.put("a")
    report = await library.push(OpenSearchSink(url=site.url, api_key="c2VjcmV0"))
    assert (report.status, report.rejected, len(site.log)) == ("failed", (), 1)
    assert site.log[0].headers["Authorization"] == "ApiKey c2VjcmV0"
    assert "credentials" in report.error and "c2VjcmV0" not in report.error


async def test_a_redirect_is_named_and_not_followed(library, serve):
    site, other = serve(), serve()
    site.otherwise = redirect(f"{other.url}/paragraphs")
    assert f"redirects to {other.url}" in (await library.push(OpenSearchSink(url=site.url))).error
    assert not other.log


@pytest.mark.parametrize("index", ["", "a,b", "logs-*", "_all", "..", "a/b", "Docs", "a b"])
def test_a_name_can_address_one_index_only(index):
    with pytest.raises(UsageError, match="cannot name an index"):
        OpenSearchSink(url="localhost:9200", index=index)


async def test_a_restored_database_is_noticed(library, sink, search):
    await restores.check_a_restored_database(library, sink)
    assert rows(search()) == await library.rows()


async def test_an_emptied_index_is_filled_again(library, sink, server):
    async def empty():
        server.call("POST", f"/{sink.index}/_delete_by_query?refresh=true", {"query": {"match_all": {}}})

    await restores.check_an_emptied_sink(library, sink, empty)


async def test_a_restored_database_does_not_bring_back_what_was_withdrawn(library, sink):
    await restores.check_a_restore_after_all_was_withdrawn(library, sink)
