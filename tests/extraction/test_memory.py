import subprocess
import sys

import pytest

PROGRAM = """
from asynccrawl.engine.worker import perform
from asynccrawl.errors import NodeError
from asynccrawl.extraction import memory

memory.limit()
try:
    perform(bytes, memory.MOST_BYTES)
except NodeError as error:
    print(error.reason)
memory.lift()
print(len(bytes(memory.MOST_BYTES)) == memory.MOST_BYTES)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the heap")
def test_a_job_past_the_limit_fails_alone():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split() == ["too_large", "True"]
