"""Time every feature through each interface that has it, at two sizes, beside a peer or the least that it could cost.

A cell is the CPU time of all processes, servers included, as a multiple of the floor's: small input, then large.
The command line's floor includes starting Python and importing aiohttp. Growth is the large input's time over the
small one's, through the first interface that has the feature. The input grows tenfold.
"""

import argparse
import asyncio
import re
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import measure
from benchmarks.features import documents, models, searching, services, sinks, sources, stored
from benchmarks.features.inputs import Inputs, Missing
from benchmarks.features.interfaces import INTERFACES, Case, Interfaces

PARTS = {
    "documents": documents.reading,
    "websites": sources.websites,
    "applications": sources.applications,
    "rendering": sources.rendering,
    "connectors": sources.connectors,
    "services": services.connectors,
    "ocr": models.scans,
    "media": models.recordings,
    "export": stored.exports,
    "curation": stored.curation,
    "search": searching.keywords,
    "train": searching.training,
    "folder": sinks.folder,
    "postgres": sinks.postgres,
    "opensearch": sinks.opensearch,
    "coveo": sinks.coveo,
}


async def compare(interfaces: Interfaces, small: Case, large: Case) -> list[str]:
    runs = [await interfaces.time(case) for case in (small, large)]
    first = next(iter(runs[0]))
    (before, _), (after, floor) = (run[first] for run in runs)
    ratios = (
        " / ".join(f"{run[name][0] / run[name][1]:.2f}" for run in runs if name in run) or "" for name in INTERFACES
    )
    return [small.name, small.beside, *ratios, f"{1000 * after:,.0f}", f"{1000 * floor:,.0f}", f"{after / before:.1f}"]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--only", choices=PARTS, action="append", help="just this part")
    add("--match", type=re.compile, default="", metavar="REGEX", help="just the features with this in their names")
    add("--through", choices=INTERFACES, action="append", help="just this interface")
    add("--scale", type=measure.count, default=1, help="make every input so many times larger")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        sizes = [Inputs(Path(scratch, str(size)), size * options.scale, servers) for size in (1, 10)]
        async with Interfaces(Path(scratch), options.through or INTERFACES) as interfaces:
            for part in options.only or PARTS:
                with ExitStack() as own_servers:
                    try:
                        pairs = list(zip(*(PARTS[part](each, own_servers) for each in sizes), strict=True))
                    except Missing as reason:
                        print(f"Skipped {part}: {reason}\n", file=sys.stderr)
                        continue
                    wanted = (pair for pair in pairs if options.match.search(pair[0].name) and interfaces.of(pair[0]))
                    rows = [await compare(interfaces, *pair) for pair in wanted]
                measure.print_table([part, "beside", *INTERFACES, "large, ms", "floor, ms", "growth"], rows)


if __name__ == "__main__":
    asyncio.run(main())
