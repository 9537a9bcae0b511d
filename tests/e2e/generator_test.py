"""Generate and mutate-existing rules, where they promise more than Kyverno's own suites ask."""

import base64
import json

import pytest
from generating import (ITS_DATA, NAME, config_map, makes, policy, policy_errors, records, rule, scanned, trigger,
                        writes_besides_leases)
from harness import ApiError, consistently, eventually


DENY_ALL = {"spec": {"podSelector": {}, "policyTypes": ["Ingress"]}}


@pytest.fixture
def stored(cluster, namespace):
    return lambda name, kind="ConfigMap": cluster.api.get(kind, name, namespace)


def install(cluster, *rules, **settings):
    cluster.apply_policies(policy(*rules, **settings))
    eventually(lambda: scanned(cluster))


def network_policy(namespace, data=DENY_ALL, **settings):
    return makes(namespace, data, "NetworkPolicy", "networking.k8s.io/v1", **settings)


def restart(cluster, meanwhile=lambda: None):
    """For a policy that fails open, so that its triggers can be written in between."""
    cluster.replicas[0].stop()
    meanwhile()
    cluster.start_replicas()


def test_a_synchronised_rule_needs_no_record_for_each_request(cluster, namespace, stored):
    eventually(lambda: not records(cluster))  # another test may have left some
    install(cluster, rule(namespace, generate=makes(namespace, ITS_DATA, generateExisting=True)))
    since = len(cluster.usher_writes())
    for count in range(5):
        cluster.apply(trigger("a", {"n": str(count)}), namespace)
    eventually(lambda: stored("a-made")["data"] == {"n": "4"} if stored("a-made") else False)
    cluster.api.delete("ConfigMap", "a", namespace)
    eventually(lambda: not stored("a-made"))
    assert not [write for write in writes_besides_leases(cluster, since) if "pendingtriggers" in write]


def test_a_write_that_is_admitted_and_then_refused_generates_nothing(cluster, namespace, stored):
    cluster.apply(config_map("taken"), namespace)
    cluster.apply_policies(policy(rule(namespace, generate=makes(namespace, ITS_DATA, synchronize=False))))
    with pytest.raises(ApiError, match="already exists"):
        cluster.api.create(trigger("taken", {"a": "b"}), namespace)
    cluster.apply(trigger("good", {"a": "b"}), namespace)
    eventually(lambda: stored("good-made"))
    assert not stored("taken-made")
    waiting = eventually(lambda: len(found := records(cluster)) == 1 and found)
    assert waiting[0]["spec"]["trigger"]["name"] == "taken"
    cluster.api.delete("PendingTrigger", waiting[0]["metadata"]["name"], cluster.name)


def test_a_record_outlives_a_kill_and_waits_for_a_late_source(cluster, namespace, stored):
    clone = makes(namespace, synchronize=False, clone={"namespace": namespace, "name": "source"})
    cluster.apply_policies(policy(rule(namespace, generate=clone)))
    for count in range(4):
        cluster.apply(trigger("a", {"n": str(count)}), namespace)
    assert len(records(cluster)) == 1
    cluster.replicas[0].kill()
    cluster.api.delete("Lease", f"{cluster.name}-leader", cluster.name)  # rather than wait for it to expire
    cluster.start_replicas()
    cluster.apply(config_map("source", {"from": "source"}), namespace)
    assert eventually(lambda: stored("a-made"))["data"] == {"from": "source"}
    eventually(lambda: not records(cluster))


def test_what_happened_while_usher_was_down_is_made_good(cluster, namespace, stored):
    cluster.apply(trigger("older", {"a": "b"}), namespace)
    install(cluster, rule(namespace, generate=makes(namespace, ITS_DATA)), failurePolicy="Ignore")
    names = ("edited", "deleted", "orphaned", "changed")
    for name in names:
        cluster.apply(trigger(name, {"a": "b"}), namespace)
    eventually(lambda: all(stored(f"{name}-made") for name in names))

    def meanwhile():
        cluster.api.patch("ConfigMap", "edited-made", {"data": {"extra": "x"}}, namespace)
        cluster.api.delete("ConfigMap", "deleted-made", namespace)
        cluster.api.delete("ConfigMap", "orphaned", namespace)
        cluster.apply([trigger("changed", {"a": "c"}), trigger("new", {"a": "b"})], namespace)
    restart(cluster, meanwhile)

    eventually(lambda: {item["metadata"]["name"]: item["data"] for item in cluster.api.items(
        "ConfigMap", namespace, "generate.kyverno.io/policy-name")} == {
            "edited-made": {"a": "b"}, "deleted-made": {"a": "b"}, "changed-made": {"a": "c"}, "new-made": {"a": "b"}})


def test_a_policy_deleted_while_usher_was_down_takes_its_objects_along(cluster, namespace, stored):
    install(cluster, rule(namespace, generate=makes(namespace, ITS_DATA)),
            rule(namespace, "keep",
                 generate=makes(namespace, ITS_DATA, name="kept", orphanDownstreamOnPolicyDelete=True)))
    cluster.apply(trigger("a", {"a": "b"}), namespace)
    eventually(lambda: stored("a-made") and stored("kept"))
    restart(cluster, lambda: cluster.api.delete("ClusterPolicy", "generate"))
    eventually(lambda: not cluster.api.items("PolicyLedger", cluster.name))
    assert not stored("a-made") and stored("kept")


def test_existing_triggers_are_visited_once_for_each_change_of_the_policy(cluster, namespace, stored):
    cluster.apply([trigger("a"), config_map("count", {"n": "x"})], namespace)
    append = {"mutateExistingOnPolicyUpdate": True, "patchStrategicMerge": {"data": {"n": "{{ target.data.n }}x"}},
              "targets": [{"apiVersion": "v1", "kind": "ConfigMap", "namespace": namespace, "name": "count"}]}
    install(cluster, rule(namespace, "append", mutate=append),
            rule(namespace, generate=makes(namespace, {}, synchronize=False, generateExisting=True)))
    assert stored("count")["data"] == {"n": "xx"} and stored("a-made")
    cluster.api.delete("ConfigMap", "a-made", namespace)
    restart(cluster)
    cluster.apply(trigger("b"), namespace)
    eventually(lambda: stored("b-made") and not records(cluster))
    consistently(lambda: stored("count")["data"] == {"n": "xxx"} and not stored("a-made"), 1)


def test_added_content_is_reverted_and_added_labels_are_kept(cluster, namespace, stored):
    install(cluster, rule(namespace, generate=network_policy(namespace)))
    cluster.apply(trigger("a"), namespace)
    uid = eventually(lambda: stored("a-made", "NetworkPolicy"))["metadata"]["uid"]
    cluster.api.patch("NetworkPolicy", "a-made", {"metadata": {"labels": {"team": "x"}}, "spec": {"ingress": [{}]}},
                      namespace)
    eventually(lambda: "ingress" not in stored("a-made", "NetworkPolicy")["spec"])
    assert stored("a-made", "NetworkPolicy")["metadata"]["labels"]["team"] == "x"

    cluster.api.patch("NetworkPolicy", "a-made", {"metadata": {"labels": None, "annotations": None},
                                                  "spec": {"ingress": [{}]}}, namespace)
    eventually(lambda: "ingress" not in stored("a-made", "NetworkPolicy")["spec"])
    assert stored("a-made", "NetworkPolicy")["metadata"]["uid"] == uid
    cluster.api.delete("ConfigMap", "a", namespace)
    eventually(lambda: not stored("a-made", "NetworkPolicy"))


@pytest.mark.parametrize("server_side", [False, True])
def test_a_changed_policy_rolls_out_and_takes_back_what_it_dropped(cluster, namespace, stored, server_side):
    def version(key):
        return rule(namespace, generate=makes(namespace, {"metadata": {"labels": {key: "x"}}, "data": {key: "x"}}))
    install(cluster, version("old"), useServerSideApply=server_side)
    cluster.apply([trigger("a"), trigger("b")], namespace)
    eventually(lambda: stored("a-made") and stored("b-made"))
    install(cluster, version("new"), useServerSideApply=server_side)
    for name in ("a-made", "b-made"):
        eventually(lambda: stored(name)["data"] == {"new": "x"})
        assert "old" not in stored(name)["metadata"]["labels"]


def test_a_match_changes_only_with_the_target_and_then_deletes_nothing(cluster, namespace, stored):
    install(cluster, rule(namespace, generate=makes(namespace, ITS_DATA)))
    cluster.apply(trigger("a", {"changed": "no"}), namespace)
    eventually(lambda: stored("a-made"))
    with pytest.raises(ApiError, match="immutable fields"):
        cluster.apply(policy(rule("elsewhere", generate=makes(namespace, ITS_DATA))))
    install(cluster, rule("elsewhere", generate=makes(namespace, ITS_DATA, name=NAME + "-new")))
    cluster.apply(trigger("a", {"changed": "yes"}), namespace)
    consistently(lambda: stored("a-made"))


def test_an_immutable_field_is_recreated_only_where_the_policy_opts_in(cluster, namespace, stored):
    def version(text):
        return rule(namespace, generate=makes(namespace, {"immutable": True, "data": {"a": text}}))
    install(cluster, version("old"))
    cluster.apply(trigger("a"), namespace)
    uid = eventually(lambda: stored("a-made"))["metadata"]["uid"]
    install(cluster, version("new"))
    eventually(lambda: any("usher/recreate" in message for message in policy_errors(cluster)))
    assert stored("a-made")["metadata"]["uid"] == uid
    install(cluster, version("new"), annotations={"usher/recreate": "true"})
    eventually(lambda: (stored("a-made") or {}).get("data") == {"a": "new"})


def test_a_claim_is_never_recreated(cluster, namespace, stored):
    def version(mode):
        spec = {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}
        return rule(namespace, generate=makes(namespace, {"spec": spec}, "PersistentVolumeClaim"))
    cluster.grant("", "persistentvolumeclaims")
    install(cluster, version("ReadWriteOnce"), annotations={"usher/recreate": "true"})
    cluster.apply(trigger("a"), namespace)
    uid = eventually(lambda: stored("a-made", "PersistentVolumeClaim"))["metadata"]["uid"]
    install(cluster, version("ReadWriteMany"), annotations={"usher/recreate": "true"})
    eventually(lambda: any("what it holds would be lost" in message for message in policy_errors(cluster)))
    kept = stored("a-made", "PersistentVolumeClaim")["metadata"]
    assert kept["uid"] == uid and "deletionTimestamp" not in kept


def test_a_write_fight_is_braked_and_reported(cluster, namespace, stored):
    install(cluster, rule(namespace, generate=makes(namespace, {"data": {"owner": "usher"}})))
    cluster.apply(trigger("a"), namespace)
    eventually(lambda: stored("a-made"))
    since = len(cluster.usher_writes())

    def fight():
        cluster.api.patch("ConfigMap", "a-made", {"data": {"owner": "rival"}}, namespace)
        return any("write fight" in message for message in policy_errors(cluster))
    eventually(fight)
    braked = sum("a-made" in write for write in writes_besides_leases(cluster, since))
    consistently(fight, 1)
    assert sum("a-made" in write for write in writes_besides_leases(cluster, since)) <= braked + 1
    assert "usher_generator_braked_total" in cluster.replicas[0].metrics()


def test_it_deletes_neither_what_it_took_over_nor_a_copy_of_what_it_made(cluster, namespace, stored):
    cluster.apply(config_map("a-made", {"by": "a person"}), namespace)
    install(cluster, rule(namespace, generate=makes(namespace, ITS_DATA)))
    cluster.apply([trigger("a", {"by": "usher"}), trigger("b", {"by": "usher"})], namespace)
    eventually(lambda: stored("a-made")["data"] == {"by": "usher"})
    made = eventually(lambda: stored("b-made"))["metadata"]
    cluster.apply(config_map("copy", labels=made["labels"], annotations=made["annotations"]), namespace)
    for name in ("a", "b"):
        cluster.api.delete("ConfigMap", name, namespace)
    eventually(lambda: not stored("b-made") and not stored("a-made")["metadata"].get("labels"))
    assert stored("copy")


def test_an_object_that_two_triggers_want_stays_until_both_are_gone(cluster, namespace, stored):
    install(cluster, rule(namespace, generate=makes(namespace, ITS_DATA, name="shared")))
    for name in ("a", "b"):
        cluster.apply(trigger(name, {"for": name}), namespace)
        eventually(lambda: (stored("shared") or {}).get("data") == {"for": name})
    cluster.api.delete("ConfigMap", "b", namespace)
    eventually(lambda: (stored("shared") or {}).get("data") == {"for": "a"})
    cluster.api.delete("ConfigMap", "a", namespace)
    eventually(lambda: not stored("shared"))


def test_what_came_from_a_request_or_by_chance_survives_a_restart_unchanged(cluster, namespace, stored):
    content = {"data": {"user": "{{ request.userInfo.username }}", "password": "{{ random('[a-z]{16}') }}"}}
    install(cluster, rule(namespace, generate=makes(namespace, content)))
    cluster.apply(trigger("a"), namespace)
    data = eventually(lambda: stored("a-made"))["data"]
    assert data["user"] == "kubernetes-admin"
    cluster.api.delete("ConfigMap", "a-made", namespace)
    assert eventually(lambda: stored("a-made"))["data"] == data

    restart(cluster)
    cluster.apply(trigger("b"), namespace)
    assert eventually(lambda: stored("b-made"))["data"]["password"] != data["password"]
    install(cluster, rule(namespace, generate=makes(namespace, content)), emitWarning=True)  # waits for a scan
    cluster.api.patch("ConfigMap", "a-made", {"data": {"user": "intruder"}}, namespace)
    eventually(lambda: stored("a-made")["data"] == data)


def test_a_precondition_that_the_generated_object_makes_false_is_no_loop(cluster, namespace, stored):
    count = {"name": "count", "apiCall": {"urlPath": f"/api/v1/namespaces/{namespace}/configmaps",
                                          "jmesPath": "length(items[?metadata.name == 'a-made'])"}}
    install(cluster, rule(namespace, context=[count], generate=makes(namespace, {}),
                          preconditions={"all": [{"key": "{{ count }}", "operator": "Equals", "value": 0}]}))
    cluster.apply(trigger("a"), namespace)
    uid = eventually(lambda: stored("a-made"))["metadata"]["uid"]
    cluster.apply(trigger("a", {"changed": "yes"}), namespace)
    eventually(lambda: not records(cluster))
    assert stored("a-made")["metadata"]["uid"] == uid


def test_a_secret_s_data_is_in_no_record_log_or_event(cluster, namespace, stored):
    cluster.grant("", "secrets")
    hidden = base64.b64encode(b"hunter2 hunter2").decode()
    match = {"any": [{"resources": {"kinds": ["Secret"], "namespaces": [namespace], "operations": ["DELETE"]}}]}
    invalid = makes(namespace, {"metadata": {"labels": {"a": "not a label"}}}, "Secret", name=NAME + "-gone",
                    synchronize=False)
    cluster.apply_policies(policy({"name": "on-delete", "match": match, "generate": invalid}))
    cluster.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"k": hidden}}, namespace)
    cluster.api.delete("Secret", "s", namespace)
    errors = eventually(lambda: policy_errors(cluster))
    everything = json.dumps([errors, cluster.logs(), eventually(lambda: records(cluster))])
    assert hidden not in everything and "not a label" not in everything
    cluster.api.delete("ClusterPolicy", "generate")
    eventually(lambda: not records(cluster))
