"""Finding the user's own code, which the file names as `module:name`."""

import importlib
import re
import sys
from pathlib import Path
from typing import Any

from asynccrawl.errors import UsageError
from asynccrawl.hints import suggestion


def import_named(reference: str, folder: Path) -> Any:
    if not (found := re.fullmatch(r"(\w+(?:\.\w+)*?)(?:\.py)?:(\w+(?:\.\w+)*)", reference.strip())):
        raise UsageError('code is named as "module:name", where the module is beside this file or installed')
    value: Any = _import(found[1], folder)
    for name in found[2].split("."):
        if not hasattr(value, name):
            public = (each for each in dir(value) if not each.startswith("_"))
            raise UsageError(f"{found[1]} has no {name!r}{suggestion(name, public)}")
        value = getattr(value, name)
    return value


def _import(module: str, folder: Path) -> object:
    # The folder comes first for this import alone, so that a file in it cannot shadow what the crawl imports later.
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            beside = (each.stem for each in folder.glob("*.py"))
            raise UsageError(f"there is no module {module!r}{suggestion(module, beside)}") from None
        raise UsageError(f"importing {module} raised {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
