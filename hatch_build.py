"""Compiles the busiest modules of extraction with mypyc and Cython. If that fails, they stay interpreted."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = Path("asynccrawl", "extraction")
HTML = "code content document dom evidence flow furniture grid layout metadata phrases references selection"
HTML += " skimming walk"
MODULES = ["blocks", "paragraphs", "tables", *(f"html/{name}" for name in HTML.split())]

SETUP = """
import sys
from Cython.Build import cythonize
from mypyc.build import mypycify
from setuptools import setup

checking = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
extensions = mypycify(checking + sys.argv[1:], opt_level="2", debug_level="0", group_name="asynccrawl.extraction.all")
if sys.platform != "win32":  # it needs dlsym
    extensions += cythonize("asynccrawl/extraction/html/_scanning.pyx")
setup(ext_modules=extensions, packages=[], script_args=["build_ext", "--build-lib=built"])
"""


class Compiling(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        folder = runpy.run_path(str(root / PACKAGE / "compiled.py"))["FOLDER"]
        try:
            if not folder.exists():
                compile_into(folder, root)
        except (OSError, subprocess.CalledProcessError) as error:
            cause = getattr(error, "output", None) or str(error)
            self.app.display_warning(f"asynccrawl will be pure Python, since it cannot be compiled:\n{cause[-1000:]}")
            return
        if version != "editable":
            build_data["force_include"][str(folder)] = folder.relative_to(root).as_posix()
            build_data |= {"pure_python": False, "infer_tag": True}


def compile_into(folder: Path, root: Path) -> None:
    with TemporaryDirectory() as scratch:
        # Without the stub of the public names, mypy has no need to read the rest of the project.
        unwanted = shutil.ignore_patterns("__init__.pyi", "__pycache__", "_compiled")
        shutil.copytree(root / "asynccrawl", Path(scratch, "asynccrawl"), ignore=unwanted)
        command = [sys.executable, "-c", SETUP, *(f"{PACKAGE / module}.py" for module in MODULES)]
        subprocess.check_output(command, cwd=scratch, stderr=subprocess.STDOUT, text=True, errors="replace")
        whole = shutil.copytree(Path(scratch, "built", PACKAGE), folder.with_suffix(".partial"), dirs_exist_ok=True)
        whole.rename(folder)
