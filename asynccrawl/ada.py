"""The URL parser, through its Python package. `ada.pyx` binds the same name to the library, at a fifth of the cost."""

import ada_url


def join_url(base: str, reference: str) -> str | None:
    """Resolve a reference as a browser does, or return None if that gives no valid URL."""
    try:
        return ada_url.join_url(base, reference)
    except ValueError:
        return None
