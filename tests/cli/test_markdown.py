import json
import subprocess
import sys

from tests.support.sites import hub


def run(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "asynccrawl", *arguments], cwd=folder, capture_output=True, text=True)


def test_read_prints_each_format(tmp_path):
    (tmp_path / "a.html").write_text("<h1>Bees</h1><p>See <a href=https://h.test/><b>this</b></a>.")
    assert (
        run(tmp_path, "read", "a.html", "--format", "markdown").stdout == "# Bees\n\nSee **[this](https://h.test/)**.\n"
    )
    (paragraph,) = json.loads(run(tmp_path, "read", "a.html", "--format", "json").stdout)["paragraphs"]
    assert paragraph["text"] == "See this."
    assert run(tmp_path, "read", "a.html", "--format", "text", "--json").returncode == 2


def test_crawl_writes_a_folder_of_markdown(tmp_path, serve):
    url = serve(hub(2)).url
    assert "needs -o" in run(tmp_path, "crawl", url, "--format", "markdown").stderr
    assert run(tmp_path, "crawl", url, "--format", "markdown", "-o", "pages").returncode == 0
    assert len(list((tmp_path / "pages").rglob("*.md"))) == 3
