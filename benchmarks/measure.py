"""Run a command, and measure it together with every process that it starts."""

import os
import select
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ASYNCCRAWL = str(Path(sys.executable).with_name("asynccrawl"))
CHECKOUT = Path(__file__).parent.parent
# With these, a program compiles its modules at every start, and makes a system call for every line that it prints.
DISTORTING = {"PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"}
SAMPLE_SECONDS = 0.05
TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


@dataclass(frozen=True)
class Measurement:
    wall: float
    cpu: float
    megabytes: float
    """The peak of the summed resident sets. A shared library counts once for each process, so this errs high."""
    stdout: str = ""


def run(command: Sequence[str | Path], *, env: Mapping[str, str] | None = None, may_exit: int = 0) -> Measurement:
    """Run `command` in the checkout, adding `env` to the environment. If it fails, so does the benchmark."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=CHECKOUT, env=environment(env), stdout=stdout, stderr=stderr)
        try:
            sampled_cpu, resident = _watch(process.pid)
            wall = time.perf_counter() - started
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode not in (0, may_exit):
            output = stdout.read()[-2000:] + stderr.read()[-4000:]
            sys.exit(f"{shlex.join(map(str, command))} exited with {process.returncode}:\n{output}")
        # The kernel's total is exact, but leaves out any child that the command did not wait for.
        return Measurement(wall, max(usage.ru_utime + usage.ru_stime, sampled_cpu), resident / 1e6, stdout.read())


def kill_when(command: Sequence[str | Path], condition: Callable[[], bool]) -> float:
    """Run `command` until `condition` holds, then `kill -9` it. Return the seconds that it lived."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=CHECKOUT, env=environment(), stdout=output, stderr=output) as process:
            try:
                while process.poll() is None and not condition():
                    time.sleep(0.005)
            finally:
                process.kill()
        if process.returncode != -signal.SIGKILL:
            output.seek(0)
            sys.exit(f"The command exited with {process.returncode} before it was killed:\n{output.read()[-4000:]}")
    seconds = time.perf_counter() - started
    time.sleep(0.1)  # its last requests must not be taken for the next command's
    return seconds


@contextmanager
def serving(*arguments: str | Path) -> Iterator[tuple[int, str]]:
    """Run one of asynccrawl's servers, and yield its process id and the address that it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([ASYNCCRAWL, *arguments], env=environment(), **pipes) as process:
        try:
            yield process.pid, process.stdout.readline().decode().split()[-1]
        finally:
            process.terminate()


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return this process's environment without what would distort a timing or take requests off loopback."""
    kept = (name for name in os.environ if name not in DISTORTING and not name.lower().endswith("_proxy"))
    return {name: os.environ[name] for name in kept} | {**(extra or {})}


def count(text: str) -> int:
    """Read an option that must be 1 or more."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def medians(runs: Sequence[Measurement]) -> Measurement:
    return Measurement(
        median(each.wall for each in runs), median(each.cpu for each in runs), median(each.megabytes for each in runs)
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table that also lines up in a terminal."""
    cells = [list(header), *([f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for first, *rest in cells:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
    print(flush=True)


def usage(pid: int) -> dict[int, tuple[float, int]]:
    """Return the CPU seconds and resident bytes of a process and of each of its living descendants."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = [
            child for each in Path(f"/proc/{pid}/task").glob("*/children") for child in each.read_text().split()
        ]
    except (FileNotFoundError, ProcessLookupError):
        return {}
    found = {pid: ((int(fields[11]) + int(fields[12])) / TICKS_A_SECOND, int(fields[21]) * PAGE_BYTES)}
    for child in children:
        found |= usage(int(child))
    return found


def _watch(pid: int) -> tuple[float, int]:
    seen: dict[int, tuple[float, int]] = {}
    peak = 0
    with os.fdopen(os.pidfd_open(pid)) as exited:
        (events := select.poll()).register(exited)  # select() cannot take a descriptor above 1,023
        while not events.poll(SAMPLE_SECONDS * 1000):
            now = usage(pid)
            peak = max(peak, sum(resident for _, resident in now.values()))
            seen |= now
    return sum(cpu for cpu, _ in seen.values()), peak
