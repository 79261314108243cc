import asyncio
import json
from dataclasses import replace
from uuid import uuid4

import pytest

from asynccrawl import Permissions, UsageError
from asynccrawl.sinks.postgres import PostgresSink
from tests.sinks import restores
from tests.sinks.library import Library, counts
from tests.sinks.servers import PASSWORD, Postgres
from tests.support.commands import Shell

psycopg = pytest.importorskip("psycopg")


@pytest.fixture(scope="module")
def server():
    with Postgres().running() as server:
        yield server


@pytest.fixture
def sink(server):
    return PostgresSink(url=server.url, table=f"t{uuid4().hex}")


async def sql(sink, query):
    with psycopg.connect(sink.url.reveal(), autocommit=True) as db:
        cursor = db.execute(query.replace("$T", '"{}"'.format(sink.table.replace('"', '""'))))
        return cursor.fetchall() if cursor.description else []


async def rows(sink):
    return sorted(await sql(sink, "SELECT document, position, text FROM $T"))


async def test_rows_follow_the_store(library, sink):
    for key in ("shrinks", "goes", "closes", "stays"):
        library.put(key, f"One {key}.", "Two.", "Three.")
    assert counts(await library.push(sink)) == (4, 0)
    assert await rows(sink) == await library.rows()
    library.put("shrinks", "Three.")
    library.drop("goes")
    library.put("closes", permissions=Permissions.only(["staff"]))
    assert counts(await library.push(sink)) == (1, 1)
    assert await rows(sink) == await library.rows()
    assert counts(await library.push(replace(sink, include_restricted=True))) == (1, 0)
    ((permissions,),) = await sql(sink, "SELECT permissions FROM $T WHERE restricted")
    assert permissions == {"public": False, "sets": [{"allow": ["staff"], "deny": []}]}


async def test_names_and_text_stay_text(library, sink):
    sink = replace(sink, table='Odd"; DROP TABLE x; --.$1', schema="public")
    text, metadata = "It's $1; \\u0000 {a,b} %s 日本 🙂", {"nul": "a\0b", "'": ["\\", "\\\0"]}
    library.put("a", text, metadata=metadata)
    await library.train("it's a model")
    assert counts(await library.push(sink)) == (1, 0)
    ((stored, headings, found),) = await sql(sink, "SELECT text, headings, metadata FROM $T")
    assert (stored, headings) == (text, ["Part It's"])
    assert found.items() >= {"nul": "a\ufffdb", "'": ["\\", "\\\ufffd"]}.items()


async def test_vectors_come_after_training_and_never_mix(library, sink):
    async def vectors():
        return {
            text: vector and json.loads(vector) for text, vector in await sql(sink, "SELECT text, embedding FROM $T")
        }

    library.put("a", "One.", "Two.")
    await library.push(sink)
    await library.train()
    await library.push(sink)
    await sql(sink, "CREATE INDEX ON $T USING hnsw (embedding vector_cosine_ops)")
    assert await vectors() == {text: library.vector(text) for text in ("One.", "Two.")}
    nearest = f"SELECT text FROM $T ORDER BY embedding <=> '{library.vector('Two.')}' LIMIT 1"
    assert await sql(sink, nearest) == [("Two.",)]
    await library.train("larger", 5)
    library.put("b", "Three.")
    assert (await library.push(sink)).unembedded == 1
    assert await vectors() == {"One.": library.vector("One."), "Two.": library.vector("Two."), "Three.": None}


async def test_one_bad_document_is_rejected_alone(library, sink):
    await library.push(sink)
    await sql(sink, "ALTER TABLE $T ADD CONSTRAINT picky CHECK (title != 'd5')")
    for number in range(9):
        library.put(f"d{number}")
    report = await library.push(sink)
    assert (report.sent, [each.url for each in report.rejected]) == (8, ["https://example.com/d5"])
    assert "picky" in report.rejected[0].reason
    await sql(sink, "ALTER TABLE $T DROP CONSTRAINT picky")
    assert counts(await library.push(sink)) == (1, 0)
    assert await rows(sink) == await library.rows()


async def test_bad_credentials_reject_nothing_and_are_not_shown(library, sink, server):
    library.put("a")
    report = await library.push(replace(sink, url=server.url.replace(PASSWORD, "wrong-horse")))
    assert (report.status, report.rejected) == ("failed", ())
    assert "password authentication failed" in report.error and "horse" not in report.error
    with pytest.raises(UsageError, match="malformed") as refusal:
        await library.push(replace(sink, url="postgresql://127.0.0.1:wrong/horse@127.0.0.1/db"))
    assert "wrong" not in str(refusal.value)


async def test_someone_elses_table_is_left_alone(library, sink):
    await sql(sink, "CREATE TABLE $T AS SELECT 'mine' AS document")
    library.put("a")
    assert "not one of ours" in (await library.push(sink)).error
    assert await sql(sink, "SELECT * FROM $T") == [("mine",)]


async def test_a_dropped_table_or_column_is_filled_again(library, sink):
    library.put("a")
    await library.push(sink)
    await sql(sink, "DROP TABLE $T")
    assert counts(await library.push(sink)) == (1, 0)
    await library.train()
    await library.push(sink)
    await sql(sink, "ALTER TABLE $T DROP embedding")
    assert [counts(await library.push(sink)) for _ in range(2)] == [(1, 0), (0, 0)]


async def test_only_rows_that_a_push_wrote_are_deleted(library, sink, tmp_path):
    library.put("old")
    await library.push(sink)
    (old,) = await library.documents()
    theirs = [(old, 0, "a note on ours"), ("f" * 32, 0, "in our source")]
    for document, _, text in theirs:
        values = f"'{document}', 'x', 0, 'wiki', '{text}'"
        await sql(sink, f"INSERT INTO $T (document, paragraph, position, source, text) VALUES ({values})")
    (other := Library(tmp_path / "other.db", source="other")).put("theirs")
    await other.push(sink)
    (fresh := Library(tmp_path / "fresh.db")).put("new")
    assert counts(await fresh.push(sink, reset=True)) == (1, 1)
    assert await rows(sink) == sorted([*await fresh.rows(), *await other.rows(), *theirs])


@pytest.mark.parametrize("writer", ["the user", "another database"])
async def test_vectors_that_others_wrote_are_not_erased(library, sink, tmp_path, writer):
    library.put("a")
    await library.push(sink)
    if writer == "the user":
        await sql(sink, "CREATE EXTENSION IF NOT EXISTS vector; ALTER TABLE $T ADD embedding vector DEFAULT '[1,2]'")
    else:
        (other := Library(tmp_path / "other.db", source="other")).put("theirs")
        await other.train("their model")
        await other.push(sink)
    await library.train()
    assert "would erase them" in (await library.push(sink)).error
    assert await sql(sink, "SELECT count(embedding) FROM $T") == [(1,)]


@pytest.mark.parametrize("include_restricted", [False, True])
async def test_deletions_and_restrictions_arrive_though_the_vectors_do_not_fit(library, sink, include_restricted):
    sink = replace(sink, include_restricted=include_restricted)
    for key in ("closes", "goes", "stays"):
        library.put(key)
    await library.train()
    await library.push(sink)
    await sql(sink, "CREATE INDEX ON $T USING hnsw (embedding vector_cosine_ops)")
    library.put("closes", permissions=Permissions.only(["staff"]))
    library.drop("goes")
    await library.train("large", 3072)
    report = await library.push(sink)
    assert (report.status, "2000 dimensions" in report.error) == ("failed", True)
    expected = {"stays": False} | ({"closes": True} if include_restricted else {})
    assert dict(await sql(sink, "SELECT title, restricted FROM $T")) == expected
    await library.train("smaller", 1536)
    assert (await library.push(sink)).status == "complete"
    assert await sql(sink, "SELECT vector_dims(embedding) FROM $T") == [(1536,)] * len(expected)


async def test_a_url_takes_the_options_of_libpq(library, sink, server):
    library.put("a")
    options = "channel_binding=prefer&connect_timeout=10&keepalives=1&keepalives_idle=30&application_name=mine"
    assert counts(await library.push(replace(sink, url=f"{server.url}?{options}"))) == (1, 0)
    unbound = replace(sink, url=f"{server.url}?channel_binding=require", retries=0)
    assert "channel binding" in (await library.push(unbound)).error, "this server has no TLS"
    with pytest.raises(UsageError, match="no option pgbouncer"):
        await library.push(replace(sink, url=f"{server.url}?pgbouncer=true"))


async def test_a_statement_that_takes_too_long_fails_the_push(library, sink):
    await library.push(sink)
    library.put("a")
    with psycopg.connect(sink.url.reveal()) as db:
        db.execute(f"LOCK {sink.table}")
        assert "did not answer in 0.5 s" in (await library.push(replace(sink, timeout=0.5, retries=0))).error
    assert counts(await library.push(sink)) == (1, 0)


async def test_a_server_that_crashes_in_the_middle_loses_nothing(library, sink, server, small_batches):
    for number in range(12):
        library.put(f"d{number}")
    report = await library.push(sink, on_progress=lambda _: server.stop())
    server.start()
    assert (report.status, report.sent, report.rejected) == ("failed", 4, ())
    assert counts(await library.push(sink)) == (8, 0)
    assert await rows(sink) == await library.rows()


async def test_a_push_killed_inside_its_transaction_is_made_good(library, sink, server, tmp_path):
    (tmp_path / "asynccrawl.toml").write_text(
        f'[sinks.out]\ntype = "postgres"\nurl = {{ env = "PG" }}\ntable = "{sink.table}"'
    )
    shell = Shell(tmp_path, PG=server.url)
    library.put("a", "One.", "Two.")
    await library.push(sink)
    await sql(
        sink, "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END'"
    )
    await sql(sink, "CREATE TRIGGER slow AFTER INSERT ON $T EXECUTE FUNCTION slow()")
    library.put("a", "Three.")
    await library.crawl()
    with shell.start("push") as process:
        while not await sql(sink, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"):
            assert process.poll() is None, process.stderr.read()
            await asyncio.sleep(0.05)
        process.kill()
    assert shell.json("push")[0]["sent"] == 1
    assert await rows(sink) == await library.rows()


def test_bad_settings_are_refused():
    with pytest.raises(UsageError, match="63 bytes"):
        PostgresSink(url="postgresql://", table="é" * 32)
    with pytest.raises(UsageError, match="postgresql://"):
        PostgresSink(url="host=db").check()
    assert "horse" not in repr(PostgresSink(url="postgresql://me:horse@db"))


async def test_a_restored_database_is_noticed(library, sink):
    await restores.check_a_restored_database(library, sink)
    assert await rows(sink) == await library.rows()


async def test_an_emptied_table_is_filled_again(library, sink):
    await restores.check_an_emptied_sink(library, sink, lambda: sql(sink, "TRUNCATE $T"))


async def test_a_restored_database_does_not_bring_back_what_was_withdrawn(library, sink):
    await restores.check_a_restore_after_all_was_withdrawn(library, sink)


async def test_the_bookmark_waits_for_no_lock_and_replaces_no_comment(library, sink):
    library.put("a")
    await library.push(sink := replace(sink, timeout=5, retries=0))
    with psycopg.connect(sink.url.reveal()) as vacuum:
        vacuum.execute(f"LOCK {sink.table} IN SHARE UPDATE EXCLUSIVE MODE")
        library.put("b")
        assert counts(await library.push(sink)) == (1, 0)
    assert counts(await library.push(sink)) == (0, 0)
    await sql(sink, "COMMENT ON COLUMN $T.paragraph IS 'mine'")
    await library.push(sink)
    assert counts(await library.push(sink)) == (0, 0)
    assert await sql(sink, "SELECT col_description('$T'::regclass, 2)") == [("mine",)]
