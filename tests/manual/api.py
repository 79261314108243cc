"""Writes docs/api.md from the docstrings: python -m tests.manual.api"""

import ast
import inspect
import re
from dataclasses import MISSING
from itertools import pairwise

import asynccrawl
from asynccrawl import model
from asynccrawl.declaration import Settings, settable
from asynccrawl.search.index import Index
from tests.support import ROOT

PAGE = ROOT / "docs/api.md"

INTRODUCTION = """\
<!-- Generated from the docstrings: python -m tests.manual.api -->

# Python API reference

These names are imported from `asynccrawl`; anything deeper may change. [The library](library.md) shows them in use.
Documents, reports and the other values are frozen, and have `replace(**fields)` and `to_dict()`. Those that you
make yourself, such as a `Node`, take their attributes as arguments, in the order shown.
"""

SECTIONS = {
    "Crawling": "crawl Crawler Run Report Progress Failure Deletion Reason Change",
    "Documents": "extract Document Paragraph WebPage Permissions PermissionSet PUBLIC RESTRICTED",
    "Sources": "Source Website UrlList Extraction Browser Login Transcription Secret conceal",
    "Connectors": "Folder Sql Table WordPress Confluence Zendesk Salesforce",
    "Custom sources": "CustomSource Connector Hierarchy Node Listing Content Client Response",
    "Search": "Index Hits Hit Span Embedding Training",
    "Sinks": "FolderSink PostgresSink OpenSearchSink CoveoSink Sink Batch PushReport Rejection",
    "Errors": "CrawlError UsageError MissingExtra StoreError SourceBusy SourceError NodeError HttpError RetryLater"
    " EmbeddingError SinkError",
}

# The page that explains a class's settings, which are not repeated here.
EXPLAINED_IN = {
    "Source": "settings.md",
    "Website": "settings.md",
    "UrlList": "lists.md",
    "Extraction": "settings.md#extraction",
    "Browser": "settings.md#browser-and-media",
    "Login": "login.md",
    "Transcription": "media.md#settings",
    "Folder": "connectors.md#folder",
    "Sql": "connectors.md#sql",
    "Table": "connectors.md#sql",
    "WordPress": "connectors.md#wordpress",
    "Confluence": "connectors.md#confluence",
    "Zendesk": "connectors.md#zendesk-help-center",
    "Salesforce": "connectors.md#salesforce",
    "CustomSource": "custom-sources.md",
    "Embedding": "settings.md#embedding",
    "FolderSink": "sinks.md#folder",
    "PostgresSink": "sinks.md#postgresql",
    "OpenSearchSink": "sinks.md#opensearch-and-elasticsearch",
    "CoveoSink": "coveo.md",
    "Reason": "websites.md#reasons",
}

# The members to show, of classes that have others which only the engine uses.
MEMBERS = {
    "Crawler": "-store -network -runner",
    "Client": "get request",
    "Connector": "connect",
    "Index": "search train trained update",
    "Permissions": "-within -shared_with",
    "Response": "-location -file_name -permanent -retry_after",
    "Secret": "reveal",
    "WebPage": "-packed",
    "NodeError": "-internal",
}
NOT_CONSTRUCTED = {"Run", "Client", "Index", "Source", "Connector", "MissingExtra"}


def page():
    parts = [INTRODUCTION]
    contents = (f"- **{title}:** {', '.join(map(link, names.split()))}\n" for title, names in SECTIONS.items())
    parts.append("".join(contents))
    for title, names in SECTIONS.items():
        parts.append(f"## {title}\n")
        for name in names.split():
            parts += (f"{part}\n" for part in (f"### {name}", *entry(name)) if part)
    return "\n".join(parts)


def link(name):
    return f"[{name}](#{name.lower()})"


def definition(name):
    """The object, its statement in the source, and its docstring."""
    value = Index if name == "Index" else getattr(asynccrawl, name)
    module = inspect.getmodule(value) if callable(value) else model
    return value, *documented(ast.parse(inspect.getsource(module)).body)[name]


def documented(body):
    """Each definition's statement and docstring by name. That of a variable is the string after it."""
    found = {}
    for node, following in pairwise([*body, None]):
        match node:
            case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
                found[node.name] = node, ast.get_docstring(node) or ""
            case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
                is_documented = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
                found[name] = node, following.value.value if is_documented else ""
    return found


def entry(name):
    value, node, text = definition(name)
    if not isinstance(node, ast.ClassDef):
        yield callable(value) and signature(name, node)
        yield text
        return
    members = documented(node.body)
    if name not in NOT_CONSTRUCTED:
        if "__init__" in members:
            yield signature(name, members["__init__"][0])
        elif issubclass(value, Settings):
            yield constructor(value)
    yield text
    if issubclass(value, Exception) and value is not asynccrawl.CrawlError:
        bases = (each.__name__ for each in value.__bases__)
        yield f"A kind of {' and '.join(link(each) if each in asynccrawl.__all__ else f'`{each}`' for each in bases)}."
    if name in EXPLAINED_IN:
        title = (PAGE.parent / EXPLAINED_IN[name].partition("#")[0]).read_text("utf-8")
        yield f"See [{re.search('^# (.*)', title, re.M)[1]}]({EXPLAINED_IN[name]})."
    else:
        yield from attributes_and_methods(name, {key: each for key, each in members.items() if is_shown(name, key)})


def is_shown(owner, name):
    listed = MEMBERS.get(owner, "").split()
    only = [each for each in listed if not each.startswith("-")]
    return name in only if only else not name.startswith("_") and f"-{name}" not in listed


def attributes_and_methods(owner, members):
    rows, methods = [], []
    for name, (node, text) in members.items():
        if isinstance(node, ast.AnnAssign):
            rows.append((name, node.annotation, text))
        elif "property" in map(ast.unparse, getattr(node, "decorator_list", ())):
            rows.append((name, node.returns, text))
        elif not isinstance(node, ast.Assign):
            methods += [signature(f"{owner}.{name}", node), text]
    if rows:
        cells = ((f"`{name}`", f"`{unquoted(kind)}`".replace("|", r"\|"), text) for name, kind, text in rows)
        table = [("Attribute", "Type", "Meaning"), ("---",) * 3, *cells]
        width = 3 if any(text for *_, text in rows) else 2
        yield "\n".join(f"| {' | '.join(row[:width])} |" for row in table)
    yield from methods


def unquoted(annotation):
    written = ast.unparse(annotation)
    return written if "Literal" in written else written.replace("'", "")


def signature(name, node):
    arguments = node.args
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
    parts = [parameter(*each) for each in zip(arguments.args, defaults, strict=True)]
    if arguments.vararg or arguments.kwonlyargs:
        parts.append("*" + (parameter(arguments.vararg) if arguments.vararg else ""))
    parts += map(parameter, arguments.kwonlyargs, arguments.kw_defaults)
    if arguments.kwarg:
        parts.append("**" + parameter(arguments.kwarg))
    returns = "" if node.name == "__init__" else unquoted(node.returns)
    if "asynccontextmanager" in map(ast.unparse, node.decorator_list):
        name, returns = f"async with {name}", returns.removeprefix("AsyncIterator[").removesuffix("]")
    elif isinstance(node, ast.AsyncFunctionDef) and not returns.startswith("AsyncIterator"):
        name = f"await {name}"
    return call(name, [each for each in parts if each not in ("self", "cls")], returns and f" -> {returns}")


def parameter(argument, default=None):
    written = argument.arg + (f": {unquoted(argument.annotation)}" if argument.annotation else "")
    return written + (f" = {'...' if isinstance(default, ast.Name) else ast.unparse(default)}" if default else "")


def constructor(kind):
    """`**settings` stands for the keywords that the settings reference lists."""
    has_reference = EXPLAINED_IN[kind.__name__].startswith(("settings.md", "login.md", "media.md"))
    shared = settable(asynccrawl.Website if kind is asynccrawl.UrlList else asynccrawl.Source)
    shared = shared if issubclass(kind, asynccrawl.Source) else {}
    positional, required, optional = [], [], []
    for name, each in settable(kind).items():
        is_required = each.default is each.default_factory is MISSING
        written = name if is_required else f"{name}=..."
        if not each.kw_only:
            positional.append(written)
        elif not has_reference and name not in shared:
            (required if is_required else optional).append(written)
    rest = ["**settings"] * bool(shared or has_reference)
    return call(kind.__name__, [*positional, *["*"] * bool(required or optional), *required, *optional, *rest])


def call(name, parts, returns=""):
    line = f"{name}({', '.join(parts)}){returns}"
    if len(line) > 100:
        line = "".join([f"{name}(\n", *(f"    {each},\n" for each in parts), f"){returns}"])
    return f"```python\n{line}\n```"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
