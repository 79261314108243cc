"""A loopback Coveo Push API that keeps to the published contract, and notes every breach of it in `faults`."""

import json
from urllib.parse import urlsplit
from uuid import uuid4

from tests.support.sites import Reply

KEY = "xx-coveo-key"
_BASE = "/push/v1/organizations/acme"
_UPLOAD_HEADERS = {"x-amz-server-side-encryption": "AES256", "Content-Type": "application/octet-stream"}
_TYPES = {"User": "USER", "Group": "GROUP", "VirtualGroup": "VIRTUAL_GROUP", "Unknown": "UNKNOWN"}


def _named(entry):
    return entry["identity"], _TYPES[entry["identityType"]]


class Coveo:
    def __init__(self, serve):
        self.api, self.storage = serve(), serve()
        self.api.otherwise, self.storage.otherwise = self._answer, self._store
        self.items, self.identities, self.aliases, self.statuses, self.faults = {}, {}, {}, [], []
        self.interfere = lambda request: None
        """May return a reply to give instead."""
        self._files = {}

    def plant(self, address):
        self.items[address] = {"title": address, "permissions": []}

    def titles(self):
        return {item["title"] for item in self.items.values()}

    def visible_to(self, *names):
        """The titles that a user finds who signs in under these names. A name is nothing without its type."""
        reader = {(name, "USER") for name in names}
        reader |= {user for user, emails in self.aliases.items() if set(emails) & set(names)}
        for _ in self.identities:
            reader |= {group for group, members in self.identities.items() if reader & set(members)}

        def admits(each):
            allow, deny = (set(map(_named, each[f"{kind}Permissions"])) for kind in ("allowed", "denied"))
            return (each["allowAnonymous"] or reader & allow) and not reader & deny

        return {item["title"] for item in self.items.values() if all(map(admits, item["permissions"]))}

    async def _store(self, request):
        if "Authorization" in request.headers or any(request.headers.get(k) != v for k, v in _UPLOAD_HEADERS.items()):
            return self._fault("an upload's headers")
        self._files[request.path[1:]] = await request.content.read()
        return Reply()

    async def _answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return Reply('{"errorCode": "INVALID_TOKEN"}', 401)
        return self.interfere(request) or await self._route(request)

    async def _route(self, request):
        query = request.query
        match request.method, request.path.removeprefix(_BASE):
            case "POST", "/files":
                file = uuid4().hex
                container = {"uploadUri": f"{self.storage.url}/{file}?sig=a%2Fb", "requiredHeaders": _UPLOAD_HEADERS}
                return Reply(json.dumps(container | {"fileId": file}), 201)
            case "PUT", "/sources/docs/documents/batch" if query["fileId"] in self._files:
                self._apply(json.loads(self._files.pop(query["fileId"])))
            case "DELETE", "/sources/docs/documents":
                self.items.pop(query["documentId"], None)
            case "POST", "/sources/docs/status" if query["statusType"] in ("REBUILD", "REFRESH", "INCREMENTAL", "IDLE"):
                self.statuses.append(query["statusType"])
                return Reply(status=201)
            case "PUT", "/providers/Our People/permissions/batch" if query["fileId"] in self._files:
                self._define(json.loads(self._files.pop(query["fileId"])))
            case _:
                return self._fault(f"{request.method} {request.path_qs}")
        return Reply(status=202)

    def _define(self, batch):
        def key(identity):
            if identity["type"] not in _TYPES.values():
                self._fault("an identity's type")
            return identity["name"], identity["type"]

        for each in batch["members"]:
            self.identities[key(each["identity"])] = list(map(key, each["members"]))
        for each in batch["mappings"]:
            if any(alias["provider"] != "Email Security Provider" for alias in each["mappings"]):
                self._fault("an alias's provider")
            self.aliases[key(each["identity"])] = [alias["name"] for alias in each["mappings"]]

    def _apply(self, batch):
        for item in batch["addOrUpdate"]:
            entries = [
                entry
                for each in item["permissions"]
                for entry in (*each["allowedPermissions"], *each["deniedPermissions"])
            ]
            declared = all(_named(entry) in self.identities for entry in entries)
            has_one_body = len(item.keys() & {"data", "compressedBinaryData", "compressedBinaryDataFileId"}) == 1
            if len(entries) > 5000 or not (declared and has_one_body and urlsplit(item["documentId"]).scheme):
                self._fault(f"dropped {item['title']}")
            elif len(item.get("data", "").encode()) > 5_000_000:
                self._fault("data of over 5 MB")
            else:
                if item.get("compressionType") == "UNCOMPRESSED":
                    item["data"] = self._files.pop(item["compressedBinaryDataFileId"]).decode()
                self.items[item["documentId"]] = item
        for deletion in batch["delete"]:
            self.items.pop(deletion["documentId"], None)

    def _fault(self, what):
        self.faults.append(what)
        return Reply(what, 400)
