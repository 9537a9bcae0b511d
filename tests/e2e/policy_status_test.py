"""Policies in a cluster: what is checked when one is written, and what Ready means."""

import contextlib
import json
import os
import signal
import threading
import time

from harness import consistently, eventually, ready
from samples import DENY, conditions, config_map, named, policy

CHECKS = "usher-policy-validating-webhook-cfg"
GENERATE_SECRET = {"generate": {"apiVersion": "v1", "kind": "Secret", "name": "made", "namespace": "default",
                                "data": {"type": "Opaque"}}}


def condition(cluster, name):
    return ready(cluster.api.get("ClusterPolicy", name))


def warnings(cluster, item, *flags):
    """What kubectl prints on stderr for a dry run."""
    return cluster.kubectl("create", "--dry-run=server", "--validate=false", "-f-", *flags, stdin=json.dumps(item),
                           check=False).stderr


@contextlib.contextmanager
def unchecked(cluster):
    """Lets a policy be stored as it could have been before usher came, while the replica keeps its state."""
    pid = cluster.replicas[0].daemon.pid
    os.kill(pid, signal.SIGSTOP)
    try:
        cluster.api.delete("ValidatingWebhookConfiguration", CHECKS)
        yield
    finally:
        os.kill(pid, signal.SIGCONT)
    eventually(lambda: cluster.api.get("ValidatingWebhookConfiguration", CHECKS))


def test_a_stored_policy_that_does_not_compile_behaves_the_same_after_a_restart(cluster, namespace):
    def broken(name, action, **spec):
        deny = {"conditions": {"all": [{"key": "{{ request.object.[ }}", "operator": "Equals", "value": 1}]}}
        rule = {"validate": {"failureAction": action, "deny": deny}, "verifyImages": [{"imageReferences": ["*"]}]}
        return policy(name, ["ConfigMap"], rule, names=[name], **spec)

    policies = [broken("closed", "Enforce"), broken("open", "Enforce", failurePolicy="Ignore"),
                broken("audit", "Audit")]
    assert "validate-policy.usher.svc" in cluster.refusal(policies[0])
    cluster.apply_policies(policy("closed", ["ConfigMap"], names=["other"]))
    with unchecked(cluster):
        eventually(lambda: cluster.apply(policies))

    def behaviour():
        return {name: (condition(cluster, name), cluster.refusal(config_map(name), namespace))
                for name in ("closed", "open", "audit")}

    eventually(lambda: all(status["reason"] == "Failed" for status, _ in behaviour().values()))
    before = behaviour()
    assert all(status["status"] == "False" and "spec.rules[0]" in status["message"] for status, _ in before.values())
    assert "closed" in before["closed"][1]
    assert before["open"][1] is None and before["audit"][1] is None
    assert cluster.refusal(config_map("other"), namespace) is None

    cluster.replicas[0].stop()
    writes = len(cluster.usher_writes())
    cluster.start_replicas()
    eventually(cluster.leader)
    consistently(lambda: behaviour() == before)
    # It may still be deleting earlier tests' reports, which are in other namespaces.
    written = {event["objectRef"]["resource"] for event in cluster.usher_writes()[writes:]
               if (event["verb"], event["objectRef"]["resource"]) != ("delete", "policyreports")
               or event["objectRef"]["namespace"] == namespace}
    assert written <= {"leases", "selfsubjectreviews"}

    cluster.api.patch("ClusterPolicy", "closed", {"metadata": {"labels": {"still": "editable"}}})


def test_a_wildcard_policy_that_does_not_compile_can_be_deleted(cluster):
    with unchecked(cluster):
        eventually(lambda: cluster.apply(policy("all", ["*"], {**DENY, "verifyImages": [{"imageReferences": ["*"]}]},
                                                names=["*"], operations=["CREATE", "UPDATE", "DELETE"])))
    eventually(lambda: condition(cluster, "all")["reason"] == "Failed")
    assert "verifyImages" in cluster.refusal(config_map("good"))
    cluster.api.delete("ClusterPolicy", "all")
    eventually(lambda: cluster.refusal(config_map("good")) is None)


def test_ready_waits_for_a_replica_that_is_behind(cluster):
    cluster.apply_policies(policy("first", ["ConfigMap"]))
    lease = named("coordination.k8s.io/v1", "Lease", "usher-replica-late")
    lease["metadata"] |= {"labels": {"usher/replica-of": "usher"}, "annotations": {"usher/policies": "older"}}
    cluster.apply(lease, "usher")
    cluster.apply(policy("second", ["Secret"]))

    def message_after_a_renewal():
        cluster.apply(lease | {"spec": {"renewTime": time.strftime("%FT%T.000000Z", time.gmtime())}}, "usher")
        return condition(cluster, "second")["message"]

    eventually(lambda: "usher-replica-late" in message_after_a_renewal())
    assert condition(cluster, "second")["status"] == "False"
    assert condition(cluster, "first")["status"] == "True"
    assert "not here" in cluster.refusal(named("v1", "Secret", "bad"))
    cluster.api.delete("Lease", "usher-replica-late", "usher")
    cluster.wait_for_policies()


def test_status_shows_autogen_rules_and_the_spec_is_never_written(cluster):
    rule = {"validate": {"pattern": {"spec": {"hostPID": False}}}}
    written = policy("pods", ["Pod"], rule)
    del written["spec"]["rules"][0]["match"]["any"][0]["resources"]["names"]
    stored = cluster.apply(written)
    cluster.wait_for_policies()
    current = cluster.api.get("ClusterPolicy", "pods")
    assert [rule["name"] for rule in current["status"]["autogen"]["rules"]] == ["autogen-rule", "autogen-cronjob-rule"]
    assert current["spec"] == stored["spec"] and current["metadata"]["generation"] == 1

    off = {"metadata": {"annotations": {"pod-policies.kyverno.io/autogen-controllers": "none"}}}
    cluster.api.patch("ClusterPolicy", "pods", off)
    eventually(lambda: cluster.api.get("ClusterPolicy", "pods")["status"]["autogen"] == {})


def test_a_policy_that_changes_its_route_lets_nothing_through(cluster, namespace):
    cluster.apply_policies(policy("moving", ["ConfigMap"]))
    done, verdicts = threading.Event(), []

    def write():
        while not done.is_set():
            verdicts.append(cluster.refusal(config_map("bad"), namespace))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for spec in [{"failurePolicy": "Ignore"}, {"webhookConfiguration": conditions("true")}, {}] * 2:
            cluster.apply_policies(policy("moving", ["ConfigMap"], **spec))
    finally:
        done.set()
        writer.join()
    assert len(verdicts) > 6 and None not in verdicts


def test_match_conditions_are_the_api_servers_to_check_and_to_evaluate(cluster, namespace):
    bad = policy("bad-conditions", ["Secret"], webhookConfiguration=conditions("nonsense("))
    assert "compilation failed" in cluster.refusal(bad)
    with unchecked(cluster):
        eventually(lambda: cluster.apply(bad))
    cluster.apply(policy("some", ["ConfigMap"], webhookConfiguration=conditions("request.name == 'bad-1'")))
    eventually(lambda: condition(cluster, "some")["status"] == "True")
    assert "not here" in cluster.refusal(config_map("bad-1"), namespace)
    assert cluster.refusal(config_map("bad-2"), namespace) is None
    eventually(lambda: "refuses its match conditions" in condition(cluster, "bad-conditions")["message"])
    assert "a match condition does not compile" in cluster.refusal(named("v1", "Secret", "bad"), namespace)


def test_a_rule_needs_rights_of_usher_and_in_a_namespace_of_its_author(cluster):
    wanted = policy("secrets", ["ConfigMap"], GENERATE_SECRET, namespace="default")
    assert "create v1 secrets" in cluster.refusal(wanted)
    cluster.grant("", "secrets")
    assert cluster.refusal(wanted) is None

    cluster.kubectl("create", "role", "author", "--verb=create", "--resource=policies.kyverno.io")
    cluster.kubectl("create", "rolebinding", "author", "--role=author", "--user=tenant")
    eventually(lambda: warnings(cluster, policy("plain", ["ConfigMap"], namespace="default"), "--as=tenant") == "")
    assert "tenant may not create v1 secrets" in warnings(cluster, wanted, "--as=tenant")


def test_a_policy_that_can_never_run_gets_a_warning(cluster):
    assert warnings(cluster, policy("fine", ["ConfigMap"])) == ""
    assert "excludeResources" in warnings(cluster, policy("leases", ["Lease"]))
    assert "does not serve Podd" in warnings(cluster, policy("typo", ["Podd"]))
    assert "namespace kube-system" in warnings(cluster, policy("system", ["Pod"], namespace="kube-system"))


def test_exceptions_count_only_in_the_named_namespaces(cluster, namespace):
    def exception(name):
        return named("kyverno.io/v2", "PolicyException", name, spec={
            "exceptions": [{"policyName": "deny", "ruleNames": ["rule"]}],
            "match": {"any": [{"resources": {"kinds": ["ConfigMap"], "names": [name]}}]}})

    assert "has no effect" in warnings(cluster, exception("bad-1"))
    cluster.apply(exception("bad-1"), namespace)
    cluster.apply(exception("bad-2"), "usher")
    cluster.apply_policies(policy("deny", ["ConfigMap"]))
    eventually(lambda: cluster.refusal(config_map("bad-2"), namespace) is None)
    assert "not here" in cluster.refusal(config_map("bad-1"), namespace)


def test_the_config_map_is_reloaded_live(cluster, namespace):
    cluster.apply_policies(policy("deny", ["ConfigMap"]))
    assert cluster.refusal(config_map("bad"), "kube-system") is None
    settings = {"resourceFilters": f"[ConfigMap,{namespace},bad-1]", "excludeNamespaces": "kube-public"}
    cluster.api.patch("ConfigMap", "usher", {"data": settings}, "usher")
    eventually(lambda: cluster.refusal(config_map("bad-1"), namespace) is None)
    eventually(lambda: cluster.refusal(config_map("bad"), "kube-system"))
    assert cluster.refusal(config_map("bad-2"), namespace)
    assert cluster.refusal(config_map("bad"), "kube-public") is None
    assert cluster.refusal(config_map("bad"), "usher") is None
