import ast
from graphlib import CycleError, TopologicalSorter

import pytest

from tests.support import ROOT


def imports(package):
    """The modules that each imports, wherever it does so: at the top, in a function, or for type checkers."""
    paths = {".".join(path.relative_to(package.parent).with_suffix("").parts): path for path in package.rglob("*.py")}
    modules = {name.removesuffix(".__init__") for name in paths}
    graph = {}
    for name, path in paths.items():
        found = graph[name.removesuffix(".__init__")] = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = ".".join(filter(None, [*name.split(".")[: -node.level], node.module]))
                found.update(full if (full := f"{base}.{each.name}") in modules else base for each in node.names)
        found &= modules
    return graph


def test_no_files_import_each_other_in_a_circle():
    TopologicalSorter(imports(ROOT / "asynccrawl")).prepare()


def test_a_hidden_circle_is_found(tmp_path):
    (package := tmp_path / "p").mkdir()
    (package / "a.py").write_text("if TYPE_CHECKING:\n    from p import b")
    (package / "b.py").write_text("def f():\n    from .a import g")
    with pytest.raises(CycleError):
        TopologicalSorter(imports(package)).prepare()
