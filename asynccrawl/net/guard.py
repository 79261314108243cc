"""The address guard: nothing that a public site says may lead to a private address."""

import asyncio
import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from itertools import filterfalse, islice

from aiohttp.abc import AbstractResolver, ResolveResult

from asynccrawl.errors import NodeError
from asynccrawl.model import Reason

Address = IPv4Address | IPv6Address
_NAT64 = ip_network("64:ff9b::/96")
_LOOKUPS_AT_ONCE = 16


class PrivateAddress(NodeError):
    def __init__(self, hostname: str) -> None:
        super().__init__(Reason.PRIVATE_ADDRESS, f"{hostname} is a private or link-local address")


class Guard(AbstractResolver):
    """A resolver that hands out only addresses that may be dialled, so a second answer cannot differ from the check."""

    def __init__(self, resolver: AbstractResolver, public_only: bool) -> None:
        self._resolver = resolver
        self._public_only = public_only
        self._chosen: dict[str, bool | None] = {}  # the user's hosts: is each private? None until first resolved
        self.on_intranet = False
        self.proxies: set[str] = set()

    def trust(self, hostname: str) -> None:
        """Take note of a host that the user named."""
        self._chosen.setdefault(hostname, None)

    async def trust_if_private(self, hostnames: Collection[str], *, has_proxy: bool) -> None:
        """Take a list's hosts for an intranet if none of them is public.

        Otherwise they are not trusted, or any public page in the list could send us on to its private hosts.
        """

        async def is_public(hostname: str) -> bool | None:
            try:
                found = await self._resolver.resolve(hostname, 0, socket.AF_UNSPEC)
            except (OSError, UnicodeError):
                return has_proxy or None  # a proxy may know the name; without one it is a dead host
            return any(_is_public(_unwrapped(ip_address(each["host"]))) for each in found)

        if self._public_only:
            return
        verdicts: set[bool | None] = {
            _is_public(_unwrapped(ip_address(each))) for each in filter(_is_literal, hostnames)
        }
        names = filterfalse(_is_literal, hostnames)
        while True not in verdicts and (some := list(islice(names, _LOOKUPS_AT_ONCE))):
            verdicts.update(await asyncio.gather(*map(is_public, some)))
        self.on_intranet |= verdicts - {None} == {False}

    def check_literal(self, hostname: str) -> None:
        """Vet a host written as a number, which aiohttp dials without asking its resolver."""
        if not self._chosen.get(hostname) and _is_literal(hostname):
            self._permitted(hostname, [hostname])

    async def check(self, hostname: str) -> None:
        """Vet a host that something else will dial: a proxy, or a browser."""
        try:
            found = await self._resolver.resolve(hostname, 0, socket.AF_UNSPEC)
        except OSError:
            # Behind a proxy, outside names often do not resolve here at all.
            self.check_literal(hostname)
            if self._public_only:
                raise NodeError(Reason.NETWORK_ERROR, f"cannot resolve {hostname}") from None
            return
        addresses = [each["host"] for each in found]
        if self._permitted(hostname, addresses) != addresses:
            raise PrivateAddress(hostname)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await self._resolver.resolve(host, port, family)
        if host in self.proxies:
            return found
        permitted = self._permitted(host, [each["host"] for each in found])
        return [each for each in found if each["host"] in permitted]

    async def close(self) -> None:
        pass  # the resolver is shared, and its owner closes it

    def _permitted(self, hostname: str, found: list[str]) -> list[str]:
        addresses = {each: _unwrapped(ip_address(each)) for each in found}
        if self._chosen.get(hostname, False) is None:
            # Decided once, so that a public name cannot turn private in the middle of a run.
            self._chosen[hostname] = not self._public_only and not any(map(_is_public, addresses.values()))
        if self._chosen.get(hostname):
            self.on_intranet = True
            return found
        on_intranet = self.on_intranet
        permitted = [
            each for each in found if _is_public(addresses[each]) or (on_intranet and not addresses[each].is_link_local)
        ]
        if not permitted:
            raise PrivateAddress(hostname)
        return permitted


def _is_literal(hostname: str) -> bool:
    return ":" in hostname or hostname.replace(".", "").isdigit()


def _is_public(address: Address) -> bool:
    return address.is_global and not address.is_multicast


def _unwrapped(address: Address) -> Address:
    """Return the IPv4 address that an IPv6 one only carries."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64 or 1 < int(address) < 2**32:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address
