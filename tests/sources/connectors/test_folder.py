import errno
import os
import random
import shutil
from pathlib import Path

import pytest

from asynccrawl import PUBLIC, UsageError
from asynccrawl.sources.connectors.folder import Folder
from tests.sources.connectors.faults import SEEDS, Faults, check_every_fault
from tests.support.sites import prose


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    write(folder, "a.md", "guide/b.txt", "guide/deep/c.md")
    return folder


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(prose(ascii(name)))


async def names(trial, folder):
    return {url.removeprefix(folder.as_uri() + "/") for url in await trial.paths()}


async def test_settings_that_mention_openapi_are_not_read(trial, tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "app.yml").write_text("swagger: true\npaths: [logs]\npassword: x\n")
    assert (await trial.crawl(Folder(folder))).added == 0


async def test_a_refresh_follows_edits_additions_and_deletions(trial, docs):
    assert (await trial.crawl(Folder(docs))).added == 3
    assert {each.permissions for each in (await trial.documents()).values()} == {PUBLIC}
    write(docs, "new.md")
    (docs / "a.md").write_text("Rewritten.")
    shutil.rmtree(docs / "guide/deep")
    report = await trial.crawl(Folder(docs))
    assert (report.added, report.updated, report.unchanged, report.deleted) == (1, 1, 1, 1)
    assert await names(trial, docs) == {"a.md", "new.md", "guide/b.txt"}


async def test_an_edit_that_keeps_size_and_date_is_noticed(trial, docs):
    await trial.crawl(Folder(docs))
    file = docs / "a.md"
    before = file.stat()
    file.write_text(file.read_text().swapcase())
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (await trial.crawl(Folder(docs))).updated == 1


async def test_links_pipes_and_hidden_files_stay_out(trial, docs, tmp_path):
    write(tmp_path, "outside/secret.md")
    write(docs, ".env.md", ".git/config.txt", "~$open.txt")
    (docs / "out").symlink_to(tmp_path / "outside")
    (docs / "secret.md").symlink_to(tmp_path / "outside/secret.md")
    (docs / "guide/loop").symlink_to(docs)
    (docs / "broken.md").symlink_to("nowhere")
    os.mkfifo(docs / "pipe.txt")
    report = await trial.crawl(Folder(docs))
    assert (report.status, report.failed, report.skipped) == ("complete", 0, 0)
    assert await names(trial, docs) == {"a.md", "guide/b.txt", "guide/deep/c.md"}


async def test_a_folder_that_became_a_link_after_it_was_listed_is_not_read(trial, docs, tmp_path):
    await trial.crawl(Folder(docs), extract=False)
    write(tmp_path, "outside/b.txt")
    shutil.rmtree(docs / "guide")
    (docs / "guide").symlink_to(tmp_path / "outside")
    await trial.crawl(Folder(docs), discovered=True)
    assert await names(trial, docs) == {"a.md"}


async def test_the_folder_itself_may_be_a_link(trial, docs, tmp_path):
    (tmp_path / "current").symlink_to(docs)
    assert (await trial.crawl(Folder(tmp_path / "current"))).added == 3


async def test_the_crawls_own_database_is_not_even_listed(trial, docs, tmp_path):
    report = await trial.crawl(Folder(tmp_path))
    assert (report.added, report.skipped, report.failed) == (3, 0, 0)


async def test_odd_names_are_read(trial, docs):
    write(docs, "50% #1?.md", "naïve 文.md", "a%20b.md", os.fsdecode(b"caf\xe9/men\xfa.md"))
    report = await trial.crawl(Folder(docs))
    assert (report.added, report.failed) == (7, 0)


async def test_a_vanished_folder_deletes_nothing(trial, docs):
    await trial.crawl(Folder(docs))
    shutil.rmtree(docs)
    report = await trial.crawl(Folder(docs))
    assert report.status == "failed"
    assert "No such file" in report.error
    assert len(await trial.paths()) == 3


async def test_an_unreadable_folder_deletes_nothing(trial, docs, monkeypatch):
    await trial.crawl(Folder(docs))
    scandir = os.scandir

    def refusing(path):  # root, who runs CI, is refused nothing
        if Path(path).name == "guide":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    report = await trial.crawl(Folder(docs))
    assert (report.failed, report.deleted) == (1, 0)
    assert trial.outcome("guide") == ("unreadable", "cannot list the folder: Permission denied")


async def test_what_cannot_be_a_document_has_its_reason(trial, docs):
    (docs / "photo.png").write_bytes(b"\x89PNG" + bytes(100))
    (docs / "big.txt").write_text("word " * 1000)
    await trial.crawl(Folder(docs, max_bytes=2000))
    assert (trial.reason("photo.png"), trial.reason("big.txt")) == ("unsupported_type", "too_large")


async def test_filters_take_paths_within_the_folder(trial, docs):
    await trial.crawl(Folder(docs, exclude=["guide/deep"], types=["md"]))
    assert await names(trial, docs) == {"a.md"}


async def test_including_a_subfolder_includes_all_in_it(trial, docs):
    await trial.crawl(Folder(docs, include=["guide"]))
    assert await names(trial, docs) == {"guide/b.txt", "guide/deep/c.md"}


@pytest.mark.parametrize("rule", ["guide", "guide/", "./guide", "/guide/*", "*/guide/*", "{path}/guide", "{url}/g*"])
async def test_a_rule_may_be_spelt_as_a_shell_would(trial, docs, rule):
    await trial.crawl(Folder(docs, exclude=[rule.format(path=docs, url=docs.as_uri())]))
    assert await names(trial, docs) == {"a.md"}


async def test_a_rule_does_not_see_the_folders_above(trial, tmp_path):
    write(notes := tmp_path / "drafts/open", "open.md", "open-draft.md", "private.md")
    await trial.crawl(Folder(notes, include=["*open*"], exclude=["*draft*", f"/{tmp_path.parts[1]}/*"]))
    assert await names(trial, notes) == {"open.md"}


def test_a_folder_has_one_name_however_it_is_typed(docs, monkeypatch):
    monkeypatch.chdir(docs.parent)
    assert {Folder(each).name for each in ("docs", "./docs/", "docs/guide/..", docs)} == {str(docs)}


@pytest.mark.parametrize("options", [{"path": ".", "public_only": True}, {"path": ""}])
def test_refusals(options):
    with pytest.raises(UsageError):
        Folder(**options)


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_single_fault_leaks_or_deletes(monkeypatch, docs, seed):
    rng, faults = random.Random(seed), Faults([errno.EACCES, errno.EIO, errno.ESTALE, errno.ETIMEDOUT])

    def make_faulty(name):
        function = getattr(Path, name)

        def faulty(path, **options):
            if path.is_relative_to(docs) and (code := faults.at((name, path))):
                raise OSError(code, os.strerror(code))
            return function(path, **options)

        monkeypatch.setattr(Path, name, faulty)

    def edit():
        (docs / rng.choice(["a.md", "guide/b.txt"])).write_text("Rewritten.")

    for name in ("iterdir", "stat", "lstat"):
        make_faulty(name)
    await check_every_fault(Folder(docs), faults, edit, rng)


async def test_an_editors_copies_stay_out_and_a_name_like_a_log_hides_nothing(trial, tmp_path):
    (folder := tmp_path / "files/notes").mkdir(parents=True)
    for name in ("a.md", "a.md~", "#a.md#", "a.md.crdownload", "../notes-wal"):
        (folder / name).write_text(f"The text of {name}.")
    report = await trial.crawl(Folder(folder.parent, include=["notes"], exclude=["notes-wal"]))
    assert [each.rpartition("/")[2] for each in await trial.paths()] == ["a.md"]
    assert not report.warnings
