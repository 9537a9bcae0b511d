"""A small client of the API server, far cheaper to poll with than kubectl."""

import contextlib
import http.client
import json
import select
import ssl
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .processes import HOST

Json = dict[str, Any]


class ApiError(OSError):
    """The API server's refusal. A plain OSError means that no answer came."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message


class Api:
    """Any thread may use it. A kind is "Kind", or "Kind.group" where two groups have one of that name."""

    def __init__(self, port: int, authority: Path, token: str) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=authority)
        self._token = token
        self._thread = threading.local()
        self._kinds: dict[str, tuple[str, str, bool]] = {}

    def request(self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None) -> Any:
        """Sends one request, never twice. Returns the reply's JSON, or else its text."""
        return self._exchange(method, path, body, headers)[0]

    def _exchange(self, method: str, path: str, body: object, headers: dict[str, str] | None) -> tuple[Any, str]:
        if not hasattr(self._thread, "connection"):
            self._thread.connection = http.client.HTTPSConnection(HOST, self._port, context=self._tls, timeout=60)
        connection = self._thread.connection
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # the server has hung up since the last request
        try:
            connection.request(method, path, None if body is None else json.dumps(body), {
                "Authorization": f"Bearer {self._token}", "Content-Type": "application/json", **(headers or {})})
            reply = connection.getresponse()
            text = reply.read().decode()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise OSError(f"{method} {path}: {error!r}") from error
        answer = json.loads(text) if "json" in reply.getheader("Content-Type", "") else text
        if reply.status >= 400:
            raise ApiError(reply.status, answer.get("message", text) if isinstance(answer, dict) else text)
        return answer, reply.getheader("Warning", "")

    def watch(self, kind: str, version: str) -> Iterator[Json]:
        """Each event after that resourceVersion, in every namespace, until the server hangs up."""
        connection = http.client.HTTPSConnection(HOST, self._port, context=self._tls)
        connection.request("GET", f"{self.path(kind)}?watch=true&resourceVersion={version}",
                           headers={"Authorization": f"Bearer {self._token}"})
        with contextlib.closing(connection), contextlib.suppress(OSError, http.client.HTTPException):
            yield from map(json.loads, connection.getresponse())

    def path(self, kind: str, name: str = "", namespace: str = "") -> str:
        if kind not in self._kinds:
            self._discover()
        if kind not in self._kinds:
            raise ApiError(404, f"the API server has no kind {kind}")
        prefix, plural, namespaced = self._kinds[kind]
        scope = f"/namespaces/{namespace}" if namespaced and namespace else ""
        return f"{prefix}{scope}/{plural}/{name}".rstrip("/")

    def get(self, kind: str, name: str, namespace: str = "default") -> Any:
        """The object, or None."""
        try:
            return self.request("GET", self.path(kind, name, namespace))
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    def items(self, kind: str, namespace: str = "", labels: str = "") -> Any:
        return self.request("GET", f"{self.path(kind, '', namespace)}?{urlencode({'labelSelector': labels})}")["items"]

    def create(self, item: Json, namespace: str = "default", dry_run: bool = False) -> Any:
        return self.request("POST", self._path_of(item, "", namespace) + ("?dryRun=All" if dry_run else ""), item)

    def dry_run(self, item: Json, namespace: str = "default") -> tuple[Any, str]:
        """What creating it would store, and the text of the warnings."""
        return self._exchange("POST", self._path_of(item, "", namespace) + "?dryRun=All", item, None)

    def refusal(self, item: Json, namespace: str = "default") -> str | None:
        """The message with which its creation is refused, or None. Nothing is stored."""
        try:
            self.create(item, namespace, dry_run=True)
        except ApiError as error:
            return error.message
        return None

    def token(self, account: str, namespace: str = "default", seconds: int = 3600) -> str:
        """A new token of a service account."""
        path = self.path("ServiceAccount", account, namespace) + "/token"
        return str(self.request("POST", path, {"spec": {"expirationSeconds": seconds}})["status"]["token"])

    def replace(self, item: Json, namespace: str = "default") -> Any:
        return self.request("PUT", self._path_of(item, item["metadata"]["name"], namespace), item)

    def apply(self, item: Json, namespace: str = "default", manager: str = "test") -> Any:
        """Server-side apply."""
        path = self._path_of(item, item["metadata"]["name"], namespace)
        return self.request("PATCH", f"{path}?force=true&fieldManager={manager}", item,
                            {"Content-Type": "application/apply-patch+yaml"})

    def patch(self, kind: str, name: str, patch: object, namespace: str = "default") -> Any:
        """A JSON Patch if `patch` is a list, and otherwise a merge patch."""
        form = "json-patch" if isinstance(patch, list) else "merge-patch"
        return self.request("PATCH", self.path(kind, name, namespace), patch,
                            {"Content-Type": f"application/{form}+json"})

    def delete(self, kind: str, name: str, namespace: str = "default") -> None:
        """An object that is already gone is no error."""
        try:
            self.request("DELETE", self.path(kind, name, namespace), {"propagationPolicy": "Background"})
        except ApiError as error:
            if error.code != 404:
                raise

    def _path_of(self, item: Json, name: str, namespace: str) -> str:
        group, _, version = item["apiVersion"].rpartition("/")
        return self.path(f"{item['kind']}.{version}.{group}", name, item["metadata"].get("namespace", namespace))

    def _discover(self) -> None:
        accept = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}
        kinds: dict[str, tuple[str, str, bool]] = {}
        for root in ("/api", "/apis"):
            for entry in self.request("GET", root, headers=accept)["items"]:
                group = entry["metadata"].get("name", "")
                for served in entry["versions"]:
                    prefix = "/".join(filter(None, (root, group, served["version"])))
                    for resource in served.get("resources", []):
                        kind = resource["responseKind"]["kind"]
                        for key in (kind, f"{kind}.{group}", f"{kind}.{served['version']}.{group}"):
                            kinds.setdefault(key, (prefix, resource["resource"], resource["scope"] == "Namespaced"))
        self._kinds = kinds
