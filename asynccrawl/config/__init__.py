"""asynccrawl.toml, and how it meets flags and what a database remembers."""

from asynccrawl.config.files import Config, load, read_patterns
from asynccrawl.config.targets import resolve

__all__ = ["Config", "load", "read_patterns", "resolve"]
