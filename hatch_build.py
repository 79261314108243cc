"""Compiles the busiest modules with Cython, and puts each extension beside its source. If that fails, none is.

The modules are ordinary Python. Their annotations become the declarations that Cython needs (a `.pxd` file), so
`int` is a machine word, a class with annotated fields is a C struct, and calls between the modules are C calls.

Two things differ once compiled, and a test compares the results: a literal is 32 bits wide when it is shifted, and a
walrus may bind its name before the rest of its expression has read it. And structs must not refer to one another in a
cycle, which would never be freed.

    python hatch_build.py           # compile what has changed, in place
    python hatch_build.py --clean   # go back to the sources
"""

import ast
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "asynccrawl.extraction"
HTML = "assembly classifier code document dom features flow formulas grid layout lexicon limits line metadata names"
HTML += " ages content json_ld mending outline phrases references seams selection tabs tags visibility walk"
MODULES = [f"asynccrawl.markdown.{name}" for name in ("inline", "offsets", "structure", "writer")]
MODULES += [f"{PACKAGE}.{name}" for name in ("blocks", "paragraphs", "tables", *(f"html.{n}" for n in HTML.split()))]
MODULES += [f"asynccrawl.sources.website.{name}" for name in ("keys", "links", "shapes")]
LENIENT = ["asynccrawl.net.urls", f"{PACKAGE}.sessions", f"{PACKAGE}.targets"]
"""These are given users' strings, which may be of a subclass. A declared `str` takes none, so theirs are not."""
MODULES += LENIENT
BINDING = f"{PACKAGE}.html.nodes"
BINDINGS = [BINDING, "asynccrawl.ada"]
"""These bind a library, and have a `.pyx` of their own. The first has a `.pxd` too, so calls to it are C calls."""
RUNTIME = "asynccrawl._cython"
"""Cython's own support code. A copy in each extension would take over a third of the build."""

C_TYPES = {"int": "Py_ssize_t", "bool": "bint", "float": "double", "Node": "Node", "SpanKind": "str"}
C_TYPES |= {"Floats": "double[::1]", "Integers": "long long[::1]", "str": "str", "bytes": "bytes"}
C_TYPES |= {"Singles": "float[::1]", "Codes": "unsigned short[::1]", "Kind": "str", "Located": "dict"}
C_TYPES |= {name: name for name in ("AttributeSet", "ClassCache", "CodePoints")}
# What a function returns when it raises. Without one, every caller would have to ask the interpreter.
ERROR_VALUES = {"Py_ssize_t": -1, "bint": -1, "double": -1, "Node": 1}
SETUP = """
import os, sys
from Cython.Build import cythonize
from Cython.Compiler.Options import get_directive_defaults
from setuptools import Extension, setup

# Fused multiplication would round otherwise than the interpreter does.
flags = ["-O2", "-g0", "-w", "-ffp-contract=off", "-fno-plt", "-finline-limit=300", "-fpeel-loops"]
flags += ["--param=builtin-expect-probability=100"]  # or GCC expects one in ten of Cython's checks to fail
flags += os.environ.get("CFLAGS", "").split()
names = {file: file.rpartition(".")[0].replace("/", ".") for file in sys.argv[2:]}
extensions = [Extension(name, [file], extra_compile_args=flags) for file, name in names.items()]
extensions.append(Extension(sys.argv[1], [], extra_compile_args=["-O2", "-g0", "-w"]))
directives = {"language_level": 3, "annotation_typing": False, "infer_types": True}
directives |= {"auto_pickle": False, "binding": False, "initializedcheck": False}
get_directive_defaults()["no_gc"] = True  # for every class; `cythonize` takes only the directives that have a default
setup(
    ext_modules=cythonize(
        extensions,
        compiler_directives=directives,
        shared_utility_qualified_name=sys.argv[1],
        quiet=True,
    ),
    packages=[],
    script_args=["-q", "build_ext", "--inplace", f"--parallel={os.cpu_count()}"],
)
import asynccrawl.extraction.html  # which fails if a library does not export what is bound
"""


class Compiling(BuildHookInterface):
    def dependencies(self) -> list[str]:
        return ["ziglang>=0.17,<0.18"] if lacks_only_a_compiler() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        self.scratch = TemporaryDirectory()
        try:
            built = compile_in(Path(self.scratch.name), root)
        except (OSError, subprocess.CalledProcessError) as error:
            cause = getattr(error, "output", None) or str(error)
            self.app.display_warning(f"asynccrawl will be pure Python, since it cannot be compiled:\n{cause[-1000:]}")
            built = {}
        if version == "editable":
            install(built, root)
        elif built:
            build_data["force_include"] |= {str(file): name for name, file in built.items()}
            build_data |= {"pure_python": False, "infer_tag": True}


def lacks_only_a_compiler() -> bool:
    """As a slim container does. The build then brings its own, unless `CC` names one."""
    if sys.platform != "linux" or "CC" in os.environ or not Path(sysconfig.get_path("include"), "Python.h").exists():
        return False
    return not shutil.which(sysconfig.get_config_var("CC").split()[0])


def zig_as_compiler(scratch: Path) -> dict[str, str]:
    """Return the variables that setuptools needs. Left to itself, Zig would compile for this processor alone."""
    compiler = shlex.join([sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline"])
    return {"CC": compiler, "LDSHARED": f"{compiler} -shared", "ZIG_GLOBAL_CACHE_DIR": str(scratch.absolute() / "zig")}


def compile_in(scratch: Path, root: Path) -> dict[str, Path]:
    """Return the extensions, by their paths from the project's root."""
    if sys.platform == "win32":
        raise OSError("selectolax exports lexbor's functions only where there is dlsym")
    if not (stamp := scratch / "recipe").exists() or stamp.read_bytes() != Path(__file__).read_bytes():
        shutil.rmtree(scratch / "asynccrawl", ignore_errors=True)  # what another recipe built is stale
    scratch.mkdir(exist_ok=True)
    shutil.copy(__file__, stamp)
    trees = {module: ast.parse((root / path_of(module, ".py")).read_bytes()) for module in MODULES}
    files = {
        file.relative_to(root).as_posix(): file.read_text("utf-8")
        for pattern in ("*.py", "*.pyi", "*.pyx", "*.pxd")
        for file in (root / "asynccrawl").rglob(pattern)
    }
    exports = {module: set(c_names(tree)) for module, tree in trees.items()}
    classes = {each.name for tree in trees.values() for each in tree.body if is_struct(each)}
    bases = {
        ast.unparse(base) for tree in trees.values() for each in filter(is_struct, tree.body) for base in each.bases
    }
    for module, tree in trees.items():
        source, cimports = with_cimports(files[path_of(module, ".py")], tree, exports)
        files[path_of(module, ".py")] = source
        declarations = Declarations(classes, bases, C_TYPES | {"str": "object"} if module in LENIENT else C_TYPES)
        files[path_of(module, ".pxd")] = "\n".join([*cimports, *declarations.of(tree), ""])
    for name, text in files.items():
        (file := scratch / name).parent.mkdir(parents=True, exist_ok=True)
        if not file.exists() or file.read_text("utf-8") != text:  # so that what has not changed is not built again
            file.write_text(text, "utf-8")
            for module, tree in trees.items():  # Cython does not see that these depend on it
                if file.suffix == ".pxd" and file.stem in imported_names(tree):
                    (scratch / path_of(module, ".c")).unlink(missing_ok=True)
    sources = [path_of(each, ".pyx") for each in BINDINGS] + [path_of(each, ".py") for each in MODULES]
    command = [sys.executable, "-c", SETUP, RUNTIME, *sources]
    env = os.environ | (zig_as_compiler(scratch) if lacks_only_a_compiler() else {})
    subprocess.check_output(command, cwd=scratch, env=env, stderr=subprocess.STDOUT, text=True, errors="replace")
    names = [path_of(module, EXTENSION_SUFFIXES[0]) for module in (RUNTIME, *BINDINGS, *MODULES)]
    return {name: scratch / name for name in names}


def install(built: dict[str, Path], root: Path) -> None:
    for old in (root / "asynccrawl").rglob(f"*{EXTENSION_SUFFIXES[0]}"):
        old.unlink()
    for name, file in built.items():
        shutil.copy(file, root / name)


def path_of(module: str, suffix: str) -> str:
    return module.replace(".", "/") + suffix


def imported_names(tree: ast.Module) -> list[str]:
    return [each.name for node in tree.body if isinstance(node, ast.ImportFrom) for each in node.names]


def is_struct(node: ast.stmt) -> bool:
    return (
        isinstance(node, ast.ClassDef) and not node.decorator_list and "NamedTuple" not in map(ast.unparse, node.bases)
    )


def is_c_function(node: ast.stmt) -> bool:
    """Generators, closures and special methods stay Python functions."""
    if not isinstance(node, ast.FunctionDef) or node.decorator_list or node.name.startswith("__"):
        return False
    inside = (each for statement in node.body for each in ast.walk(statement))
    closures = ast.Yield, ast.YieldFrom, ast.GeneratorExp, ast.Lambda, ast.FunctionDef
    return not (node.args.vararg or node.args.kwonlyargs or any(isinstance(each, closures) for each in inside))


def c_variable(node: ast.stmt) -> tuple[str, ast.expr] | None:
    """What a module annotates is a C variable. Interpreted code can import neither those nor the constants."""
    match node:
        case ast.AnnAssign(ast.Name(name), annotation) if ast.unparse(annotation) != "TypeAlias":
            return name, annotation
    return None


def constant(node: ast.stmt) -> tuple[str, int | float] | None:
    """A number that is written out is put in place by the C compiler."""
    match node:
        case ast.Assign([ast.Name(name)], ast.Constant(int() | float() as value)):
            return name, value
        case ast.Assign([ast.Name(name)], ast.BinOp(ast.Constant(value), ast.LShift(), ast.Constant(places))):
            return name, value << places
    return None


def c_names(tree: ast.Module) -> Iterator[str]:
    for node in tree.body:
        if is_struct(node) or is_c_function(node):
            yield node.name
        elif variable := c_variable(node) or constant(node):
            yield variable[0]


def with_cimports(source: str, tree: ast.Module, exports: dict[str, set[str]]) -> tuple[str, list[str]]:
    """Move the constants, and the imports of C names, from a module to its declarations. No line's number changes."""
    lines, cimports = source.split("\n"), ["cimport cython"]
    for node in tree.body:
        if constant(node):
            lines[node.lineno - 1] = ""
        elif isinstance(node, ast.ImportFrom):
            names = [each.name for each in node.names]
            in_c = [
                name
                for name in names
                if node.module == BINDING or name in exports.get(node.module, ()) or f"{node.module}.{name}" in exports
            ]
            origin = node.module
            if origin == "math":
                origin, in_c = "libc.math", [name for name in names if name in ("exp", "log")]
            if in_c:
                cimports.append(f"from {origin} cimport {', '.join(in_c)}")
                rest = ", ".join(name for name in names if name not in in_c)
                lines[node.lineno - 1 : node.end_lineno] = [""] * (node.end_lineno - node.lineno + 1)
                lines[node.lineno - 1] = rest and f"from {node.module} import {rest}"
    return "\n".join(lines), cimports


class Declarations:
    def __init__(self, classes: set[str], bases: set[str], types: dict[str, str]) -> None:
        self.classes, self.bases, self.types = classes, bases, types

    def of(self, tree: ast.Module) -> Iterator[str]:
        for node in tree.body:
            if number := constant(node):
                name, value = number
                c_type = C_TYPES[type(value).__name__]
                yield f'cdef extern from *:\n    const {c_type} {name} "(({c_type}) {value})"'
            elif variable := c_variable(node):
                yield f"cdef {self.type(variable[1])} {variable[0]}"
            elif is_c_function(node):
                yield from self.function(node)
            elif is_struct(node):
                if node.name not in self.bases and not node.bases:
                    yield "@cython.final"
                yield f"cdef class {node.name}{''.join(f'({ast.unparse(base)})' for base in node.bases)}:"
                for member in node.body:
                    if isinstance(member, ast.AnnAssign):
                        yield f"    cdef public {self.type(member.annotation)} {member.target.id}"
                    elif is_c_function(member):
                        yield from (f"    {line}" for line in self.function(member, is_method=True))

    def function(self, node: ast.FunctionDef, is_method: bool = False) -> Iterator[str]:
        annotated = (each for each in ast.walk(node) if isinstance(each, ast.AnnAssign))
        if local := {
            each.target.id: self.type(each.annotation) for each in annotated if isinstance(each.target, ast.Name)
        }:
            yield f"@cython.locals({', '.join(f'{name}={type}' for name, type in local.items())})"
        required = len(node.args.args) - len(node.args.defaults)
        arguments = [
            f"{self.type(each.annotation)} {each.arg}{'=*' * (at >= required)}" if each.annotation else each.arg
            for at, each in enumerate(node.args.args)
        ]
        is_private, result = node.name.startswith("_"), self.type(node.returns)
        if is_private and not any(isinstance(each, ast.Return) for each in ast.walk(node)):
            result = "bint"  # cheaper than counting references to None
        keyword = "cpdef" if not is_private else "cdef inline" if is_method else "cdef"
        on_error = f" except? {ERROR_VALUES[result]}" if result in ERROR_VALUES else ""
        yield f"{keyword} {result} {node.name}({', '.join(arguments)}){on_error}"

    def type(self, annotation: ast.expr | None) -> str:
        match annotation:
            case ast.Constant(str() as text):
                return self.type(ast.parse(text, mode="eval").body)
            case ast.Name(name) | ast.Attribute(attr=name) if name in self.classes:
                return ast.unparse(annotation)
            case ast.Name(name):
                return self.types.get(name, "object")
            case ast.BinOp(left, ast.BitOr(), ast.Constant(None)):
                inner = self.type(left)
                return "object" if inner in ("Py_ssize_t", "bint", "double") else inner
            case ast.Subscript(ast.Name("list" | "set" as name), item):
                return f"{name}[{self.type(item)}]"
            case ast.Subscript(ast.Name("dict"), ast.Tuple([_, value])):
                inner = self.type(value)
                return f"dict[object, {inner}]" if inner.rpartition(".")[2] in self.classes else "dict"
        return "object"


if __name__ == "__main__":
    here = Path(__file__).parent
    try:
        install({} if "--clean" in sys.argv else compile_in(here / os.environ.get("BUILD_FOLDER", "build"), here), here)
    except subprocess.CalledProcessError as error:
        sys.exit(error.output)
