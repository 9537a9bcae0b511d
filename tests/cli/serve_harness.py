"""A standalone server on loopback, and a client for it."""

import http.client
import json
import ssl
import subprocess
import time

import pytest

POLICY = """
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: team}
spec:
  rules:
    - name: named
      match: {any: [{resources: {kinds: [ConfigMap, Secret]}}]}
      validate:
        failureAction: Enforce
        message: "{{ request.object.data.team }} is not a team"
        deny: {conditions: {all: [{key: "{{ request.object.data.team }}", operator: NotEquals, value: shop}]}}
"""


def review(team="shop", kind="ConfigMap", padding=0):
    item = {"apiVersion": "v1", "kind": kind, "metadata": {"name": "c", "namespace": "shop"},
            "data": {"team": team, "padding": "x" * padding}}
    request = {"uid": "u", "operation": "CREATE", "kind": {"group": "", "version": "v1", "kind": kind},
               "namespace": "shop", "name": "c", "object": item}
    return json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).encode()


def until(check):
    for _ in range(600):
        if result := check():
            return result
        time.sleep(0.05)
    pytest.fail("not within 30 seconds")


class Server:
    def __init__(self, usher, folder, *flags, policy=POLICY, launcher=()):
        self.log, self.ca = folder / "log", folder / "ca.pem"
        (folder / "policy.yaml").write_text(policy)
        own = () if "--tls-cert" in flags else ("--write-ca", self.ca)
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*launcher, usher, "serve", "--policies", folder / "policy.yaml",
                                             "--listen", "127.0.0.1:0", *own, *flags], stderr=log)
        self.port = self.announced("listening")

    def records(self, message):
        return [record for record in map(json.loads, self.log.read_text().split("\n")[:-1]) if record["msg"] == message]

    def announced(self, message):
        until(lambda: self.records(message) or self.process.poll() is not None)
        assert self.records(message), self.log.read_text()
        return int(self.records(message)[0]["address"].rpartition(":")[2])

    def connect(self, identity=None):
        tls = ssl.create_default_context(cafile=self.ca)
        if identity:
            tls.load_cert_chain(*identity)
        connection = http.client.HTTPSConnection("localhost", self.port, context=tls, timeout=60)
        connection.connect()
        return connection


def ask(connection, path, body=None, **options):
    connection.request("GET" if body is None else "POST", path, body, **options)
    reply = connection.getresponse()
    return reply.status, reply.read().decode()


def allowed(connection, body, **options):
    status, text = ask(connection, "/validate", body, **options)
    assert status == 200, text
    return json.loads(text)["response"]["allowed"]


def head(length, more=""):
    return f"POST /validate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{more}\r\n".encode()


@pytest.fixture(name="serve")
def serve_fixture(usher, tmp_path):
    started = []

    def start(*flags, **options):
        started.append(Server(usher, tmp_path, *flags, **options))
        return started[-1]

    yield start
    for server in started:
        server.process.terminate()
        assert server.process.wait(60) == 0
