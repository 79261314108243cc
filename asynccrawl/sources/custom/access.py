"""What a node's permissions are when a look-up of them has failed: no wider and no narrower than was known."""

import msgspec

from asynccrawl.errors import NodeError
from asynccrawl.model import PUBLIC, RESTRICTED, Node, Permissions, Reason

NOBODY = Permissions.only(())
"""Unlike RESTRICTED, neither a parent's readers nor `public` opens it."""


class Withdrawn(NodeError):
    """An item has lost readers between its listing and its reading."""

    def __init__(self, detail: str, readers: Permissions | None) -> None:
        super().__init__(Reason.SOURCE_ERROR, detail)
        self.readers = readers


class Unverified(Node, frozen=True):
    """A node whose `permissions` hold only what could be read. Its `cause` becomes a warning."""

    cause: str = ""
    may_be_public: bool = False
    """It is not known whether visitors can read it."""
    may_be_narrower: bool = False
    """It may have other restrictions. RESTRICTED then means that none of its readers are known."""
    defaults_apply: bool = False
    """If its readers have never been known, the source's `allow` or `public` names them."""

    @classmethod
    def of(cls, node: Node, cause: str, **doubts: bool) -> "Unverified":
        earlier = f"{node.cause}; " if isinstance(node, cls) else ""
        return cls(**msgspec.structs.asdict(node)).replace(cause=earlier + cause, **doubts)

    def reconciled(self, last: Permissions | None, *, rebuild: bool) -> Node:
        """Return what to store, given the permissions stored last. It stays unverified unless it is safe as it is."""
        if self.may_be_public and last == PUBLIC and not rebuild:
            return self.replace(permissions=last)
        if not self.may_be_narrower:
            return self.plain()
        if self.permissions != RESTRICTED:
            return self
        if last and last.sets and last != NOBODY:
            return self.replace(permissions=last)
        return self.plain().replace(permissions=None) if self.defaults_apply else self

    def plain(self) -> Node:
        return Node(*(getattr(self, name) for name in Node.__struct_fields__))


class _Cause(msgspec.Struct):
    cause: str = ""


_decode_cause = msgspec.json.Decoder(_Cause).decode


def is_unverified(payload: str) -> bool:
    return bool(_decode_cause(payload).cause)
