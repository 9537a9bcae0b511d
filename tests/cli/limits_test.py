"""Each limit in docs/operators/limits.md lets real input through, and refuses worse within a cap on memory and CPU."""

import base64
import concurrent.futures
import contextlib
import json
import os
import resource
import socket
import subprocess

import pytest
from cli_harness import as_yaml, folder_fixture, manifest, policy, shows  # noqa: F401
from serve_harness import POLICY, allowed, ask, head, review, serve_fixture  # noqa: F401

SANITIZED = bool(os.environ.get("USHER_SANITIZED"))
# A sanitizer reserves terabytes, and slows everything down.
CAPPED = () if SANITIZED else ("prlimit", f"--data={1 << 30}", "--cpu=60")
EIGHT = "[@, @, @, @, @, @, @, @]"


def cel_policy(expression):
    return policy({"validate": {"failureAction": "Enforce", "cel": {"expressions": [{"expression": expression}]}}})


def says(expression):
    return policy(shows(expression))


def denies_by(expression, **match):
    condition = {"key": f"{{{{ {expression} }}}}", "operator": "Equals", "value": "never"}
    return policy({"validate": {"failureAction": "Enforce", "deny": {"conditions": {"all": [condition]}}}}, **match)


def with_entries(name, source, count):
    entries = [{"name": name(i), "variable": {"jmesPath": source(i) if i else "`1`"}} for i in range(count)]
    document = denies_by(name(count - 1))
    document["spec"]["rules"][0]["context"] = entries
    return document


@pytest.mark.parametrize("name, content, cause", [
    ("resources.yaml", "[" * 100_000, "nested more than 512 deep"),
    ("resources.yaml", '{"a":' * 100_000, "nested more than 512 deep"),
    ("resources.yaml", "k0: &k0 [x, x]\n" + "".join(f"k{i + 1}: &k{i + 1} [*k{i}, *k{i}]\n" for i in range(60)),
     "aliases expand too far"),
    ("policy.yaml", says("(" * 10_000 + "request" + ")" * 10_000), "nest"),
    ("policy.yaml", says("[" + "request, " * 60_000 + "request]"), "too long"),
    ("policy.yaml", cel_policy("(" * 10_000 + "true" + ")" * 10_000), "nests too deeply"),
    ("policy.yaml", cel_policy("true && " * 20_000 + "true"), "at most 100000 bytes"),
    ("policy.yaml", denies_by("request | " + " | ".join([EIGHT] * 30)), "needs more than 100000000 steps"),
    ("policy.yaml", denies_by("'xxxxxxxx' | " + " | ".join([f"join('', {EIGHT})"] * 30)), "needs more than"),
    ("policy.yaml", denies_by("to_string('" + "x" * 100_000 + "' | " + " | ".join([EIGHT] * 5) + ")"), "bytes"),
    ("policy.yaml", with_entries(lambda i: f"v{i}", lambda i: f"v{i - 1}", 4000), "each read the one before"),
    ("policy.yaml", with_entries(lambda i: f"v1.k{i}", lambda i: "`1`", 20_000), "more than 4096 variables"),
    ("policy.yaml", cel_policy("[0, 1, 2, 3, 4, 5, 6, 7].all(x, " * 12 + "true" + ")" * 12), "needs more than"),
], ids=["yaml nesting", "json nesting", "aliases", "jmespath nesting", "jmespath size", "cel nesting", "cel size",
        "steps", "bytes", "shared text", "chained entries", "many entries", "cel steps"])
def test_input_beyond_a_limit_is_refused(folder, name, content, cause):
    folder.write("resources.yaml", manifest("Pod", "one"))
    folder.write(name, content)
    done = subprocess.run([*CAPPED, folder.binary, "apply", "policy.yaml", "-r", "resources.yaml"],
                          cwd=folder.path, capture_output=True, text=True)
    assert done.returncode == 1 and cause in done.stdout + done.stderr, done.stderr[:500]
    assert len(done.stderr) < 10_000


def test_the_largest_real_review_is_judged_and_a_deeper_one_refused(serve):
    update = json.loads(review(padding=1 << 20))
    update["request"].update(operation="UPDATE", oldObject=update["request"]["object"])
    # As an API server writes a ConfigMap full of "<".
    body = json.dumps(update).replace("xxxx", "\\u003c" * 4).encode()
    assert len(body) > 12_500_000
    connection = serve(launcher=CAPPED).connect()
    assert allowed(connection, body)
    assert ask(connection, "/validate", b"[" * 1_000_000 + b"]" * 1_000_000)[0] == 400


def test_slow_clients_that_fill_the_server_make_way(serve):
    """It is given few file descriptors, so that it is soon full. UBSan takes a lack of them for a broken object, so a
    sanitized server is filled to its limit of 4,096 connections."""
    if SANITIZED:
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        server, crowd = serve(), 4096 + 100
    else:
        server, crowd = serve(launcher=(*CAPPED, "--nofile=64")), 100
    with contextlib.ExitStack() as stack:
        for _ in range(10):
            stack.enter_context(contextlib.closing(server.connect())).send(head(1000) + b"{")
        silent = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(crowd)]
        assert allowed(server.connect(), review())
        assert silent[0].recv(1) == b""


def test_overload_is_shed_under_the_failure_policy_and_passes(serve):
    endless = "request | " + " | ".join([EIGHT] * 30)
    server = serve("--threads=1", launcher=CAPPED,
                   policy=POLICY + "---\n" + as_yaml(denies_by(endless, kinds=["Secret"])))

    def costly():
        connection = server.connect()
        return json.loads(ask(connection, "/validate?timeout=2s", review(kind="Secret"))[1])["response"]

    with concurrent.futures.ThreadPoolExecutor(60) as pool:
        answers = [pool.submit(costly) for _ in range(60)]
        bystander = server.connect()
        while not all(answer.done() for answer in answers):
            assert ask(bystander, "/healthz")[0] == 200 and allowed(bystander, review())
    messages = [answer.result()["status"]["message"] for answer in answers]
    # An I/O thread that ran them itself would take each in turn to its limit on steps, and shed none.
    assert any("ran out of time" in " ".join(message.split()) for message in messages)
    assert not allowed(bystander, review(team="bank"))


def test_a_mutation_that_leaves_the_io_thread_is_applied_once(serve):
    def appends(name, word, costly):
        patch = [{"op": "add", "path": "/list/-", "value": word}]
        document = policy({"mutate": {"patchesJson6902": json.dumps(patch)}}, kinds=["ConfigMap"], name=name)
        if costly:
            [first] = document["spec"]["rules"]
            key = "{{ length(to_string(request | " + " | ".join([EIGHT] * 5) + ")) }}"
            document["spec"]["rules"].append(
                {**first, "name": "slow", "preconditions": {"all": [{"key": key, "operator": "Equals", "value": 0}]}})
        return document
    server = serve(policy=as_yaml(appends("a", "first", False), appends("b", "second", True)))
    patch = json.loads(ask(server.connect(), "/mutate?timeout=30s", review())[1])["response"]["patch"]
    assert json.loads(base64.b64decode(patch)) == [{"op": "add", "path": "/list", "value": ["first", "second"]}]
