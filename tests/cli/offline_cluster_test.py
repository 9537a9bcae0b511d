"""What policies learn from --cluster-resources."""

import pytest
from cli_harness import folder_fixture, manifest, pod, policy, settings, shows  # noqa

CLUSTER = ("--cluster-resources", "cluster")
RBAC = "rbac.authorization.k8s.io/v1"
MICE = manifest("CustomResourceDefinition", "mice.x.test", "apiextensions.k8s.io/v1", spec={
    "group": "x.test", "scope": "Cluster", "names": {"kind": "Mouse", "plural": "mice"}, "versions": [{"name": "v1"}]})


@pytest.fixture(autouse=True)
def cluster(folder):
    folder.write("resources.yaml", pod("a", "shop", version="new"))
    folder.write("cluster/pods.yaml", pod("a", "shop", version="old"), pod("b", "shop", tier="db"), pod("c"))
    folder.write("cluster/below/rest.yaml", manifest("Namespace", "shop", labels={"stage": "live"}),
                 manifest("ConfigMap", "limits", data={"most": "3"}), manifest("NetPolicy", "k", "x.test/v1"),
                 manifest("GlobalContextEntry", "pods", "kyverno.io/v2", spec={
                     "kubernetesResource": {"version": "v1", "resource": "pods"},
                     "projections": [{"name": "names", "jmesPath": "[].metadata.name"}]}))
    folder.write("cluster/.crds/mice.yaml", MICE)
    folder.write("cluster/bundle.yaml", settings("ClusterResource", spec={
        "crds": [".crds/mice.yaml"], "resources": [manifest("Mouse", "m", "x.test/v1")]}))


@pytest.mark.parametrize("path, names", [
    ("/api/v1/pods", "c a b"),
    ("/api/v1/namespaces/shop/pods", "a b"),
    ("/api/v1/namespaces/shop/pods/b", "b"),
    ("/api/v1/namespaces/shop", "shop"),
    ("/api/v1/namespaces/empty/pods", ""),
    ("/api/v1/pods?labelSelector=tier%3Ddb", "b"),
    ("/api/v1/pods?fieldSelector=metadata.namespace=shop,metadata.name!=a", "b"),
    ("/api/v1/pods?limit=1", "c"),
    ("/apis/apps/v1/deployments", ""),
    ("/apis/x.test/v1/mice/m", "m"),
    ("/apis/x.test/v1/namespaces/default/netpolicies", "k"),
])
def test_api_calls(folder, path, names):
    call = {"urlPath": path, "jmesPath": "join(' ', (items || [@])[].metadata.name)"}
    folder.write("policy.yaml", policy(shows("found", {"name": "found", "apiCall": call})))
    assert folder.shown(*CLUSTER) == [names]


@pytest.mark.parametrize("call, message", [
    ({"urlPath": "/api/v1/namespaces/shop/pods/absent"}, "not found"),
    ({"urlPath": "/apis/y.test/v1/things"}, "add its CRD"),
    ({"urlPath": "/apis/authorization.k8s.io/v1/subjectaccessreviews", "method": "POST"}, "only GETs"),
])
def test_a_call_without_an_answer_is_an_error(folder, call, message):
    condition = {"key": "{{ found.kind }}", "operator": "Equals", "value": "x"}
    folder.write("policy.yaml", policy({"context": [{"name": "found", "apiCall": call}],
                                        "validate": {"deny": {"conditions": {"all": [condition]}}}}))
    [row] = folder.rows(*CLUSTER)
    assert row["result"] == "error" and message in row["message"]


def test_config_maps_and_global_entries_yield_to_values(folder):
    folder.write("policy.yaml", policy(shows(
        "join(' ', [limits.data.most, names[0]])",
        {"name": "limits", "configMap": {"name": "limits", "namespace": "default"}},
        {"name": "names", "globalReference": {"name": "pods.names"}})))
    assert folder.shown(*CLUSTER) == ["3 c"]
    assert folder.shown(*CLUSTER, "--set", "limits.data.most=9") == ["9 c"]


@pytest.mark.parametrize("labels, matched", [
    ({"stage": "live"}, ["a"]), ({"kubernetes.io/metadata.name": "unlisted"}, ["b"]),
])
def test_namespace_labels(folder, labels, matched):
    folder.write("resources.yaml", pod("a", "shop"), pod("b", "unlisted"))
    folder.write("policy.yaml", policy(namespaceSelector={"matchLabels": labels}))
    assert list(folder.verdicts(*CLUSTER)) == matched


def test_the_stored_object_is_the_old_one_of_an_update(folder):
    folder.write("policy.yaml", policy(shows("request.oldObject.metadata.labels.version || 'none'")))
    assert folder.shown(*CLUSTER) == ["none"]
    assert folder.shown(*CLUSTER, "--set", "request.operation=UPDATE") == ["old"]


def test_bindings_give_the_users_roles(folder):
    folder.write("cluster/rbac.yaml",
                 manifest("RoleBinding", "a", RBAC, "ci", roleRef={"kind": "Role", "name": "deploy"},
                          subjects=[{"kind": "ServiceAccount", "name": "robot"}]),
                 manifest("ClusterRoleBinding", "b", RBAC, roleRef={"kind": "ClusterRole", "name": "view"},
                          subjects=[{"kind": "Group", "name": "staff"}]),
                 manifest("ClusterRoleBinding", "c", RBAC, roleRef={"kind": "ClusterRole", "name": "admin"},
                          subjects=[{"kind": "User", "name": "robot"}]))
    folder.write("user.yaml", settings("UserInfo", userInfo={"username": "system:serviceaccount:ci:robot",
                                                             "groups": ["staff"]}))
    folder.write("policy.yaml", policy(shows("join(' ', [request.roles, request.clusterRoles][])")))
    assert folder.shown(*CLUSTER, "-u", "user.yaml") == ["ci:deploy view"]


@pytest.mark.parametrize("source, flags, verdict", [("limits", CLUSTER, "pass"), ("absent", CLUSTER, "error"),
                                                    ("absent", (), "pass")])
def test_a_clone_source_is_missing_only_from_a_cluster(folder, source, flags, verdict):
    folder.write("policy.yaml", policy({"generate": {
        "apiVersion": "v1", "kind": "ConfigMap", "name": "copy", "namespace": "shop",
        "clone": {"namespace": "default", "name": source}}}))
    assert folder.verdicts(*flags) == {"a": verdict}
    assert ("what it clones was not given" in folder.apply(*flags).stderr) == (not flags)
