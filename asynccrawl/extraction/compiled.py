"""Where installing puts compiled copies of the busiest modules, which are then imported in place of their sources.

The folder is named after the sources. So once one is edited it is not found, and nothing out of date can run.
"""

from hashlib import sha256
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path


def _folder(package: Path) -> Path:
    sources = sorted(file for kind in ("*.py", "html/*.py", "html/*.pyx", "html/*.pxi") for file in package.glob(kind))
    name = sha256(b"\0".join([EXTENSION_SUFFIXES[0].encode(), *map(Path.read_bytes, sources)])).hexdigest()[:12]
    return package / "_compiled" / name


FOLDER = _folder(Path(__file__).parent)
