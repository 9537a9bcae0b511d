"""A service that answers too much, or never, harms only the requests that ask it."""

import concurrent.futures
import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from generating import policy, rule, trigger


@pytest.fixture
def service(cluster):
    """GET /N answers with a string of N MiB. GET /never sets `asked`, and waits for `released`."""
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/never":
                server.asked.set()
                server.released.wait(60)
                return
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(b'"' + b"x" * (int(self.path[1:]) << 20) + b'"')

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.released = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        cluster.replicas[0].stop()
        cluster.start_replicas(f"--allow-host=127.0.0.1:{server.server_port}")
        yield server
        server.released.set()
        server.shutdown()
        cluster.replicas[0].stop()


def test_replies_are_bounded_in_size_and_time(cluster, namespace, service):
    call = {"service": {"url": f"http://127.0.0.1:{service.server_port}/{{{{ request.object.data.path }}}}"}}
    empty = {"all": [{"key": "{{ length(reply) }}", "operator": "Equals", "value": 0}]}
    cluster.apply_policies(policy(
        rule(namespace, context=[{"name": "reply", "apiCall": call}],
             validate={"failureAction": "Enforce", "deny": {"conditions": empty}})))

    def refusal(path):
        return " ".join((cluster.refusal(trigger("a", {"path": path}), namespace) or "").split())

    assert refusal("20") == ""
    assert "the reply is larger than" in refusal("40")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        hanging = pool.submit(refusal, "never")
        assert service.asked.wait(30)
        assert refusal("1") == "" and not hanging.done()
        # usher's own answer, which comes before the API server gives up on it.
        assert "was blocked" in hanging.result()
