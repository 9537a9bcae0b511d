"""PolicyReports and Events."""

import pytest
from auditing import NEEDS_TEAM, config_map, exception, policy, reports, rule, verdicts
from generating import writes_besides_leases
from harness import ApiError, consistently, eventually

ADDS_TIER = {"patchStrategicMerge": {"metadata": {"labels": {"tier": "web"}}}}
ENFORCED = {**NEEDS_TEAM, "failureAction": "Enforce"}


def expect(cluster, namespace, wanted):
    def check():
        assert verdicts(cluster, namespace) == wanted
        return True
    eventually(check)


def relabel(cluster, namespace, name, **labels):
    cluster.api.patch("ConfigMap", name, {"metadata": {"labels": labels}}, namespace)


def events(cluster, namespace, about):
    return [event for event in cluster.api.items("Event", namespace) if event["involvedObject"]["name"] == about]


def test_a_report_has_kyvernos_shape(cluster, namespace):
    stored = cluster.apply(config_map("app-bad"), namespace)
    cluster.apply_policies(policy(rule(namespace, reportProperties={"of": "{{ request.object.metadata.name }}"})))
    report = eventually(lambda: reports(cluster, namespace)["app-bad"])
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "app-bad", "uid": stored["metadata"]["uid"]}
    assert report["metadata"]["name"] == owner["uid"]
    assert report["metadata"]["ownerReferences"] == [owner]
    assert report["metadata"]["labels"] == {"app.kubernetes.io/managed-by": "kyverno"}
    assert report["scope"] == {**owner, "namespace": namespace}
    assert report["summary"] == {"pass": 0, "fail": 1, "warn": 0, "error": 0, "skip": 0}
    assert report["results"][0].pop("timestamp")["seconds"] > 0
    assert report["results"] == [{
        "source": "kyverno", "policy": "labels", "rule": "team", "result": "fail", "scored": True, "severity": "high",
        "message": "validation error: needs a team. rule team failed at path /metadata/labels/",
        "properties": {"process": "background scan", "of": "app-bad"}}]
    series = 'usher_report_results{policy="labels",result="fail"}'
    assert cluster.replicas[0].metric(series) == 1


def test_reports_follow_resources_exceptions_and_policies(cluster, namespace):
    cluster.apply([config_map("app-a"), config_map("app-b"), config_map("unmatched")], namespace)
    cluster.apply_policies(policy(rule(namespace)))
    expect(cluster, namespace, {"app-a": {"team": "fail"}, "app-b": {"team": "fail"}})

    relabel(cluster, namespace, "app-a", team="shop")
    cluster.apply([exception("app-a", "usher", background=False), exception("app-b", "usher")])
    expect(cluster, namespace, {"app-a": {"team": "pass"}, "app-b": {"team": "skip"}})

    cluster.api.delete("PolicyException.kyverno.io", "app-b", "usher")
    cluster.api.delete("ConfigMap", "app-a", namespace)
    expect(cluster, namespace, {"app-b": {"team": "fail"}})

    cluster.apply_policies(policy(rule(namespace, name="renamed")))
    expect(cluster, namespace, {"app-b": {"renamed": "fail"}})
    cluster.apply_policies(policy(rule(namespace, name="renamed", kinds=["Service"])))
    expect(cluster, namespace, {})


def test_a_namespaces_labels_bring_its_objects_in_and_out(cluster, namespace):
    cluster.apply(config_map("app-a"), namespace)
    cluster.apply_policies(policy(rule(match={"namespaceSelector": {"matchLabels": {"audit": namespace}}})))
    for label, wanted in ((namespace, {"app-a": {"team": "fail"}}), (None, {})):
        cluster.api.patch("Namespace", namespace, {"metadata": {"labels": {"audit": label}}})
        expect(cluster, namespace, wanted)


def test_a_report_that_is_edited_or_deleted_is_restored(cluster, namespace):
    uid = cluster.apply(config_map("app-a"), namespace)["metadata"]["uid"]
    cluster.apply_policies(policy(rule(namespace)))
    expect(cluster, namespace, {"app-a": {"team": "fail"}})
    cluster.api.patch("PolicyReport", uid, [{"op": "replace", "path": "/results/0/result", "value": "pass"},
                                            {"op": "add", "path": "/metadata/labels/theirs", "value": "x"}], namespace)
    expect(cluster, namespace, {"app-a": {"team": "fail"}})
    assert reports(cluster, namespace)["app-a"]["metadata"]["labels"]["theirs"] == "x"
    cluster.api.delete("PolicyReport", uid, namespace)
    expect(cluster, namespace, {"app-a": {"team": "fail"}})


def test_a_report_goes_whose_objects_deletion_no_watch_and_no_garbage_collector_saw(cluster, namespace):
    uid = cluster.apply([config_map("app-a"), config_map("app-b")], namespace)[0]["metadata"]["uid"]
    cluster.apply_policies(policy(rule(namespace)))
    expect(cluster, namespace, {"app-a": {"team": "fail"}, "app-b": {"team": "fail"}})
    cluster.replicas[0].stop()
    unserved = {"apiVersion": "gone.example/v1", "kind": "ConfigMap", "name": "app-a", "uid": namespace}
    cluster.api.patch("PolicyReport", uid, {"metadata": {"ownerReferences": [unserved]}}, namespace)
    cluster.api.delete("ConfigMap", "app-a", namespace)
    consistently(lambda: "app-a" in reports(cluster, namespace), 1)
    cluster.start_replicas()
    expect(cluster, namespace, {"app-b": {"team": "fail"}})


def test_only_requests_that_were_stored_are_reported(cluster, namespace):
    cluster.apply(config_map("app-old"), namespace)
    locked = {"failureAction": "Enforce", "pattern": {"metadata": {"=(labels)": {"X(locked)": None}}}}
    cluster.apply_policies([
        policy(rule(namespace, match={"selector": {"matchExpressions": [{"key": "out", "operator": "DoesNotExist"}]}}),
               background=False),
        # Another webhook refuses what the first has allowed.
        policy(rule(namespace, name="lock", validate=locked), name="lock", background=False, failurePolicy="Ignore")])
    cluster.api.create(config_map("app-dry"), namespace, dry_run=True)
    for refused in (config_map("app-locked", locked="yes"), config_map("app-old")):
        with pytest.raises(ApiError):
            cluster.api.create(refused, namespace)
    cluster.api.create(config_map("app-new"), namespace)
    expect(cluster, namespace, {"app-new": {"team": "fail", "lock": "pass"}})

    with pytest.raises(ApiError):
        relabel(cluster, namespace, "app-new", team="shop", locked="yes")
    consistently(lambda: verdicts(cluster, namespace) == {"app-new": {"team": "fail", "lock": "pass"}})
    relabel(cluster, namespace, "app-new", team="shop")
    expect(cluster, namespace, {"app-new": {"team": "pass", "lock": "pass"}})
    relabel(cluster, namespace, "app-new", out="yes")
    expect(cluster, namespace, {"app-new": {"lock": "pass"}})
    cluster.api.delete("ClusterPolicy", "lock")
    expect(cluster, namespace, {})


def test_a_kind_that_usher_may_not_read_has_its_admission_results_and_a_metric(cluster, namespace):
    quotes = {"pattern": {"data": {"(key)": "other", "more": "?*"}}}
    cluster.apply_policies([policy(rule(namespace, kinds=["Secret"], validate=quotes), background=False),
                            policy(rule(namespace, kinds=["Secret"]), name="scanned")])
    cluster.api.create({**config_map("app-s"), "kind": "Secret", "data": {"key": "aHVudGVyMg=="}}, namespace)
    expect(cluster, namespace, {"app-s": {"team": "skip"}})
    assert "aHVudGVyMg" not in str(reports(cluster, namespace))
    eventually(lambda: cluster.replicas[0].metric("usher_scan_unreadable_kinds") == 1)


def test_repeated_denials_are_one_event_with_a_count(cluster, namespace):
    cluster.apply_policies(policy(rule(namespace, validate=ENFORCED), name=namespace))
    for _ in range(30):
        with pytest.raises(ApiError):
            cluster.api.create(config_map("app-bad"), namespace)
    eventually(lambda: events(cluster, "default", namespace)[0]["series"]["count"] == 30)
    [event] = events(cluster, "default", namespace)
    assert (event["reason"], event["action"], event["reportingComponent"]) == (
        "PolicyViolation", "Resource Blocked", "kyverno-admission")
    assert event["message"].startswith(f"ConfigMap {namespace}/app-bad: [team] fail (blocked); validation error")


def test_replicas_share_reports_and_then_write_nothing_across_passes_and_a_restart(private_cluster):
    cluster = private_cluster(replicas=2, flags=["--scan-interval=1s", "--drain-delay=0s"])
    namespace = cluster.new_namespace()
    cluster.apply(config_map("owners", team="shop"), namespace)
    looks_up = {"context": [{"name": "owners", "configMap": {"name": "owners", "namespace": namespace}}],
                "validate": {"deny": {"conditions": {"all": [
                    {"key": "{{ owners.metadata.labels.team }}", "operator": "NotEquals", "value": "shop"}]}}}}
    cluster.apply_policies([policy(rule(namespace), rule(namespace, name="tier", mutate=ADDS_TIER),
                                   rule(namespace, name="lookup", match={"names": ["app-0"]}, **looks_up)),
                            policy(rule(namespace, name="admitted"), name="admitted", background=False)])
    wanted = {f"app-{index}": {"team": "fail", "tier": "pass", "admitted": "fail"} for index in range(10)}
    for name in wanted:
        cluster.api.create(config_map(name), namespace)
    wanted["app-0"]["lookup"] = "pass"
    expect(cluster, namespace, wanted)
    relabel(cluster, namespace, "owners", team="other")
    wanted["app-0"]["lookup"] = "fail"
    expect(cluster, namespace, wanted)

    def pass_again(count):
        def passes():
            return sum(replica.metric('usher_scan_passes_total{kind="ConfigMap"}') for replica in cluster.replicas)
        goal = passes() + count
        eventually(lambda: passes() >= goal)

    def settled():
        count = len(writes_besides_leases(cluster, 0))
        pass_again(3)
        return len(writes_besides_leases(cluster, 0)) == count
    eventually(settled)
    before, since = reports(cluster, namespace), len(cluster.usher_writes())
    for replica in cluster.replicas:
        replica.stop()
    cluster.start_replicas()
    pass_again(3)
    assert writes_besides_leases(cluster, since) == []
    assert reports(cluster, namespace) == before


@pytest.mark.parametrize("flag", ["--audit-only", "--no-reports"])
def test_another_engines_reports_are_left_alone(idle_cluster, flag):
    cluster = idle_cluster
    namespace = cluster.new_namespace()
    uid = cluster.apply(config_map("app-a"), namespace)["metadata"]["uid"]
    theirs = cluster.apply({
        "apiVersion": "wgpolicyk8s.io/v1alpha2", "kind": "PolicyReport",
        "metadata": {"name": uid, "labels": {"app.kubernetes.io/managed-by": "kyverno"}},
        "scope": {"apiVersion": "v1", "kind": "ConfigMap", "name": "app-a", "namespace": namespace, "uid": uid},
        "results": [{"source": "kyverno", "policy": "theirs", "rule": "images", "result": "pass"}]}, namespace)
    since = len(cluster.usher_writes())
    cluster.start_replicas(flag)
    try:
        cluster.apply([policy(rule(namespace)), policy(rule(namespace), name="admitted", background=False)])

        def reviewed():
            cluster.api.create({**config_map(""), "metadata": {"generateName": "app-"}}, namespace)
            return cluster.replicas[0].metric('usher_admission_rule_failures_total{policy="admitted",rule="team",'
                                              'result="fail",blocking="false"}')
        eventually(reviewed)
        consistently(lambda: reports(cluster, namespace) == {"app-a": theirs})
        written = {event["objectRef"]["resource"] for event in cluster.usher_writes()[since:]}
        assert "policyreports" not in written
        assert ("events" in written) == (flag == "--no-reports")
    finally:
        cluster.replicas[0].stop()
