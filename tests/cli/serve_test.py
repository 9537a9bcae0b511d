"""`usher serve --policies`: the TLS server, as a client on loopback sees it."""

import base64
import concurrent.futures
import contextlib
import http.client
import json
import os
import signal
import socket
import ssl
import struct
import subprocess

import pytest
from cli_harness import as_yaml, policy
from serve_harness import POLICY, Server, allowed, ask, head, review, serve_fixture, until  # noqa: F401


CHUNKED = b"POST /validate HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
CONTINUE = "Expect: 100-continue\r\n"


def read_answer(sock):
    reply = http.client.HTTPResponse(sock)
    reply.begin()
    return reply.status, reply.read()


def hold_room(server, size):
    """A connection that has been given `size` bytes of the budget for bodies."""
    connection = server.connect()
    connection.sock.sendall(head(size, CONTINUE))
    assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
    return connection


def assert_waits_for_room(server, size, make_room):
    waiting = server.connect().sock
    waiting.sendall(head(size, CONTINUE))
    assert allowed(server.connect(), review())
    waiting.settimeout(0.5)
    with pytest.raises(TimeoutError):
        waiting.recv(100)
    make_room()
    waiting.settimeout(60)
    assert waiting.recv(100).startswith(b"HTTP/1.1 100")


class Trickle:
    """A TLS client that chooses where its records are cut. The server must have one thread."""

    def __init__(self, server, version=ssl.TLSVersion.TLSv1_3):
        context = ssl.create_default_context(cafile=server.ca)
        context.maximum_version = version
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = context.wrap_bio(self.incoming, self.outgoing, server_hostname="localhost")
        self.other = server.connect()
        self.sock = socket.create_connection(("127.0.0.1", server.port), timeout=60)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.finish(self.tls.do_handshake)

    def seal(self, text):
        self.tls.write(text)
        return self.outgoing.read()

    def send(self, piece):
        """An answer on another connection of that thread shows that it has had a turn to read the piece."""
        self.sock.sendall(piece)
        assert ask(self.other, "/healthz")[0] == 200

    def send_bytewise(self, data):
        for byte in data:
            self.send(bytes([byte]))

    def finish(self, step):
        while True:
            try:
                result = step()
            except ssl.SSLWantReadError:
                self.send_bytewise(self.outgoing.read())
                self.incoming.write(self.sock.recv(65536) or pytest.fail("the connection ended"))
            else:
                self.send_bytewise(self.outgoing.read())
                return result

    def receive(self):
        return self.finish(lambda: self.tls.read(65536))


def make_identity(folder, name, common_name="localhost"):
    files = folder / f"{name}.crt", folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={common_name}", "-out", files[0], "-keyout", files[1]],
                   check=True, capture_output=True)
    return files


def test_the_demo_shows_the_three_jobs(usher, root):
    shown = subprocess.run([root / "scripts" / "demo"], env={**os.environ, "USHER_BIN": str(usher)},
                           capture_output=True, text=True, check=True).stdout
    assert "legacy/storefront" in shown
    assert shown.count("/timeoutSeconds") == 2
    assert "kind: VerticalPodAutoscaler" in shown


def test_bad_requests_are_refused_and_the_connection_carries_on(serve):
    connection = serve().connect()
    socket_before = connection.sock
    for body in (b"", b"{", b"[]", b"\xff", b"[" * 100_000, review().replace(b"k8s.io/v1", b"k8s.io/v9"),
                 review().replace(b'"uid": "u"', b'"uid": 1'), review().replace(b"CREATE", b"MAKE"),
                 review().replace(b'"object"', b'"other"')):
        assert ask(connection, "/validate", body)[0] == 400, body[:80]
    assert ask(connection, "/validate")[0] == 405
    assert ask(connection, "/nothing")[0] == 404
    assert ask(connection, "/healthz") == ask(connection, "/readyz") == (200, "ok\n")
    assert allowed(connection, review())
    assert not allowed(connection, review("other"))
    assert allowed(connection, iter([review()[:20], review()[20:]]), encode_chunked=True)
    assert connection.sock is socket_before
    assert 'usher_admission_reviews_total{webhook="validate",decision="denied"} 1\n' in ask(connection, "/metrics")[1]


@pytest.mark.parametrize("sent", [b"hello\r\n\r\n", head("-1"), head(1, "Content-Length: 2\r\n"),
                                  head(0, f"Long: {'x' * 40_000}\r\n"), CHUNKED + b"size?\r\n",
                                  b"GET /healthz HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n"],
                         ids=["words", "negative", "twice", "long", "chunk", "encoding"])
def test_malformed_http_gets_a_400(serve, sent):
    connection = serve().connect()
    connection.request("HEAD", "/healthz")
    assert connection.getresponse().read() == b""
    connection.sock.sendall(sent)
    status, text = read_answer(connection.sock)
    assert status == 400 and text.startswith(b"malformed HTTP request")
    assert connection.sock.recv(1) == b""


@pytest.mark.parametrize("fields", [0, 1000])
@pytest.mark.parametrize("cut", [1, 9000, 16383])
def test_a_header_may_fill_16_kib_however_it_arrives(serve, fields, cut):
    server = serve()
    start = b"GET /healthz HTTP/1.1\r\n" + b"Short: field\r\n" * fields + b"Long: "
    for size, status in (16384, 200), (16385, 400):
        header, connection = start.ljust(size - 4, b"x") + b"\r\n\r\n", server.connect()
        connection.sock.sendall(header[:cut])
        connection.sock.sendall(header[cut:])
        assert read_answer(connection.sock)[0] == status


@pytest.mark.parametrize("chunks, status", [(b"0\r\n\r\n", 400), (b"0\r\nA: b\r\n\r\n", 400),
                                            (b"%x;a=b\r\n%b\r\n0\r\n\r\n" % (len(review()), review()), 200)],
                         ids=["empty", "trailer", "review"])
def test_a_chunked_body_may_arrive_in_single_bytes(serve, chunks, status):
    connection = serve().connect()
    for byte in CHUNKED + chunks:
        connection.sock.sendall(bytes([byte]))
    assert read_answer(connection.sock)[0] == status
    assert allowed(connection, review())


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])
def test_tls_records_may_be_cut_at_any_byte_or_come_together(serve, version):
    client = Trickle(serve("--threads", "1"), version)
    request = head(len(review())) + review()
    client.send_bytewise(client.seal(request))
    assert b'"allowed":true' in client.receive()
    client.send(b"".join(client.seal(request) for _ in range(3)))
    assert all(b'"allowed":true' in client.receive() for _ in range(3))


def test_pipelined_requests_and_a_request_in_single_bytes_are_answered(serve):
    connection = serve().connect()
    request = head(len(review())) + review()
    connection.sock.sendall(request * 100)
    for byte in request:
        connection.sock.sendall(bytes([byte]))
    received = b""
    while received.count(b'"allowed":true') < 101:
        received += connection.sock.recv(65536) or pytest.fail("the connection ended")


def test_a_body_is_judged_up_to_32_mib_and_refused_beyond(serve):
    server = serve()
    room = (32 << 20) - len(review("other"))
    assert not allowed(server.connect(), review("other", padding=room))
    assert ask(server.connect(), "/validate", review("other", padding=room + 1))[0] == 413
    assert ask(server.connect(), "/validate", iter([review("other", padding=room + 1)]), encode_chunked=True)[0] == 413
    assert allowed(server.connect(), review())


COPYING = as_yaml(policy(
    {"mutate": {"patchStrategicMerge": {"data": {"copy": "{{ request.object.data.padding }}"}}}}, ["ConfigMap"]))


def test_an_unread_answer_keeps_its_room_and_outlasts_input_that_follows_the_last_request(serve):
    server = serve(policy=COPYING)
    slow = server.connect()
    slow.request("POST", "/mutate", review(padding=12 << 20), {"Connection": "close"})
    reply = http.client.HTTPResponse(slow.sock)
    reply.begin()
    slow.sock.sendall(head(0))
    held = [hold_room(server, 32 << 20) for _ in range(2)]
    assert_waits_for_room(server, 24 << 20, reply.read)
    for connection in slow, *held:
        connection.close()


def test_a_long_answer_waits_for_a_slow_reader_and_one_that_leaves_does_no_harm(serve):
    server = serve(policy=COPYING)
    slow, gone = server.connect(), server.connect()
    for connection in slow, gone:
        connection.request("POST", "/mutate", review(padding=12 << 20))
    gone.sock.recv(1)
    gone.close()
    reply = slow.getresponse()
    assert allowed(server.connect(), review())
    [added] = json.loads(base64.b64decode(json.load(reply)["response"]["patch"]))
    assert added == {"op": "add", "path": "/data/copy", "value": "x" * (12 << 20)}


def test_a_broken_handshake_is_counted_and_a_bare_probe_is_not(serve):
    server = serve()
    socket.create_connection(("127.0.0.1", server.port)).close()
    with socket.create_connection(("127.0.0.1", server.port)) as plain, contextlib.suppress(ConnectionResetError):
        plain.sendall(head(0))
        while plain.recv(100):
            pass
    assert "\nusher_tls_handshake_failures_total 1\n" in ask(server.connect(), "/metrics")[1]


def test_of_a_repeated_key_the_last_value_is_judged(serve):
    assert not allowed(serve().connect(), review().replace(b'"team": "shop"', b'"team": "shop", "team": "bank"'))


def test_large_bodies_share_a_budget_that_small_ones_pass(serve):
    server = serve()
    held = [hold_room(server, 32 << 20) for _ in range(3)]
    assert allowed(server.connect(), iter([review()]), encode_chunked=True)
    assert_waits_for_room(server, 1 << 20, held[0].close)


def test_a_chunked_body_waits_for_room_once_it_proves_large(serve):
    server = serve()
    held = [hold_room(server, 32 << 20) for _ in range(3)]
    connection = server.connect()
    connection.request("POST", "/validate", iter([review(padding=96 << 10)]), encode_chunked=True)
    connection.sock.settimeout(0.5)
    with pytest.raises(TimeoutError):
        connection.sock.recv(100)
    held[0].close()
    connection.sock.settimeout(60)
    assert b'"allowed":true' in read_answer(connection.sock)[1]


def test_clients_may_reset_or_half_close_while_their_reviews_wait(serve):
    server = serve()
    watcher = server.connect()
    held = [hold_room(server, 32 << 20) for _ in range(3)]
    gone, finished = server.connect().sock, server.connect().sock
    for sock in gone, finished:
        sock.sendall(b"".join(head(len(body)) + body for body in (review("first", padding=70_000), review("second"))))
    gone.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    gone.close()
    socket.socket.shutdown(finished, socket.SHUT_WR)  # SSLSocket's own would end TLS
    assert allowed(watcher, review())
    for connection in held:
        connection.close()
    answers = b"".join(iter(lambda: finished.recv(65536), b""))
    assert answers.index(b"first is not") < answers.index(b"second is not")
    until(lambda: "\nusher_http_connections 1\n" in ask(watcher, "/metrics")[1])


def test_many_clients_each_get_their_own_answers(serve):
    server = serve("--threads", "4")

    def client(number):
        connection = server.connect()
        return all(f"t{number}-{turn} is not" in ask(connection, "/validate", review(f"t{number}-{turn}"))[1]
                   for turn in range(30))

    with concurrent.futures.ThreadPoolExecutor(16) as clients:
        assert all(clients.map(client, range(32)))


def test_a_drain_finishes_the_request_that_has_begun(serve):
    server = serve()
    idle, busy = server.connect(), server.connect()
    busy.sock.sendall(head(len(review())) + review()[:10])
    server.process.send_signal(signal.SIGTERM)
    assert idle.sock.recv(1) == b""
    busy.sock.sendall(review()[10:])
    answer = busy.sock.recv(1000)
    assert b"Connection: close" in answer and b'"allowed":true' in answer
    assert server.process.wait(60) == 0


def test_a_drain_finishes_a_request_whose_first_record_is_incomplete(serve):
    server = serve("--threads", "1")
    client = Trickle(server)
    record = client.seal(head(len(review())) + review())
    client.send(record[:50])
    server.process.send_signal(signal.SIGTERM)
    assert client.other.sock.recv(1) == b""
    client.sock.sendall(record[50:])
    assert b'"allowed":true' in client.receive()
    assert server.process.wait(60) == 0


def test_during_the_drain_delay_it_is_not_ready_and_still_answers(usher, tmp_path):
    server = Server(usher, tmp_path, "--drain-delay", "1h")
    try:
        server.process.send_signal(signal.SIGTERM)
        until(lambda: ask(server.connect(), "/readyz")[0] == 503)
        assert allowed(server.connect(), review())
    finally:
        server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(60) == -signal.SIGTERM


def test_supplied_certificates_are_reloaded_once_they_fit(serve, tmp_path):
    served, replacement = make_identity(tmp_path, "served"), make_identity(tmp_path, "next")
    server = serve("--tls-cert", served[0], "--tls-key", served[1])
    server.ca.write_bytes(served[0].read_bytes())
    served[0].write_bytes(replacement[0].read_bytes())
    until(lambda: server.records("keeping the previous TLS settings"))
    old = server.connect()
    served[1].write_bytes(replacement[1].read_bytes())
    until(lambda: server.records("loaded new TLS settings"))
    server.ca.write_bytes(replacement[0].read_bytes())
    assert allowed(server.connect(), review()) and allowed(old, review())


def test_reviews_can_be_kept_to_clients_with_a_certificate(serve, tmp_path):
    right, other, unknown = (make_identity(tmp_path, file, name) for file, name in
                             (("right", "system:apiserver"), ("other", "other"), ("unknown", "system:apiserver")))
    (tmp_path / "clients.pem").write_bytes(right[0].read_bytes() + other[0].read_bytes())
    server = serve("--client-ca", tmp_path / "clients.pem", "--client-name", "system:apiserver")
    assert allowed(server.connect(right), review())
    assert ask(server.connect(other), "/validate", review())[0] == 403
    assert ask(server.connect(), "/validate", review())[0] == 403
    assert ask(server.connect(), "/readyz")[0] == 200
    with pytest.raises(OSError):
        ask(server.connect(unknown), "/validate", review())


def test_the_plain_port_serves_metrics_and_no_reviews(serve):
    server = serve("--metrics-listen", "127.0.0.1:0")
    connection = http.client.HTTPConnection("127.0.0.1", server.announced("serving metrics"))
    assert "usher_build_info" in ask(connection, "/metrics")[1]
    assert ask(connection, "/validate", review())[0] == 403


def test_logs_quote_no_secret(serve):
    server = serve("--log-level", "debug")
    assert "hunter2" in ask(server.connect(), "/validate", review("hunter2", "Secret"))[1]
    assert until(lambda: server.records("denied"))[0]["resource"] == "Secret/shop/c"
    assert "hunter2" not in server.log.read_text()


@pytest.mark.parametrize("flags, message", [
    (["--listen", "9443"], "expected HOST:PORT"),
    (["--listen", "127.0.0.1:TAKEN"], "Address already in use"),
    (["--tls-cert", "policy.yaml"], "--tls-cert and --tls-key go together"),
    (["--tls-cert", "policy.yaml", "--tls-key", "policy.yaml"], "policy.yaml: the TLS certificate is not a PEM"),
    (["--client-ca", "missing.pem"], "missing.pem"),
    (["--url", "https://localhost"], "without a cluster"),
    (["--threads", "0"], "--threads takes"),
    (["--memory-limit", "512"], "--memory-limit takes"),
    (["--drain-delay", "5"], "--drain-delay takes"),
])
def test_a_bad_flag_stops_it_with_the_cause(usher, tmp_path, flags, message):
    (tmp_path / "policy.yaml").write_text(POLICY)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = [flag.replace("TAKEN", str(taken.getsockname()[1])) for flag in flags]
        ended = subprocess.run([usher, "serve", "--policies", "policy.yaml", *flags], cwd=tmp_path,
                               capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1 and message in ended.stderr


def test_with_no_host_it_listens_on_both_families(serve):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        hosts = ["127.0.0.1"]
    else:
        hosts = ["127.0.0.1", "::1"]
    port = serve("--metrics-listen", ":0").announced("serving metrics")
    for host in hosts:
        assert ask(http.client.HTTPConnection(host, port), "/healthz")[0] == 200


def test_it_exits_though_nobody_reads_its_log(usher, tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    with subprocess.Popen([usher, "serve", "--policies", tmp_path / "policy.yaml", "--listen", "127.0.0.1:0"],
                          stderr=subprocess.PIPE) as process:
        address = next(line["address"] for line in map(json.loads, process.stderr) if line["msg"] == "listening")
        connection = http.client.HTTPSConnection(address, context=ssl._create_unverified_context())
        assert not any(allowed(connection, review("x" * 500)) for _ in range(400))
        process.terminate()
        assert process.wait(30) == 0
