"""How usher proves who it is to an API server, and how it keeps up with one."""

import base64
import json
import os
import signal
import subprocess

import pytest
from generating import config_map, makes, policy, rule, trigger
from harness import eventually, run

DENY = {"failureAction": "Enforce", "message": "refused by the test", "deny": {}}


@pytest.fixture
def sign_in(cluster):
    """Restarts the replica with another user in its kubeconfig."""
    path = cluster.folder / "usher.kubeconfig"
    original = path.read_text()

    def restart_with(text):
        cluster.replicas[0].stop()
        path.write_text(text)
        cluster.start_replicas()

    def use(user):
        restart_with(json.dumps({**json.loads(original), "users": [{"name": "local", "user": user}]}))
    yield use
    restart_with(original)


def new_token(cluster):
    """A token of usher's account, and the id by which the audit log knows it."""
    token = cluster.api.token(cluster.recall("account"), cluster.name)
    return token, "JTI=" + json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["jti"]


def last_credential(cluster):
    return cluster.usher_writes()[-1]["user"]["extra"]["authentication.kubernetes.io/credential-id"][0]


def enforces(cluster, namespace):
    cluster.apply_policies(policy(rule(namespace, validate=DENY), name="deny"))
    return "refused by the test" in cluster.refusal(trigger("a"), namespace)


def test_a_rotated_token_file_is_taken_up(cluster, sign_in, tmp_path):
    (first, first_id), (second, second_id) = new_token(cluster), new_token(cluster)
    (tmp_path / "token").write_text(first + "\n")
    sign_in({"tokenFile": str(tmp_path / "token")})
    eventually(lambda: last_credential(cluster) == first_id)
    (tmp_path / "token").write_text(second)
    eventually(lambda: last_credential(cluster) == second_id)


def test_a_plugin_is_run_again_when_its_token_is_refused_or_expires(cluster, sign_in, tmp_path):
    (first, _), (second, second_id) = new_token(cluster), new_token(cluster)
    answers = [{"token": "not-a-token"}, {"token": first, "expirationTimestamp": "2000-01-01T00:00:00Z"},
               {"token": second}]
    for index, status in enumerate(answers, 1):
        (tmp_path / f"answer-{index}").write_text(json.dumps(
            {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}))
    script = 'echo "$KUBERNETES_EXEC_INFO" >>"$FOLDER/calls"; cat "$FOLDER/answer-$(wc -l <"$FOLDER/calls")"'
    sign_in({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script],
                      "env": [{"name": "FOLDER", "value": str(tmp_path)}], "provideClusterInfo": True}})
    eventually(lambda: last_credential(cluster) == second_id)
    calls = [json.loads(line)["spec"] for line in (tmp_path / "calls").read_text().splitlines()]
    assert len(calls) == 3
    assert calls[0]["interactive"] is False and calls[0]["cluster"]["server"].startswith("https://127.0.0.1:")


def test_a_client_certificate_signs_in(cluster, namespace, sign_in, tmp_path):
    key, certificate = tmp_path / "client.key", tmp_path / "client.crt"
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "1",
        "-subj", f"/O=system:serviceaccounts/CN={cluster.user}", "-addext", "basicConstraints=CA:FALSE",
        "-CA", cluster.folder / "client-ca.crt", "-CAkey", cluster.folder / "client-ca.key",
        "-keyout", key, "-out", certificate)
    sign_in({"client-certificate": str(certificate), "client-key-data": base64.b64encode(key.read_bytes()).decode()})
    assert enforces(cluster, namespace)
    assert last_credential(cluster).startswith("X509")


def test_an_api_server_that_is_not_trusted_is_sent_nothing(cluster, usher, tmp_path):
    config = json.loads((cluster.folder / "usher.kubeconfig").read_text())
    config["users"][0]["user"]["token"], token_id = new_token(cluster)
    for change in ({"certificate-authority": str(cluster.folder / "client-ca.crt")}, {"tls-server-name": "other.test"}):
        changed = {"name": "local", "cluster": {**config["clusters"][0]["cluster"], **change}}
        (tmp_path / "kubeconfig").write_text(json.dumps({**config, "clusters": [changed]}))
        done = subprocess.run([usher, "preflight", "--kubeconfig", tmp_path / "kubeconfig"],
                              capture_output=True, text=True, timeout=60)
        assert done.returncode != 0 and "its certificate is not trusted" in done.stderr
    assert token_id not in cluster.audit_log.read_text()


def test_a_list_is_read_to_its_last_page(cluster, namespace):
    for index in range(510):
        cluster.api.create(config_map(f"filler-{index}"), namespace)
    cluster.apply(trigger("last"), namespace)
    cluster.apply_policies(policy(rule(namespace, generate=makes(namespace, {}, generateExisting=True))))
    eventually(lambda: cluster.api.get("ConfigMap", "last-made", namespace))
    assert any("/configmaps?" in event["requestURI"] and "continue=" in event["requestURI"]
               for event in cluster.audit())
    cluster.api.delete("ClusterPolicy", "generate")
    cluster.api.request("DELETE", cluster.api.path("ConfigMap", "", namespace))


def test_watches_catch_up_on_what_they_missed(private_cluster):
    cluster = private_cluster()
    namespace = cluster.new_namespace()
    cluster.apply_policies(policy(rule(namespace, generate=makes(namespace, {"data": {"a": "b"}})),
                                  failurePolicy="Ignore", webhookTimeoutSeconds=1))
    cluster.apply([trigger("kept"), trigger("gone")], namespace)
    eventually(lambda: len(cluster.api.items("ConfigMap", namespace, "generate.kyverno.io/policy-name")) == 2)

    # The API server forgets its history when it restarts, so usher's versions have expired by the time it looks.
    process = cluster.replicas[0].daemon.pid
    os.kill(process, signal.SIGSTOP)
    try:
        cluster.api_server.end()
        cluster.start_api_server()
        cluster.api.delete("ConfigMap", "gone", namespace)
        cluster.api.patch("ConfigMap", "kept-made", {"data": {"a": "edited"}}, namespace)
    finally:
        os.kill(process, signal.SIGCONT)
    eventually(lambda: [item["data"] for item in cluster.api.items(
        "ConfigMap", namespace, "generate.kyverno.io/policy-name")] == [{"a": "b"}])
    assert eventually(lambda: enforces(cluster, namespace))


def test_a_late_kind_is_followed_while_another_api_group_is_broken(cluster, namespace):
    cluster.apply({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService",
                   "metadata": {"name": "v1.broken.test"},
                   "spec": {"group": "broken.test", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1,
                            "insecureSkipTLSVerify": True, "service": {"namespace": namespace, "name": "absent"}}})
    try:
        cluster.grant("late.test", "widgets")
        widgets = {"any": [{"resources": {"kinds": ["late.test/v1/Widget"]}}]}
        cluster.apply(policy({"name": "make", "match": widgets,
                              "generate": makes(namespace, {}, generateExisting=True)}))
        cluster.define_kind("late.test", "Widget", "widgets")
        eventually(lambda: cluster.apply({"apiVersion": "late.test/v1", "kind": "Widget", "metadata": {"name": "w"}},
                                         namespace))
        eventually(lambda: cluster.api.get("ConfigMap", "w-made", namespace))
    finally:
        cluster.api.delete("APIService", "v1.broken.test")
        cluster.api.delete("CustomResourceDefinition", "widgets.late.test")
