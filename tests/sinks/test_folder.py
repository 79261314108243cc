import json
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath

import pytest

from asynccrawl import Document, Permissions, UsageError
from asynccrawl.sinks.folder import FolderSink
from asynccrawl.sinks.mirror import MANIFEST, Mirror
from asynccrawl.sinks.paths import path_for
from asynccrawl.sinks.protocol import SinkError
from tests.sinks import restores
from tests.sinks.library import Library, counts


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def site(out):
    return out / "wiki/example.com"


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


async def test_the_folder_mirrors_the_source(library, out, site):
    sink = FolderSink(path=out)
    for key in ("guide/", "guide/intro.html", "old/report.pdf", "secret"):
        library.put(key)
    await library.push(sink)
    assert set(files(site)) == {"guide/index.md", "guide/intro.md", "old/report.pdf.md", "secret.md"}
    library.put("guide/", "Edited.")
    library.put("guide/intro.html", url="https://example.com/start")
    library.put("secret", permissions=Permissions.only(["staff"]))
    library.drop("old/report.pdf")
    await library.push(sink)
    assert set(files(site)) == {"guide/index.md", "start.md"}
    assert files(site)["guide/index.md"].endswith("\n\nEdited.\n")
    assert not (site / "old").exists()


async def test_another_format_replaces_the_files(library, out, site):
    library.put("a")
    await library.push(FolderSink(path=out))
    await library.push(FolderSink(path=out, format="json"))
    ((name, text),) = files(site).items()
    assert (name, [json.loads(text)]) == ("a.json", [each.to_dict() for each in (await library.documents()).values()])


async def test_a_deleted_folder_is_filled_again(library, out, site):
    library.put("a")
    await library.push(FolderSink(path=out))
    shutil.rmtree(out)
    assert counts(await library.push(FolderSink(path=out))) == (1, 0)
    assert set(files(site)) == {"a.md"}


async def test_a_file_that_was_there_first_is_never_touched(library, out, site):
    site.mkdir(parents=True)
    (site / "a.md").write_text("mine")
    library.put("a")
    assert counts(await library.push(FolderSink(path=out))) == (1, 0)
    assert len(files(site)) == 2
    library.drop("a")
    library.put("b")
    await library.push(FolderSink(path=out), reset=True)
    assert set(files(site)) == {"a.md", "b.md"}
    assert files(site)["a.md"] == "mine"


async def test_an_edited_file_is_reported_and_left_until_it_is_moved(library, out, site):
    library.put("a")
    library.put("b")
    await library.push(sink := FolderSink(path=out))
    for name in ("a.md", "b.md"):
        (site / name).write_text("mine")
    library.put("a", "Edited.")
    library.drop("b")
    report = await library.push(sink)
    assert ["changed by someone else" in each.reason for each in report.rejected] == [True, True]
    assert files(site) == {"a.md": "mine", "b.md": "mine"}
    for name in ("a.md", "b.md"):
        (site / name).unlink()
    assert (await library.push(sink)).status == "complete"
    assert set(files(site)) == {"a.md"}


async def test_documents_that_want_one_path_all_get_a_file(library, out):
    for key in ("page", "Page", "page.html", "page.md/inner", "caf\u00e9", "cafe\u0301", "x.md/y", "x"):
        library.put(key)
    report = await library.push(FolderSink(path=out))
    assert (report.status, len({name.casefold() for name in files(out)})) == ("complete", 8)


async def test_a_link_out_of_the_folder_is_not_followed(library, out, site, tmp_path):
    site.mkdir(parents=True)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (site / "docs").symlink_to(elsewhere)
    (site / "b.md").symlink_to(elsewhere / "b.md")
    library.put("docs/a")
    library.put("b")
    assert counts(await library.push(FolderSink(path=out))) == (2, 0)
    assert not list(elsewhere.iterdir())


async def test_a_damaged_manifest_cannot_lead_out(library, out, site, tmp_path):
    library.put("a")
    await library.push(sink := FolderSink(path=out))
    shutil.copy(site / "a.md", tmp_path / "copy.md")
    with closing(sqlite3.connect(out / MANIFEST)) as db, db:
        db.execute("UPDATE claims SET path = '../copy.md'")
    library.drop("a")
    await library.push(sink)
    assert (tmp_path / "copy.md").exists()


async def test_a_reset_drops_what_a_lost_database_wrote(library, out, site, tmp_path):
    library.put("old")
    await library.push(sink := FolderSink(path=out))
    fresh = Library(tmp_path / "fresh.db")
    await fresh.push(sink, reset=True)
    assert set(files(site)) == {"old.md"}, "an empty store empties nothing"
    fresh.put("new")
    assert counts(await fresh.push(sink, reset=True)) == (1, 1)
    assert set(files(site)) == {"new.md"}


async def test_a_folder_that_cannot_be_made_rejects_nothing(library, out):
    out.write_text("a file")
    library.put("a")
    with pytest.raises(UsageError, match="not a folder"):
        await library.push(FolderSink(path=out))
    report = await library.push(FolderSink(path=out / "inside"))
    assert (report.status, report.rejected) == ("failed", ())


@pytest.mark.parametrize("seed", range(10))
def test_a_kill_between_any_two_file_operations_leaves_no_stray(out, monkeypatch, seed):
    rng, wanted, unacknowledged = random.Random(seed), {}, set()

    def dying(operation):
        def operate(*args, **kwargs):
            operation(*args, **kwargs)
            if rng.random() < 0.15:
                raise KeyboardInterrupt

        return operate

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, dying(getattr(Path, name)))
        for turn in range(8):
            for key in rng.sample("abcde", 3):
                file = PurePosixPath(rng.choice(["x.md", "y/z.md", f"{key}.md"])), f"{key}{turn}".encode()
                wanted[key] = rng.choice([file, file, None])
                unacknowledged.add(key)
            with suppress(KeyboardInterrupt), Mirror(out) as mirror:
                assert not mirror.update({key: wanted[key] for key in sorted(unacknowledged)})
                unacknowledged.clear()
    with Mirror(out) as mirror:
        assert not mirror.update({key: wanted[key] for key in sorted(unacknowledged)})
    assert sorted(files(out).values()) == sorted(file[1].decode() for file in wanted.values() if file)


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("https://example.com/", "example.com/index.md"),
        ("https://example.com/a%20b/c.html?page=2", "example.com/a b/c_page=2.md"),
        ("https://docs.example.com:8443/con", "example.com/docs.example.com_8443/_con.md"),
        ("https://example.com/%2e%2e/%2Fetc/.git/-rf", "example.com/_/_etc/_.git/_-rf.md"),
        ("file:///notes/plan.docx", "example.com/notes/plan.docx.md"),
        (None, "example.com/Q1_Q2_ plans.md"),
    ],
)
def test_a_path_looks_like_the_address(url, path):
    assert str(path_for(Document(source="example.com", url=url, title="Q1/Q2: plans"), ".md")) == path


def test_no_address_gives_an_illegal_path():
    rng = random.Random(1)
    pieces = ["/", "..", "%2e%2e", "\\", "%00", "\n", "C:", "?", "é" * 90, "nul", " ", ".", "[", "//", "\u202e"]
    for _ in range(2000):
        source, url, title = ("".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(3))
        path = path_for(Document(source=source, url=rng.choice(["", "http://h/"]) + url, title=title), ".md")
        assert not path.is_absolute() and len(str(path).encode()) < 520
        for part in path.parts:
            assert part.isprintable() and not set(part) & set('\\:?"') and part == part.strip(". "), path


async def test_a_restored_database_is_noticed(library, out, site):
    await restores.check_a_restored_database(library, FolderSink(path=out))
    assert set(files(site)) == {"old.md", "new.md"}


async def test_an_emptied_folder_is_filled_again(library, out):
    async def empty():
        shutil.rmtree(out / "wiki")

    await restores.check_an_emptied_sink(library, FolderSink(path=out), empty)


async def test_a_restored_folder_loses_again_what_was_restricted_since(library, out, site, tmp_path):
    library.put("open")
    library.put("secret")
    await library.push(sink := FolderSink(path=out))
    shutil.copytree(out, tmp_path / "backup")
    library.put("secret", permissions=Permissions.only(["staff"]))
    await library.push(sink)
    shutil.copytree(tmp_path / "backup", out, dirs_exist_ok=True)
    await library.push(sink)
    assert set(files(site)) == {"open.md"}


async def test_files_are_known_again_after_the_manifest_is_lost(library, out, site):
    library.put("a")
    await library.push(sink := FolderSink(path=out))
    (out / MANIFEST).unlink()
    await library.push(sink)
    assert set(files(site)) == {"a.md"}
    library.drop("a")
    await library.push(sink)
    assert not files(out)


def test_files_are_removed_even_if_the_manifest_cannot_be_written(out):
    with Mirror(out) as mirror:
        mirror.update({name: (PurePosixPath(name), b"text") for name in "abc"})
        mirror._db.execute("PRAGMA query_only = ON")
        with pytest.raises(SinkError):
            mirror.update(dict.fromkeys("abc"))
    assert not files(out)


async def test_a_restored_database_does_not_bring_back_what_was_withdrawn(library, out):
    await restores.check_a_restore_after_all_was_withdrawn(library, FolderSink(path=out))


async def test_a_backup_made_during_a_push_is_known_to_be_behind(library, out, site, tmp_path, small_batches):
    for number in range(8):
        library.put(f"d{number}")

    def back_up(handled):
        if handled == 4:
            shutil.copytree(out, tmp_path / "backup")

    await library.push(sink := FolderSink(path=out), on_progress=back_up)
    shutil.rmtree(out)
    shutil.copytree(tmp_path / "backup", out)
    await library.push(sink)
    assert len(files(site)) == 8
