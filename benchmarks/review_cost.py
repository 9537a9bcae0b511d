"""Measures the CPU that one review costs usher, as a ratio to the floor. docs/performance.md has the method."""

import argparse
import contextlib
import itertools
import json
import os
import socket
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SUITES = Path(os.environ.get("USHER_SUITES", ROOT.parent / "shared" / "suites"))
CONNECTIONS = 8
DISTINCT_BODIES = 256


def http_request(body: bytes) -> bytes:
    head = ("POST /validate?timeout=10s HTTP/1.1\r\nHost: localhost\r\nUser-Agent: kube-apiserver-admission\r\n"
            f"Content-Length: {len(body)}\r\nAccept: application/json, */*\r\nContent-Type: application/json\r\n"
            "Accept-Encoding: gzip\r\n\r\n")
    return head.encode() + body


def example(name: str) -> bytes:
    return (ROOT / "examples" / "reviews" / f"{name}.json").read_bytes()


def variants(body: bytes) -> list[bytes]:
    """The review under other uids and names, so that no answer can be remembered."""
    request = json.loads(body)["request"]
    return [http_request(body.replace(request["uid"].encode(), str(uuid.uuid4()).encode())
                         .replace(request["name"].encode(), f"{request['name']}-{index}".encode()))
            for index in range(DISTINCT_BODIES)]


def read_body(connection: ssl.SSLSocket) -> bytes:
    data = b""
    while True:
        part = connection.recv(65536)
        if not part:
            sys.exit("the server closed a connection")
        data += part
        head, found, body = data.partition(b"\r\n\r\n")
        if found and len(body) >= int(head.partition(b"Content-Length: ")[2].partition(b"\r")[0]):
            return body


class Server:
    def __init__(self, pid: int, port: int, certificate: Path) -> None:
        self._pid = pid
        tls = ssl.create_default_context(cafile=certificate)
        self._connections = [tls.wrap_socket(socket.create_connection(("127.0.0.1", port)), server_hostname="localhost")
                             for _ in range(CONNECTIONS)]
        for connection in self._connections:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def allows(self, body: bytes) -> bool:
        self._connections[0].sendall(http_request(body))
        return bool(json.loads(read_body(self._connections[0]))["response"]["allowed"])

    def microseconds_each(self, requests: list[bytes], count: int) -> float:
        """Keeps a request in flight on each connection, and checks that every one is allowed."""
        upcoming = itertools.cycle(requests)
        batches = max(count // CONNECTIONS, 1)
        before = self._cpu_seconds()
        for _ in range(batches):
            for connection in self._connections:
                connection.sendall(next(upcoming))
            for connection in self._connections:
                if b'"allowed":true' not in read_body(connection):
                    sys.exit("a compliant Pod was not allowed")
        return (self._cpu_seconds() - before) * 1e6 / (batches * CONNECTIONS)

    def _cpu_seconds(self) -> float:
        """User and system time of all the server's threads. This is Linux's clock_getcpuclockid."""
        return time.clock_gettime((~self._pid << 3) | 2)


@contextlib.contextmanager
def running(command: list[str | Path], output: Path) -> Iterator[subprocess.Popen[bytes]]:
    with output.open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            process.kill()


def announced_port(process: subprocess.Popen[bytes], output: Path) -> int:
    for _ in range(300):
        for line in output.read_text().split("\n")[:-1]:
            if line.isdigit():
                return int(line)
            if '"listening"' in line:
                return int(json.loads(line)["address"].rpartition(":")[2])
        if process.poll() is not None:
            break
        time.sleep(0.1)
    sys.exit(f"a server did not start:\n{output.read_text()}")


def compare(floor: Server, usher: Server, rounds: int, count: int) -> float:
    if not usher.allows(example("pod-compliant")) or usher.allows(example("pod-violating")):
        sys.exit("usher must allow pod-compliant.json and deny pod-violating.json")
    print("verdicts: pod-compliant.json allowed, pod-violating.json denied")
    requests = variants(example("pod-compliant"))
    for server in (floor, usher):
        server.microseconds_each(requests, count // 10)

    print(f"{'round':>6} {'floor µs':>9} {'usher µs':>9} {'ratio':>6}")
    rows = []
    for number in range(1, rounds + 1):
        low, ours = (server.microseconds_each(requests, count) for server in (floor, usher))
        rows.append((low, ours, ours / low))
        print(f"{number:>6} {low:9.1f} {ours:9.1f} {ours / low:6.2f}", flush=True)
    low, ours, ratio = (statistics.median(column) for column in zip(*rows))
    print(f"{'median':>6} {low:9.1f} {ours:9.1f} {ratio:6.2f}")
    return float(ratio)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--policies", type=Path, default=SUITES / "pod-security-enforce.yaml")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--reviews", type=int, default=20_000, help="in each round")
    parser.add_argument("--at-most", type=float, default=4.0, help="fail above this ratio")
    options = parser.parse_args()
    if not options.policies.exists():
        sys.exit(f"{options.policies} is missing: set USHER_SUITES, or give --policies")

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        work = Path(folder)
        certificate, key = work / "tls.crt", work / "tls.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost",
                        "-out", certificate, "-keyout", key], check=True, capture_output=True)

        def start(name: str, command: list[str | Path]) -> Server:
            process = stack.enter_context(running(command, work / name))
            return Server(process.pid, announced_port(process, work / name), certificate)

        floor = start("floor", [options.build / "benchmarks" / "floor", certificate, key])
        usher = start("usher", [options.build / "usher", "serve", "--policies", options.policies, "--threads", "1",
                                "--listen", "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", key])
        ratio = compare(floor, usher, options.rounds, options.reviews)
    if ratio > options.at_most:
        sys.exit(f"usher costs {ratio:.2f} times the floor, and the limit is {options.at_most}")


if __name__ == "__main__":
    main()
