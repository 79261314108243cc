import subprocess
import sys

from asynccrawl.cli.destination import Destination

KILLED = """
import os, pathlib, sys
from asynccrawl.cli.destination import Destination
with Destination(pathlib.Path(sys.argv[1])).open("") as stream:
    stream.write(b"half")
    stream.flush()
    os._exit(9)
"""


def test_the_next_export_deletes_a_killed_ones_draft_and_no_other(tmp_path):
    (tmp_path / ".asynccrawl-notes.part").write_text("mine")
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "monday.jsonl"])
    assert len(list(tmp_path.iterdir())) == 2
    with Destination(tmp_path / "slow.jsonl").open("") as slow:
        slow.write(b"slow")
        with Destination(tmp_path / "quick.jsonl").open("") as quick:
            quick.write(b"quick")
    found = {each.name: each.read_text() for each in tmp_path.iterdir()}
    assert found == {".asynccrawl-notes.part": "mine", "slow.jsonl": "slow", "quick.jsonl": "quick"}
