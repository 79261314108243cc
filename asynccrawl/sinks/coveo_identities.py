"""Our identities as Coveo's, where a name means nothing without its type and a group has only the members pushed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Literal

import msgspec

from asynccrawl.model import Permissions, digest

IdentityType = Literal["User", "Group", "VirtualGroup"]

_TYPE_IN_NAME = re.compile(r"(?:^|:)(user|group):")
_EMAIL = re.compile(r"[^@\s:]+@[^@\s:]+")
_IN_PROVIDER = {"User": "USER", "Group": "GROUP", "VirtualGroup": "VIRTUAL_GROUP"}


class Identities:
    def __init__(
        self,
        provider: str | None,
        are_pushed: bool,
        members: Mapping[str, Sequence[str]],
        types: Mapping[str, IdentityType],
        emails: Mapping[str, str],
    ) -> None:
        self.provider = provider
        self.are_pushed = bool(provider) and are_pushed
        self._members = members
        self._emails = emails
        # A member that is written as an address, and has no members of its own, is a person.
        people = [name for names in members.values() for name in names if _EMAIL.fullmatch(name)]
        self._types: dict[str, IdentityType] = {
            **dict.fromkeys((*people, *emails), "User"),
            **dict.fromkeys(members, "Group"),
            **types,
        }
        self._obstacle = cache(self._find_obstacle)
        # An item that names a group must be sent again if the group's type changes, or a denial of it stops holding.
        groups = (f"{name} {self._type(name)} {self._obstacle(name)}" for name in sorted({*members, *types}))
        self.fingerprint = digest(provider or "", str(self.are_pushed), *groups)

    def objection(self, permissions: Permissions) -> str | None:
        """Say why Coveo would not keep out someone whom these permissions deny."""
        denied = (name for each in permissions.sets for name in each.deny) if self.provider else ()
        return next(filter(None, map(self._obstacle, denied)), None)

    def permission_sets(self, permissions: Permissions) -> list[dict[str, Any]]:
        if permissions.public or not permissions.sets:
            denied = [name for each in permissions.sets for name in each.deny]
            return [self._permission_set(permissions.public, (), denied)]
        return [self._permission_set(False, each.allow, each.deny) for each in permissions.sets]

    def configured(self) -> dict[str, str]:
        """Return a digest of each identity that the settings define, and of their members."""
        names = self.with_members([*self._members, *self._emails])
        return {name: digest(msgspec.json.encode(self.batch([name])).decode())[:12] for name in names}

    def with_members(self, names: Iterable[str]) -> list[str]:
        """Return the names, and before them the members of those that are groups, at any depth."""
        found = list(seen := dict.fromkeys(names))
        for name in found:
            found += (new := [each for each in self._members.get(name, ()) if each not in seen])
            seen |= dict.fromkeys(new)
        return list(reversed(seen))

    def batch(self, names: Sequence[str]) -> dict[str, Any]:
        """Return the batch file that defines these identities."""
        return {
            "members": [
                {"identity": self._identity(name), "members": list(map(self._identity, self._members.get(name, ())))}
                for name in names
            ],
            # Also for a user who has no address, since that takes away the alias of one who had.
            "mappings": [
                {"identity": self._identity(name), "mappings": self._aliases(name)}
                for name in names
                if self._type(name) == "User"
            ],
            "deleted": [],
        }

    def _aliases(self, name: str) -> list[dict[str, str]]:
        email = self._emails.get(name) or (name if _EMAIL.fullmatch(name) else None)
        return [{"name": email, "type": "USER", "provider": "Email Security Provider"}] if email else []

    def _find_obstacle(self, denied: str) -> str | None:
        for name in self.with_members([denied]):
            place = f"{name} is denied" if name == denied else f"{name} is in the denied group {denied}"
            if not (kind := self._known_type(name)):
                return f"{place}, and it may be a user or a group: say which in the sink's types"
            if kind != "User" and self.are_pushed and name not in self._members:
                return f"{place}, and its members are not known: list them in the sink's members"
        return None

    def _known_type(self, name: str) -> IdentityType | None:
        if name not in self._types and (stated := _TYPE_IN_NAME.search(name)):
            return "User" if stated[1] == "user" else "Group"
        return self._types.get(name)

    def _type(self, name: str) -> IdentityType:
        """A wrong guess only keeps a reader out, since a denial never rests on one."""
        return self._known_type(name) or ("User" if "@" in name else "Group")

    def _identity(self, name: str) -> dict[str, str]:
        return {"name": name, "type": _IN_PROVIDER[self._type(name)]}

    def _permission_set(self, anonymous: bool, allow: Iterable[str], deny: Iterable[str]) -> dict[str, Any]:
        provider = {"securityProvider": self.provider} if self.provider else {}
        allowed, denied = (
            [{"identity": name, "identityType": self._type(name), **provider} for name in names]
            for names in (allow, deny)
        )
        return {"allowAnonymous": anonymous, "allowedPermissions": allowed, "deniedPermissions": denied}
