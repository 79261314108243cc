import json
import random
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from asynccrawl import PUBLIC, RESTRICTED, NodeError, Permissions, Reason, Secret, UsageError
from asynccrawl.sources.connectors import sql_rows
from asynccrawl.sources.connectors.sql import Sql, Table
from tests.sources.connectors.fakes import stored_bytes
from tests.sources.connectors.faults import SEEDS, Faults, check_every_fault
from tests.support.postgres import PASSWORD, postgres, postgres_server  # noqa: F401

NOTES = Table("notes", title="title", text="body")


class Database:
    def __init__(self, url):
        self.url = url
        self.engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
        self.run("CREATE TABLE notes (id int PRIMARY KEY, title text, body text, rev int, readers text, pin text)")
        for n in range(1, 11):
            self.run(f"INSERT INTO notes VALUES ({n}, 'Note {n}', 'The body of note {n}.', 1, 'ann, bo', 'pin-{n}')")

    def run(self, statement, **values):
        with self.engine.begin() as connection:
            connection.execute(sa.text(statement), values)

    def source(self, *tables, **settings):
        return Sql(self.url, name="notes", tables=tables or [NOTES], **settings)


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(sql_rows, "_PAGE", 3)


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    if request.param == "sqlite":
        database = Database(f"sqlite:///{tmp_path}/my #1 notes.db")
    elif request.param == "postgres":
        database = Database(request.getfixturevalue("postgres"))
    else:
        database = Database(f"mysql+pymysql://root@127.0.0.1:{request.getfixturevalue('mariadb')}/test")
    yield database
    if request.param == "mariadb":
        database.run("DROP TABLE IF EXISTS notes, keyed")
    database.engine.dispose()


@pytest.fixture
def statements():
    seen = []

    def record(connection, cursor, statement, *_):
        seen.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", record)
    yield seen
    sa.event.remove(sa.Engine, "before_cursor_execute", record)


on_postgres = pytest.mark.parametrize("db", ["postgres"], indirect=True)


@pytest.mark.parametrize("version", [None, "rev"])
async def test_rows_are_documents_and_stay_current(trial, db, version):
    source = db.source(Table("notes", title="title", text="body", version=version, metadata="rev"))
    assert (await trial.crawl(source)).added == 10
    note = (await trial.documents())["Note 4"]
    assert (note.text, note.metadata) == ("Note 4\n\nThe body of note 4.", {"rev": 1})
    assert note.permissions == (PUBLIC if db.url.startswith("sqlite") else RESTRICTED)
    db.run("UPDATE notes SET body = 'Changed.', rev = 2 WHERE id = 5")
    db.run("DELETE FROM notes WHERE id = 4")
    report = await trial.crawl(source)
    assert (report.updated, report.deleted, report.unchanged, report.failed) == (1, 1, 8, 0)


async def test_nothing_is_read_that_was_not_named(trial, db, statements):
    source = db.source(Table("notes", text="body", version="rev"))
    await trial.crawl(source)
    assert not any(word in each for each in statements for word in ("pin", "readers", "title", "*", "OFFSET 3"))
    assert sum("body" in each for each in statements) <= 6  # by the page, and not by the row
    statements.clear()
    await trial.crawl(source)
    assert sum("body" in each for each in statements) == 1  # the check that the column exists


async def test_no_text_or_password_is_parked_in_the_store(trial, db):
    await trial.crawl(db.source())
    with closing(sqlite3.connect(trial.db)) as store:
        assert "body of note" not in str(store.execute("SELECT * FROM nodes").fetchall())
    assert PASSWORD.encode() not in stored_bytes(trial)


async def test_one_changed_row_is_looked_up_by_its_key(trial, db, statements):
    source = db.source(Table("notes", text="body", version="rev"))
    await trial.crawl(source)
    db.run("UPDATE notes SET body = 'Changed.', rev = 2 WHERE id = 5")
    statements.clear()
    assert (await trial.crawl(source)).updated == 1
    assert all("WHERE" in each for each in statements if "body" in each)


async def test_a_stopped_run_resumes_and_loses_no_row_to_deletions(trial, db):
    assert (await trial.crawl(db.source(), max_pages=4)).status == "incomplete"
    db.run("DELETE FROM notes WHERE id < 3")
    await trial.crawl(db.source())
    assert await trial.paths() >= {f"Note {n}" for n in range(3, 11)}


async def test_permission_columns(trial, db):
    source = db.source(
        Table("notes", title="title", text="body", version="rev", allow="readers", deny="pin"), public=True
    )
    await trial.crawl(source)
    for n, readers in {1: json.dumps(["c,d", 7]), 2: None, 3: '["broken"'}.items():
        db.run(f"UPDATE notes SET readers = :readers WHERE id = {n}", readers=readers)
    report = await trial.crawl(source)
    assert report.updated == 3
    assert "whose readers is not a list" in report.warnings[0]
    notes = await trial.documents()
    assert notes["Note 1"].permissions == Permissions.only(["sql:c,d", "sql:7"], ["sql:pin-1"])
    assert notes["Note 4"].permissions == Permissions.only(["sql:ann", "sql:bo"], ["sql:pin-4"])
    assert not any(notes[f"Note {n}"].permissions.admits(["sql:ann", "sql:"]) for n in (2, 3))


async def test_a_query_is_sent_as_it_was_typed(trial, db):
    query = "SELECT id, 'https://example.com/:id/' || id AS link, body FROM notes WHERE body LIKE '%1%' -- ones"
    await trial.crawl(db.source(Table("ones", query=query, text="body", url="link")))
    assert await trial.paths() == {"https://example.com/:id/1", "https://example.com/:id/10"}


async def test_names_keys_and_text_stay_text(trial, db):
    db.run('CREATE TABLE "Odd; table" ("a b" text, "order" int, body text)')
    keys = [(key, order) for key in ("o'k", "a/b", "a", "'; DROP TABLE notes; --", "文") for order in (1, 2)]
    for n, (key, order) in enumerate(keys):
        db.run('INSERT INTO "Odd; table" VALUES (:k, :o, :b)', k=key, o=order, b=f"<script>a < b</script> {n}\nmore")
    report = await trial.crawl(db.source(Table("Odd; table", key=["a b", "order"], text="body")))
    assert (report.added, report.failed) == (10, 0)
    assert "<script>a < b</script> 3\nmore" in {change.document.text for change in await trial.changes()}


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("html", "<ul><li><a href=/a>One</a><li><a href=/b>Two</a></ul>", "Intro to Node.js\n\n- One\n- Two"),
        ("markdown", "## Part\n\nSome *words*.", "Part\n\nSome words."),
        ("text", "a,b\n1,2\n3,4", "Intro to Node.js\n\na,b\n1,2\n3,4"),
    ],
)
async def test_formats(trial, db, kind, body, text):
    db.run("UPDATE notes SET title = 'Intro to Node.js', body = :body", body=body)
    await trial.crawl(db.source(Table("notes", title="title", text="body", format=kind)))
    (document,) = (await trial.documents()).values()
    assert document.text == text


@pytest.mark.parametrize(("key", "cause"), [("rev", "must be unique"), ("pin", "key is null")])
async def test_a_bad_key_is_named_and_deletes_nothing(trial, db, key, cause):
    await trial.crawl(db.source())
    db.run("UPDATE notes SET pin = NULL WHERE id > 2")
    report = await trial.crawl(db.source(Table("notes", key=key, text="body")))
    assert cause in report.failures[0].detail
    assert report.deleted == 0


@pytest.mark.parametrize("table", [Table("notes", text="bdoy"), Table("bdoy", text="body")])
async def test_a_wrong_name_fails_the_source(trial, db, table):
    report = await trial.crawl(db.source(table))
    assert report.status == "failed"
    assert "bdoy" in report.error


async def test_a_missing_file_is_not_created(trial, tmp_path):
    report = await trial.crawl(Sql(f"sqlite:///{tmp_path}/typo.db", tables=[NOTES]))
    assert "unable to open" in report.error
    assert not (tmp_path / "typo.db").exists()


@on_postgres
@pytest.mark.parametrize(
    "key",
    [
        "md5(id::text)::uuid",
        "now()::date + id",
        "id / 3.0",
        "'2020-01-01'::timestamptz + id * interval '1 us'",
        "sha256(id::text::bytea)",
        "id::bigint << 40",
    ],
)
async def test_keys_of_any_type(trial, db, key):
    query = f"SELECT {key} AS id, body, rev, ARRAY['x', title] AS readers FROM public.notes;"
    report = await trial.crawl(db.source(Table("q", query=query, text="body", version="rev", allow="readers")))
    assert (report.added, report.failed) == (10, 0)
    assert all(change.document.permissions.admits(["sql:x"]) for change in await trial.changes())


@pytest.mark.parametrize("version", [None, "rev"])
@pytest.mark.parametrize(
    ("db", "kind", "value"),
    [
        ("mariadb", "ENUM('z', 'a', 'm')", "1 + id % 3"),
        ("mariadb", "FLOAT", "id / 7"),
        ("postgres", "real", "id / 7.0"),
        ("postgres", "jsonb", "jsonb_build_object('n', id % 3)"),
    ],
    indirect=["db"],
)
async def test_keys_that_sort_and_compare_differently_lose_no_row(trial, db, kind, value, version):
    db.run(f"CREATE TABLE keyed (part {kind}, id int, body text, rev int, PRIMARY KEY (part, id))")
    db.run(f"INSERT INTO keyed SELECT {value}, id, body, rev FROM notes")
    source = db.source(Table("keyed", key=["part", "id"], text="body", version=version))
    assert (await trial.crawl(source)).added == 10
    db.run("UPDATE keyed SET body = 'Changed.', rev = 2 WHERE id = 5")
    db.run("DELETE FROM keyed WHERE id = 4")
    report = await trial.crawl(source)
    assert (report.updated, report.deleted, report.unchanged, report.failed) == (1, 1, 8, 0)


@on_postgres
async def test_an_array_of_enums_names_readers(trial, db):
    db.run(r"""CREATE TYPE team AS ENUM ('hr', 'a, "b"', 'NULL', 'c\d')""")
    query = "SELECT id, body, enum_range(NULL::team) || NULL::team AS teams, '{}'::team[] AS barred FROM notes"
    await trial.crawl(db.source(Table("q", query=query, text="body", allow="teams", deny="barred")))
    expected = Permissions.only(["sql:hr", 'sql:a, "b"', "sql:NULL", r"sql:c\d"])
    assert {change.document.permissions for change in await trial.changes()} == {expected}


async def test_a_bad_key_does_not_hide_another_rows_restriction(trial, db):
    source = db.source(Table("notes", key="pin", title="title", text="body", allow="readers"))
    await trial.crawl(source)
    db.run("UPDATE notes SET pin = NULL WHERE id = 1")
    db.run("UPDATE notes SET readers = 'ann' WHERE id = 10")
    assert (await trial.crawl(source)).failed
    assert (await trial.documents())["Note 10"].permissions == Permissions.only(["sql:ann"])


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_single_fault_leaks_or_deletes(monkeypatch, db, seed):
    rng, faults, execute = random.Random(seed), Faults(["before", "midway"]), sql_rows.TableReader._execute

    def faulty(reader, query):
        fault = faults.at(str(query))
        for rows in execute(reader, query) if fault != "before" else ():
            yield rows
            if fault:
                break
        if fault:
            raise NodeError(Reason.SOURCE_ERROR, "the connection was lost")

    def edit():
        db.run(f"UPDATE notes SET body = 'For ann.', rev = 2, readers = 'ann' WHERE id = {rng.randint(1, 10)}")
        db.run(f"DELETE FROM notes WHERE id = {rng.randint(1, 10)}")

    monkeypatch.setattr(sql_rows.TableReader, "_execute", faulty)
    source = db.source(Table("notes", text="body", version="rev", allow="readers"))
    await check_every_fault(source, faults, edit, rng)


@on_postgres
async def test_a_query_cannot_write(trial, db):
    db.run("CREATE SEQUENCE counter")
    report = await trial.crawl(db.source(Table("q", query="SELECT nextval('counter') AS id, 'x' AS body", text="body")))
    assert "read-only" in report.failures[0].detail


@on_postgres
async def test_the_password_may_be_given_apart(trial, db, monkeypatch):
    source = Sql(
        db.url.replace(f":{PASSWORD}", ""), password=Secret(env="PIN"), tables=[Table("public.notes", text="body")]
    )
    monkeypatch.setenv("PIN", "not-the-password")
    assert "authentication failed" in (await trial.crawl(source)).error
    monkeypatch.setenv("PIN", PASSWORD)
    assert (await trial.crawl(source)).added == 10
    assert "unsaved" not in source.remembered()


@pytest.mark.parametrize(
    "settings", [{"tables": []}, {"tables": [NOTES, NOTES]}, {"tables": [NOTES], "public_only": True}]
)
def test_refusals(settings):
    with pytest.raises(UsageError):
        Sql("sqlite:///notes.db", **settings)


@pytest.mark.parametrize(
    "url", ["postgresql://me:p@ss/w?rd@host/db", "postgresql://host/db?password=p@ss", "mssql:///?odbc_connect=p@ss"]
)
def test_a_url_with_a_password_is_neither_remembered_nor_a_name(url):
    assert "p@ss" not in repr(source := Sql(url, name="db", tables=[NOTES])) + repr(source.remembered())
    with pytest.raises(UsageError, match="needs a name"):
        Sql(url, tables=[NOTES])


def test_default_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    databases = "sqlite:///notes.db", "postgresql+psycopg://me@host:5433/db?sslmode=require", Secret(env="NOT_SET")
    names = [Sql(database, tables=[NOTES]).name for database in databases]
    assert names == [f"sqlite:{tmp_path}/notes.db", "postgresql:host:5433/db", "sql:NOT_SET"]


def test_a_value_that_ends_like_a_secrets_name_is_no_secret():
    url = "postgresql://localhost/db?application_name=monkey&sslmode=require"
    assert Sql(url, tables=[NOTES]).remembered()["database"] == url


async def test_rows_are_still_deleted_while_a_key_repeats(trial, db):
    table = Table("notes", query="SELECT * FROM notes UNION ALL SELECT * FROM notes WHERE rev = 2", text="body")
    await trial.crawl(db.source(table))
    db.run("UPDATE notes SET rev = 2 WHERE id = 2")
    db.run("DELETE FROM notes WHERE id = 5")
    report = await trial.crawl(db.source(table))
    assert (report.deleted, report.failed) == (1, 1)
    assert "as in notes/2" in report.failures[0].detail


async def test_a_restriction_made_while_a_run_was_stopped_holds_when_it_resumes(trial, db):
    source = db.source(Table("notes", title="title", text="body", allow="readers"))
    await trial.crawl(source, max_pages=2)
    db.run("UPDATE notes SET readers = 'ann'")
    await trial.crawl(source)
    assert (documents := await trial.documents())
    assert not any(each.permissions.admits(["sql:bo"]) for each in documents.values())


async def test_a_reused_key_does_not_give_the_old_text_to_new_readers(trial, db):
    source = db.source(Table("notes", title="title", text="body", version="rev", allow="readers"))
    await trial.crawl(source)
    db.run("UPDATE notes SET body = 'Lunch is at noon.', readers = 'all' WHERE id = 10")
    await trial.crawl(source)
    assert "Lunch" in (await trial.documents())["Note 10"].text
