"""What tests share: loopback sites, and the rule for things that may be missing."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def require(found, missing):
    """Return `found`. Without it, skip the test, or fail it in CI, where nothing may be missing."""
    if os.environ.get("ASYNCCRAWL_TEST_BASE"):
        pytest.skip("not a base test: it needs a server, a browser or a model")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
    return found


def public_data(name):
    """Return a path in the optional folder of third-party test data, or skip the test."""
    folder = os.environ.get("ASYNCCRAWL_TEST_DATA")
    if not folder or not (path := Path(folder, name)).exists():
        pytest.skip(f"no {name} in ASYNCCRAWL_TEST_DATA")
    return path
