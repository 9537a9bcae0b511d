"""Tenants' exceptions; the expiry, status and metric of all; and what `usher scan` says of them."""

import json
import subprocess
from datetime import datetime, timedelta, timezone

import pytest
from auditing import NEEDS_TEAM, config_map, exception, policy, reports, rule
from harness import eventually, ready

TENANTS = "--tenant-exception-namespace=tenant-*"
CEL = "policies.kyverno.io"
ENFORCED = {**NEEDS_TEAM, "failureAction": "Enforce"}
PAST = "2020-01-01T00:00:00Z"


@pytest.fixture(scope="module", autouse=True)
def tenants(session_cluster):
    """The replica and its Deployment have the flag, and there are two tenants."""
    cluster, arguments = session_cluster, "/spec/template/spec/containers/0/args"
    cluster.replicas[0].stop()
    cluster.start_replicas(TENANTS)
    cluster.api.patch("Deployment", "usher", [{"op": "add", "path": f"{arguments}/1", "value": TENANTS}], "usher")
    for name in ("tenant-a", "tenant-b"):
        cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    yield
    cluster.api.patch("Deployment", "usher", [{"op": "remove", "path": f"{arguments}/1"}], "usher")
    cluster.replicas[0].stop()
    cluster.start_replicas()


@pytest.fixture(autouse=True)
def tidy(cluster):
    yield
    for kind in (f"PolicyException.{CEL}", f"ValidatingPolicy.{CEL}"):
        for item in cluster.api.items(kind):
            cluster.api.delete(kind, item["metadata"]["name"], item["metadata"].get("namespace", ""))
    for name in ("tenant-a", "tenant-b"):
        cluster.api.request("DELETE", cluster.api.path("ConfigMap", namespace=name))


def cel_exception(name, namespace, **spec):
    return {"apiVersion": f"{CEL}/v1", "kind": "PolicyException", "metadata": {"name": name, "namespace": namespace},
            "spec": {"policyRefs": [{"kind": "ValidatingPolicy", "name": "labels"}], **spec,
                     "matchConditions": [{"name": "it", "expression": f"object.metadata.name == '{name}'"}]}}


def classic(cluster):
    cluster.apply_policies(policy(rule("tenant-*", validate=ENFORCED)))
    return exception, "labels"


def in_cel(cluster):
    cluster.apply({"apiVersion": f"{CEL}/v1", "kind": "ValidatingPolicy", "metadata": {"name": "labels"}, "spec": {
        "autogen": {"validatingAdmissionPolicy": {"enabled": True}},
        "matchConstraints": {"resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"],
                                                "resources": ["configmaps"], "resourceNames": ["app-1"]}]},
        "validations": [{"expression": "false", "message": "needs a team"}]}})
    eventually(lambda: cluster.api.get(f"ValidatingPolicy.{CEL}", "labels")["status"]["conditionStatus"]["ready"])
    return cel_exception, "vpol:labels"


def stands(cluster, document, reason):
    """Waits until the exception's status gives this reason, and returns the condition."""
    kind, metadata = "PolicyException." + document["apiVersion"].split("/")[0], document["metadata"]

    def condition():
        found = ready(cluster.api.get(kind, metadata["name"], metadata["namespace"]))
        assert found["reason"] == reason
        return found
    found = eventually(condition)
    assert found["status"] == str(reason == "Active")
    return found


def uses(cluster, name, key):
    return cluster.replicas[0].metric(f'usher_exception_uses_total{{exception="{name}",policy="{key}"}}')


@pytest.mark.parametrize("install", [classic, in_cel])
def test_a_tenants_exception_counts_at_home_until_it_expires(cluster, install):
    make, key = install(cluster)
    own = cluster.apply(make("app-1", "tenant-a"))
    assert "namespace tenant-a alone" in stands(cluster, own, "Active")["message"]
    assert "needs a team" in cluster.refusal(config_map("app-1"), "tenant-b")
    assert uses(cluster, "tenant-a/app-1", key) == 0
    cluster.api.create(config_map("app-1"), "tenant-a")
    assert uses(cluster, "tenant-a/app-1", key) == 1
    eventually(lambda: reports(cluster, "tenant-a")["app-1"]["summary"]["skip"] == 1)

    end = (datetime.now(timezone.utc) + timedelta(seconds=3)).strftime("%Y-%m-%dT%H:%M:%SZ")
    cluster.apply(make("app-1", "tenant-a", expiresAt=end))
    assert stands(cluster, own, "Expired")["message"] == f"it expired at {end}"
    eventually(lambda: reports(cluster, "tenant-a")["app-1"]["summary"]["fail"] == 1)
    cluster.api.delete("ConfigMap", "app-1", "tenant-a")
    assert "needs a team" in cluster.refusal(config_map("app-1"), "tenant-a")


def test_a_tenant_cannot_except_its_namespace_or_probe_what_a_rule_read(cluster):
    cluster.apply_policies(policy(
        rule(name="namespaces", kinds=["Namespace"], match={"names": ["tenant-a"]},
             validate={"failureAction": "Enforce", "allowExistingViolations": False, "deny": {}}),
        rule("tenant-a", validate=ENFORCED, context=[{"name": "hidden", "variable": {"value": "x"}}])))
    whole = cluster.apply(exception("whole", "tenant-a", match={"any": [{"resources": {"kinds": ["Namespace"]}}]},
                                    exceptions=[{"policyName": "labels", "ruleNames": ["*"]}]))
    probe = cluster.apply(exception("app-1", "tenant-a", background=False, conditions={
        "all": [{"key": "{{ hidden }}", "operator": "Equals", "value": "x"}]}))
    stands(cluster, whole, "Active")
    stands(cluster, probe, "Active")
    with pytest.raises(OSError, match="denied the request"):
        cluster.api.patch("Namespace", "tenant-a", {"metadata": {"labels": {"a": "b"}}})
    assert "needs a team" in cluster.refusal(config_map("app-1"), "tenant-a")


def test_the_status_says_why_one_does_not_count(cluster, namespace):
    classic(cluster)
    stands(cluster, cluster.apply(exception("app-1", namespace)), "NamespaceNotAllowed")
    stands(cluster, cluster.apply(cel_exception("app-1", "tenant-a")), "NoSuchRule")
    central = exception("app-1", "usher")
    central["metadata"]["labels"] = {"cleanup.kyverno.io/ttl": "2099-01-31"}
    assert stands(cluster, cluster.apply(central), "Active")["message"] == "it counts for the whole cluster"
    assert "2099-01-31T00:00:00Z" in cluster.kubectl("get", "polex", "-n", "usher").stdout
    assert cluster.refusal(config_map("app-1"), "tenant-b") is None
    assert "expiresAt must be a time" in cluster.refusal(exception("app-2", "usher", expiresAt="soon"), "usher")
    assert "it has expired" in cluster.api.dry_run(exception("app-2", "usher", expiresAt=PAST), "usher")[1]


def test_scan_agrees_with_the_cluster_and_lists_idle_exceptions(cluster, usher):
    for name in ("tenant-a", "tenant-b"):
        cluster.apply([config_map("app-1"), config_map("app-2")], name)
    cluster.apply_policies(policy(rule("tenant-*")))
    cluster.apply([exception("app-1", "tenant-a"), exception("app-2", "usher", expiresAt=PAST),
                   exception("app-gone", "tenant-b"), exception("app-unseen", "usher", background=False),
                   exception("app-elsewhere", "usher"), cel_exception("app-orphan", "usher")])

    def scan(*flags):
        done = subprocess.run([usher, "scan", "--kubeconfig", cluster.folder / "kubeconfig", *flags],
                              capture_output=True, text=True)
        assert done.returncode == 1, done.stderr
        return done.stdout

    def idle(found):
        return {each["exception"]: each["state"] for each in found["exceptions"]}

    found = json.loads(scan("--format", "json"))
    assert (found["summary"]["skip"], found["summary"]["fail"]) == (1, 3)
    assert idle(found) == {"usher/app-2": "expired", "tenant-b/app-gone": "unused", "usher/app-elsewhere": "unused",
                           "usher/app-orphan": "unused"}
    assert idle(json.loads(scan("--format", "json", "-n", "tenant-b"))) == {
        "usher/app-2": "expired", "tenant-b/app-gone": "unused"}
    assert f"expired  at {PAST}" in scan()


@pytest.mark.parametrize("flag", ["--exception-namespace", "--tenant-exception-namespace"])
@pytest.mark.parametrize("name", ["Team-A", "team_a", "team-a team-b", "team-", "team-.*", "a" * 64])
@pytest.mark.parametrize("command", [["serve"], ["scan"], ["preflight"], ["impact", "old", "new"]], ids=" ".join)
def test_a_name_that_no_namespace_can_have_is_refused(usher, tmp_path, command, flag, name):
    done = subprocess.run([usher, *command, f"--kubeconfig={tmp_path}/absent", f"{flag}=team-?*,{name}"],
                          capture_output=True, text=True, timeout=30, check=False)
    assert done.returncode != 0 and f"{flag} takes a namespace's name" in done.stderr and name in done.stderr
