"""The webhook configurations: as narrow as the policies, repaired, and never a lock on the cluster."""

from harness import consistently, eventually
from samples import config_map, named, policy

KIND, NAME = "ValidatingWebhookConfiguration", "usher-resource-validating-webhook-cfg"
RBAC = "rbac.authorization.k8s.io/v1"
UNREACHABLE = "failed calling webhook"


def webhooks(cluster):
    return cluster.api.get(KIND, NAME)["webhooks"]


def test_rules_follow_the_policies(cluster):
    cluster.apply_policies([
        policy("a", ["Deployment", "Pod/exec"], operations=["CREATE"], webhookTimeoutSeconds=4),
        policy("b", ["Service"], operations=["DELETE"], failurePolicy="Ignore", webhookTimeoutSeconds=20),
        policy("off", ["Secret"], admission=False, background=True),
    ])
    assert {hook["name"]: (hook["failurePolicy"], hook["timeoutSeconds"],
                           [(*rule["apiGroups"], *rule["resources"], *rule["operations"]) for rule in hook["rules"]])
            for hook in webhooks(cluster)} == {
        "validate.usher.svc-fail": ("Fail", 4, [("", "pods/exec", "CREATE"), ("apps", "deployments", "CREATE")]),
        "validate.usher.svc-ignore": ("Ignore", 20, [("", "services", "DELETE")]),
    }


def test_a_deleted_or_edited_registration_is_repaired(cluster):
    cluster.apply_policies(policy("deny", ["ConfigMap"]))
    good = webhooks(cluster)
    exclusion = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["default"]}
    for path, value in [("", []), ("/0/failurePolicy", "Ignore"), ("/0/rules", []), ("/0/clientConfig/caBundle", ""),
                        ("/0/objectSelector", {"matchLabels": {"a": "b"}}),
                        ("/0/matchConditions", [{"name": "never", "expression": "false"}]),
                        ("/0/namespaceSelector/matchExpressions/-", exclusion)]:
        cluster.api.patch(KIND, NAME, [{"op": "add", "path": f"/webhooks{path}", "value": value}])
        eventually(lambda: webhooks(cluster) == good)
    cluster.api.delete(KIND, NAME)
    eventually(lambda: (cluster.api.get(KIND, NAME) or {})["webhooks"] == good)
    eventually(lambda: cluster.refusal(config_map("bad")))


def test_what_others_add_to_a_registration_is_not_fought(cluster):
    cluster.apply_policies(policy("deny", ["ConfigMap"]))
    added = {"key": "control-plane", "operator": "DoesNotExist"}
    edited = cluster.api.patch(KIND, NAME, [
        {"op": "add", "path": "/metadata/annotations/theirs", "value": "x"},
        {"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/0", "value": added}])
    consistently(lambda: cluster.api.get(KIND, NAME) == edited)
    cluster.apply_policies(policy("more", ["Secret"]))
    assert cluster.api.get(KIND, NAME)["metadata"]["annotations"]["theirs"] == "x"


def test_a_late_crd_and_a_broken_api_group_stop_nothing(cluster):
    cluster.apply(named("apiregistration.k8s.io/v1", "APIService", "v1.broken.example", spec={
        "group": "broken.example", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
        "insecureSkipTLSVerify": True, "service": {"namespace": "default", "name": "absent"}}))
    try:
        cluster.replicas[0].stop()
        cluster.start_replicas()
        cluster.apply_policies(policy("late", ["Goose", "ConfigMap"]))
        assert "not here" in cluster.refusal(config_map("bad"))
        cluster.apply(named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "geese.late.example", spec={
            "group": "late.example", "scope": "Cluster", "names": {"kind": "Goose", "plural": "geese"},
            "versions": [{"name": "v1", "served": True, "storage": True,
                          "schema": {"openAPIV3Schema": {"type": "object"}}}]}))
        eventually(lambda: "not here" in (cluster.refusal(named("late.example/v1", "Goose", "bad")) or ""))
    finally:
        cluster.api.delete("APIService", "v1.broken.example")
        cluster.api.delete("CustomResourceDefinition", "geese.late.example")


def test_with_every_replica_dead_a_wildcard_policy_does_not_lock_the_cluster(cluster, namespace):
    label = {"mutate": {"patchStrategicMerge": {"metadata": {"labels": {"seen": "yes"}}}}}
    node = cluster.api.create(named("v1", "Node", "node"))
    cluster.apply_policies([policy("all", ["*"]), policy("subresources", ["*/*"]),
                            policy("label", ["*"], label), policy("bindings", ["ClusterRoleBinding"])])
    spared = [(named("v1", "Node", "bad"), ""), (named(RBAC, "ClusterRole", "bad"), ""),
              (named(RBAC, "Role", "bad"), namespace)]
    left_out = [(config_map("bad"), "usher"), (config_map("bad"), "kube-system"),
                (named("coordination.k8s.io/v1", "Lease", "bad"), namespace),
                (named("v1", "Event", "bad", involvedObject={"namespace": namespace}), namespace)]
    binding = named(RBAC, "ClusterRoleBinding", "good", roleRef={"kind": "ClusterRole", "name": "view"})
    assert all("not here" in cluster.refusal(*each) for each in spared)
    assert not any(cluster.refusal(*each) for each in left_out + [(binding, "")])

    cluster.replicas[0].stop()
    assert [cluster.refusal(*each) for each in spared + left_out] == [None] * 7
    cluster.api.request("PUT", cluster.api.path("Node", "node") + "/status", {**node, "metadata": {"name": "node"}})
    cluster.api.delete("Node", "node")
    assert cluster.usher_may("list", "", "namespaces")
    assert UNREACHABLE in cluster.refusal(config_map("good"), namespace)
    assert UNREACHABLE in cluster.refusal(binding), "a policy that names a kind still fails closed for it"

    cluster.start_replicas()
    eventually(lambda: cluster.refusal(config_map("good"), namespace) is None)


def test_a_namespaced_policy_makes_no_other_namespace_depend_on_usher(cluster, namespace):
    cluster.apply_policies(policy("mine", ["*"], namespace=namespace))
    for more in ([], [policy("secrets", ["Secret"])]):
        cluster.start_replicas()
        cluster.apply_policies(more)
        cluster.replicas[0].stop()
        assert UNREACHABLE in cluster.refusal(config_map("good"), namespace)
        assert cluster.refusal(config_map("good"), "default") is None
        assert cluster.refusal(named("v1", "Namespace", "good")) is None
    assert UNREACHABLE in cluster.refusal(named("v1", "Secret", "good"), "default")


def test_a_pod_that_is_older_than_a_mutation_can_lose_its_finalizer(cluster, namespace):
    pod = named("v1", "Pod", "old", spec={"containers": [{"name": "app", "image": "app"}]})
    pod["metadata"]["finalizers"] = ["example.com/hold"]
    cluster.api.create(pod, namespace)
    sidecar = {"metadata": {"labels": {"seen": "yes"}},
               "spec": {"containers": [{"name": "side", "image": "side"}], "dnsPolicy": "Default"}}
    cluster.apply_policies(policy("sidecar", ["Pod"], {"mutate": {"patchStrategicMerge": sidecar}}, names=["*"]))
    updated = cluster.api.patch("Pod", "old", {"metadata": {"annotations": {"a": "b"}}}, namespace)
    assert updated["metadata"]["labels"] == {"seen": "yes"} and len(updated["spec"]["containers"]) == 1
    cluster.api.delete("Pod", "old", namespace)
    cluster.api.patch("Pod", "old", {"metadata": {"finalizers": None}}, namespace)
    eventually(lambda: not cluster.api.get("Pod", "old", namespace))


def test_audit_only_changes_nothing_and_says_what_it_would_have_done(cluster, namespace):
    replica = cluster.replicas[0]
    replica.stop()
    replica.start("--audit-only")
    try:
        label = {"mutate": {"patchStrategicMerge": {"metadata": {"labels": {"seen": "yes"}}}}}
        copy = {"generate": {"apiVersion": "v1", "kind": "ConfigMap", "name": "made", "namespace": namespace,
                             "data": {"data": {"a": "b"}}}}
        cluster.apply([policy("deny", ["Secret"]), policy("label", ["Secret"], label, names=["*"]),
                       policy("copy", ["Secret"], copy, names=["good"])])

        def noticed():
            for name in ("bad", "good"):
                assert "labels" not in cluster.api.create(named("v1", "Secret", name), namespace)["metadata"]
                cluster.api.delete("Secret", name, namespace)
            return {"would deny", "would patch", "would run background rules"} <= {r["msg"] for r in cluster.logs()}

        eventually(noticed)
        cluster.api.create(named("v1", "Secret", "good"), namespace)
        assert 'usher_admission_rule_failures_total{policy="deny"' in replica.metrics()
        consistently(lambda: not cluster.api.get("ConfigMap", "made", namespace))
        assert not any(item.get("status") for item in cluster.api.items("ClusterPolicy"))
    finally:
        replica.stop()
    assert cluster.refusal(named("v1", "Secret", "bad"), namespace) is None
    assert cluster.refusal(policy("new", ["Secret"])) is None
    cluster.start_replicas()
    eventually(lambda: cluster.refusal(named("v1", "Secret", "bad"), namespace))
