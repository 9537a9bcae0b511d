"""GlobalContextEntries, as policies read them."""

import pytest
from generating import config_map, policy, rule, trigger
from harness import eventually, ready

COUNT = {"name": "count", "jmesPath": "length(@)"}


def entry(**spec):
    return {"apiVersion": "kyverno.io/v2", "kind": "GlobalContextEntry", "metadata": {"name": "shared"}, "spec": spec}


def tells(namespace, reference):
    return policy(rule(namespace, context=[{"name": "seen", "globalReference": reference}], validate={
        "failureAction": "Enforce", "message": "seen {{ seen }}!",
        "deny": {"conditions": {"all": [{"key": "{{ seen }}", "operator": "GreaterThan", "value": 0}]}}}))


@pytest.mark.parametrize("source", ["watch", "call"])
def test_a_policy_follows_the_data(cluster, namespace, source):
    home = cluster.new_namespace()
    cluster.apply(config_map("first"), home)
    if source == "watch":
        cluster.apply(entry(kubernetesResource={"version": "v1", "resource": "configmaps", "namespace": home},
                            projections=[COUNT]))
        cluster.apply_policies(tells(namespace, {"name": "shared.count"}))
    else:
        cluster.apply(entry(apiCall={"urlPath": f"/api/v1/namespaces/{home}/configmaps", "refreshInterval": "1s"}))
        cluster.apply_policies(tells(namespace, {"name": "shared", "jmesPath": "length(items)"}))

    eventually(lambda: ready(cluster.api.get("GlobalContextEntry", "shared")).get("status") == "True")
    assert "seen 1!" in cluster.refusal(trigger("a"), namespace)
    cluster.apply(config_map("second"), home)
    eventually(lambda: "seen 2!" in cluster.refusal(trigger("a"), namespace))


def test_an_entry_without_data_is_an_error_and_never_empty(cluster, namespace):
    cluster.apply_policies(tells(namespace, {"name": "shared.count"}))
    assert "not found" in cluster.refusal(trigger("a"), namespace)

    cluster.apply(entry(kubernetesResource={"version": "v1", "resource": "secrets"}, projections=[COUNT]))
    eventually(lambda: ready(cluster.api.get("GlobalContextEntry", "shared")).get("status") == "False")
    assert "forbidden" in cluster.refusal(trigger("a"), namespace)


def test_an_entry_needs_exactly_one_source(cluster):
    assert "either kubernetesResource or apiCall" in eventually(lambda: cluster.refusal(entry(projections=[COUNT])))
