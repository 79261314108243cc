"""Time the smallest jobs, which are mostly start-up, beside a Python that only imports aiohttp."""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks import measure, nginx, sites
from benchmarks.measure import ASYNCCRAWL

FLOOR = "import aiohttp"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=measure.count, default=15, help="runs to take the median of (default: 15)")
    repeat, runs = parser.parse_args().repeat, defaultdict(list)
    with nginx.serve(sites.root("postgres")) as server, tempfile.TemporaryDirectory() as scratch:
        for turn in range(repeat):
            db = Path(scratch, f"{turn}.db")
            commands = {
                FLOOR: [sys.executable, "-c", FLOOR],
                "read one page": [ASYNCCRAWL, "read", server.url],
                "crawl 20 pages": [ASYNCCRAWL, "crawl", server.url, "--max-pages", "20", "--db", db],
            }
            for name, command in commands.items():
                runs[name].append(measure.run(command))
    costs = {name: measure.medians(each) for name, each in runs.items()}
    floor = costs[FLOOR].wall
    measure.print_table(
        ["job", "wall s", "CPU s", "over the floor, s", "ratio"],
        (
            [name, *(f"{each:.2f}" for each in (cost.wall, cost.cpu, cost.wall - floor, cost.wall / floor))]
            for name, cost in costs.items()
        ),
    )


if __name__ == "__main__":
    main()
