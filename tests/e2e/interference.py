"""Ways to hold up a real API server's work: a write after usher has allowed it, and one of usher's watches."""

import http.server
import json
import select
import socket
import socketserver
import ssl
import threading
from base64 import b64encode

from harness import eventually

HOST = "127.0.0.1"


class Gate:
    """Another validating webhook, for Ingresses labelled gate=refuse, or gate=hold, which wait for `opened`."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.opened = threading.Event()
        gate = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                request = review.pop("request")
                allowed = request["object"]["metadata"]["labels"]["gate"] != "refuse" and gate.opened.wait(60)
                review["response"] = {"uid": request["uid"], "allowed": allowed, "status": {"message": "gated"}}
                body = json.dumps(review).encode()
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.folder / "tls.crt", cluster.folder / "tls.key")
        self._server = http.server.ThreadingHTTPServer((HOST, 0), Handler)
        self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self.cluster.apply({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "gate"},
            "webhooks": [{
                "name": "gate.test.invalid", "admissionReviewVersions": ["v1"], "sideEffects": "None",
                "timeoutSeconds": 30,
                "clientConfig": {"url": f"https://{HOST}:{self._server.server_port}",
                                 "caBundle": b64encode((self.cluster.folder / "tls.crt").read_bytes()).decode()},
                "objectSelector": {"matchExpressions": [
                    {"key": "gate", "operator": "In", "values": ["hold", "refuse"]}]},
                "rules": [{"apiGroups": ["networking.k8s.io"], "apiVersions": ["v1"], "resources": ["ingresses"],
                           "operations": ["CREATE", "UPDATE"]}]}]})
        probe = {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
                 "metadata": {"name": "probe", "labels": {"gate": "refuse"}},
                 "spec": {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}}
        eventually(lambda: "gated" in (self.cluster.refusal(probe) or ""))
        return self

    def __exit__(self, *_):
        self.opened.set()
        self.cluster.api.delete("ValidatingWebhookConfiguration", "gate")
        self._server.shutdown()
        self._server.server_close()


class StallingProxy:
    """Carries usher's connections to the API server. While `flowing` is clear, watches of `plural` hear nothing."""

    def __init__(self, cluster, plural):
        self.flowing = threading.Event()
        self.flowing.set()
        self.kubeconfig = cluster.folder / "proxied.kubeconfig"
        inward = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        inward.load_cert_chain(cluster.folder / "tls.crt", cluster.folder / "tls.key")
        outward = ssl.create_default_context(cafile=cluster.folder / "tls.crt")
        flowing, port, watch = self.flowing, cluster.recall("api_port"), f"/{plural}?watch=true".encode()

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                try:
                    with inward.wrap_socket(self.request, server_side=True) as client, \
                            outward.wrap_socket(socket.create_connection((HOST, port)), server_hostname=HOST) as server:
                        self.carry(client, server)
                except OSError:
                    pass  # either end may hang up at any time

            def carry(self, client, server):
                stalls = False
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    end.setblocking(False)
                while True:
                    for source in select.select([client, server], [], [])[0]:
                        try:
                            data = source.recv(1 << 16)
                        except ssl.SSLWantReadError:
                            continue
                        if not data:
                            return
                        stalls = stalls or (source is client and watch in data)
                        if stalls and source is server:
                            flowing.wait()
                        target = server if source is client else client
                        target.setblocking(True)
                        target.sendall(data)
                        target.setblocking(False)

        class Server(socketserver.ThreadingTCPServer):
            daemon_threads = True
            request_queue_size = 128

        self._server = Server((HOST, 0), Handler)
        direct = (cluster.folder / "usher.kubeconfig").read_text()
        self.kubeconfig.write_text(direct.replace(f"{HOST}:{port}", f"{HOST}:{self._server.server_address[1]}"))

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self._server.shutdown()
        self._server.server_close()
