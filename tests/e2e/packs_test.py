"""Each pack of policies/, installed as its README says."""

import json

import pytest
from harness import ROOT, ApiError, consistently, documents, eventually, run

POLICIES = ROOT / "policies"
LAYER = "platform.example.com/layer"
MIRROR = "registry.internal.example"


@pytest.fixture
def install(cluster):
    def apply(pack):
        cluster.kubectl("apply", "--filename", POLICIES / pack)
        for item in documents(sorted((POLICIES / pack).glob("*.yaml"))):
            # As a grant, it is removed only after usher has taken back what the pack made.
            if item["kind"] == "ClusterRole":
                cluster.kubectl("label", "clusterrole", item["metadata"]["name"], "granted-by=test")
        cluster.wait_for_policies()
    return apply


def example(pack, name):
    return documents(POLICIES / pack / "examples" / f"{name}.yaml")


def refusal(write, *args, **options):
    with pytest.raises(ApiError) as caught:
        write(*args, **options)
    return " ".join(caught.value.message.split())


def test_microservice(cluster, namespace, install):
    cluster.define_kind("monitoring.coreos.com", "ServiceMonitor", "servicemonitors")
    install("microservice")
    install("pod-security")
    api, kinds = cluster.api, ("Deployment", "PodDisruptionBudget", "Service", "ServiceMonitor", "Ingress")

    def parts(name):
        return {kind: item["spec"] for kind in kinds if (item := api.get(kind, name, namespace))}

    def containers(name):
        return {each["name"]: each for each in parts(name)["Deployment"]["template"]["spec"]["containers"]}

    [checkout], [worker] = example("microservice", "checkout"), example("microservice", "worker")
    checkout["spec"]["ingress"]["host"] = f"{namespace}.example"
    cluster.apply([checkout, worker], namespace)
    eventually(lambda: tuple(parts("checkout")) == kinds and tuple(parts("worker")) == kinds[:2])
    made = parts("checkout")
    assert made["Deployment"]["replicas"] == 3
    assert made["Deployment"]["template"]["spec"]["affinity"]["podAntiAffinity"]
    assert made["ServiceMonitor"]["endpoints"][0]["path"] == "/internal/metrics"
    assert containers("checkout")["app"]["env"] == checkout["spec"]["env"]
    assert list(containers("worker")) == ["app"] and not {"env", "ports"} & set(containers("worker")["app"])
    # The restricted standard admits its Pods.
    eventually(lambda: len(api.items("Pod", namespace, "platform.example.com/microservice=checkout")) == 3)

    bad = {**checkout, "metadata": {"name": "bad"}}
    assert f"Microservice {namespace}/checkout" in refusal(api.create, bad, namespace)
    assert "other than latest" in refusal(api.create, {**bad, "spec": {"image": "web:latest"}}, namespace)
    assert "spec.port" in refusal(api.create, {**bad, "spec": {"image": "web:1", "port": 0}}, namespace)

    api.patch("Microservice", "checkout",
              {"spec": {"image": "web:2", "sidecar": None, "env": None, "ingress": None, "metricsPath": None}},
              namespace)
    eventually(lambda: tuple(parts("checkout")) == kinds[:4] and list(containers("checkout")) == ["app"])
    eventually(lambda: "path" not in parts("checkout")["ServiceMonitor"]["endpoints"][0])
    assert containers("checkout")["app"]["image"] == "web:2" and "env" not in containers("checkout")["app"]

    # With no replicas given they are an autoscaler's to set, and a change of the policy leaves them.
    api.patch("Deployment", "worker", {"spec": {"replicas": 2}}, namespace)
    cluster.kubectl("apply", "--filename=-",
                    stdin=(POLICIES / "microservice/policy.yaml").read_text().replace("512Mi", "768Mi"))
    eventually(lambda: all(containers(name)["app"]["resources"]["limits"]["memory"] == "768Mi"
                           for name in ("checkout", "worker")))
    assert parts("worker")["Deployment"]["replicas"] == 2

    def writes():
        return len([event for event in cluster.usher_writes() if event["objectRef"].get("namespace") == namespace
                    and event["objectRef"]["resource"] not in ("events", "policyreports")])

    def is_quiet():
        before = writes()
        consistently(lambda: writes() == before, 3)
        return True
    eventually(is_quiet, 20)

    api.delete("Microservice", "checkout", namespace)
    eventually(lambda: not parts("checkout"))
    api.delete("ClusterPolicy", "microservice")
    consistently(lambda: tuple(parts("worker")) == kinds[:2])


def test_ownership(cluster, install):
    cluster.define_kind("argoproj.io", "Application", "applications", "v1alpha1")
    homes = {"core": cluster.new_namespace(), "infrastructure": cluster.new_namespace({LAYER: "infrastructure"})}
    groups = {"core": "cluster-admins", "infrastructure": "infrastructure-team", "business": "product-teams"}
    # RBAC lets all three do anything, so every refusal below is the policy's.
    cluster.apply({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding",
                   "metadata": {"name": "owners"},
                   "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
                   "subjects": [{"kind": "Group", "name": group} for group in groups.values()]})
    install("ownership")
    homes["business"] = shop = cluster.new_namespace({LAYER: "business"})

    def send(layer, method, kind, name, namespace, body=None):
        form = "merge-patch+json" if method == "PATCH" else "json"
        return cluster.api.request(method, cluster.api.path(kind, name, namespace), body, {
            "Impersonate-User": "ann", "Impersonate-Group": groups[layer], "Content-Type": f"application/{form}"})

    for owner, home in homes.items():
        for method, name, body in (("POST", "", {"metadata": {"name": "c"}}), ("PATCH", "c", {"data": {"a": "b"}}),
                                   ("DELETE", "c", None)):
            for outsider in set(groups) - {owner}:
                assert f"belongs to the {owner} layer" in refusal(send, outsider, method, "ConfigMap", name, home, body)
            send(owner, method, "ConfigMap", name, home, body)
    relabel = {"metadata": {"labels": {LAYER: "business"}}}
    assert "core layer" in refusal(send, "business", "PATCH", "Namespace", homes["core"], "", relabel)
    cluster.kubectl("-n", homes["core"], "create", "deployment", "dns", "--image=dns:1", "--replicas=0")
    assert "core layer" in refusal(send, "business", "PATCH", "Deployment", "dns/scale", homes["core"],
                                   {"spec": {"replicas": 1}})

    for kind in ("ResourceQuota", "LimitRange", "NetworkPolicy", "RoleBinding"):
        eventually(lambda: cluster.api.get(kind, "tenant", shop))
        assert cluster.api.get(kind, "tenant", homes["infrastructure"]) is None
        assert "core layer" in refusal(send, "business", "DELETE", kind, "tenant", shop)
    assert "core layer" in refusal(send, "business", "PATCH", "ResourceQuota", "tenant", shop, relabel)
    assert cluster.api.get("RoleBinding", "tenant", shop)["subjects"][0]["name"] == "product-teams"

    argo, [application] = homes["infrastructure"], example("ownership", "application")
    application["metadata"]["namespace"] = argo
    application["spec"]["destination"]["namespace"] = shop
    assert "business layer" in refusal(send, "infrastructure", "POST", "Application", "", argo, application)
    send("business", "POST", "Application", "", argo, application)
    for change, reason in (({"destination": {"namespace": argo}}, "a namespace of the business layer"),
                           ({"destination": {"namespace": "absent"}}, "a namespace of the business layer"),
                           ({"destination": {"namespace": argo}, "project": "infrastructure"}, "may move this"),
                           ({"source": {"repoURL": "https://elsewhere.example/x"}}, "is not under")):
        assert reason in refusal(send, "business", "PATCH", "Application", "shop", argo, {"spec": change})
    send("business", "PATCH", "Application", "shop", argo, {"spec": {"source": {"targetRevision": "v2"}}})
    cluster.api.delete("ClusterRoleBinding", "owners")


def test_air_gap(cluster, namespace, install):
    api, [pod] = cluster.api, example("air-gap", "pod")
    api.create({**pod, "metadata": {"name": "old"}}, namespace)
    cluster.kubectl("-n", namespace, "create", "deployment", "old", "--image=nginx:1", "--replicas=0")
    install("air-gap")

    def images(item):
        return [each["image"] for field in ("initContainers", "containers", "ephemeralContainers")
                for each in item["spec"].get(field, [])]

    wait, migrate, web, cache = images(pod)
    assert images(api.create(pod, namespace)) == [
        f"{MIRROR}/docker.io/library/{wait}", f"{MIRROR}/{migrate}", f"{MIRROR}/{web}", f"{MIRROR}/docker.io/{cache}"]
    assert images(api.patch("Pod", "old", {"metadata": {"labels": {"a": "b"}}}, namespace)) == images(pod)
    debugger = {"spec": {"ephemeralContainers": [{"name": "debug", "image": "alpine:3"}]}}
    assert images(api.patch("Pod", "old/ephemeralcontainers", debugger, namespace)) == [
        *images(pod), f"{MIRROR}/docker.io/library/alpine:3"]

    # A Deployment from before the policy keeps its template and its one ReplicaSet, and gets private Pods.
    cluster.kubectl("-n", namespace, "scale", "deployment", "old", "--replicas=1")
    cluster.kubectl("-n", namespace, "create", "deployment", "new", "--image=nginx:1")
    for name in ("old", "new"):
        [made] = eventually(lambda: api.items("Pod", namespace, f"app={name}"))
        assert images(made) == [f"{MIRROR}/docker.io/library/nginx:1"]
        assert len(api.items("ReplicaSet", namespace, f"app={name}")) == 1

    role, binding = example("air-gap", "refused")
    assert "no-wildcard-roles" in cluster.refusal(role, namespace)
    assert "deployer may not be given cluster-admin" in refusal(api.create, binding)
    another = [{"op": "add", "path": "/subjects/-", "value": {"kind": "User", "name": "ann"}}]
    assert "ann may not be given" in refusal(api.patch, "ClusterRoleBinding", "cluster-admin", another)
    for kind in ("ClusterRole", "ClusterRoleBinding"):
        api.patch(kind, "cluster-admin", {"metadata": {"annotations": {"still": "editable"}}})


def test_cloud_resources(cluster, namespace, install):
    for service, kind, plural in (("storage", "StorageBucket", "storagebuckets"),
                                  ("sql", "SQLInstance", "sqlinstances"),
                                  ("iam", "IAMPolicyMember", "iampolicymembers")):
        cluster.define_kind(f"{service}.cnrm.cloud.google.com", kind, plural, "v1beta1")
    cluster.define_kind("s3.aws.upbound.io", "Bucket", "buckets", "v1beta1", "Cluster")
    cluster.define_kind("rds.aws.upbound.io", "Instance", "instances", "v1beta1", "Cluster")
    install("cloud-resources")
    api, items = cluster.api, example("cloud-resources", "config-connector") + example("cloud-resources", "crossplane")

    bucket, _, _, images, ledger = cluster.apply(items, namespace)
    assert bucket["metadata"]["labels"] == {"environment": "staging", "cost-center": "platform", "team": namespace}
    assert bucket["metadata"]["annotations"] == {"cnrm.cloud.google.com/deletion-policy": "abandon"}
    assert images["spec"]["forProvider"]["tags"] == {"environment": "production", "cost-center": "marketing",
                                                     "team": "shop"}
    assert ledger["spec"]["forProvider"]["tags"]["team"] == "platform"
    assert cluster.apply(items[3]) == images

    for kind, name, change, rule in (
            ("StorageBucket", "shop-invoices", {"location": "US"}, "allowed-regions"),
            ("StorageBucket", "shop-invoices", {"publicAccessPrevention": "inherited"}, "private-google-buckets"),
            ("SQLInstance", "shop-orders", {"settings": {"ipConfiguration": None}}, "private-google-databases"),
            ("IAMPolicyMember", "shop-reads-invoices", {"member": "allUsers"}, "narrow-google-grants"),
            ("Instance", "ledger", {"forProvider": {"publiclyAccessible": True}}, "private-aws-databases")):
        assert rule in refusal(api.patch, kind, name, {"spec": change}, namespace)
    assert f"StorageBucket {namespace}/shop-invoices" in refusal(api.create, items[0], cluster.new_namespace())


def test_pod_security(cluster, namespace, install):
    [restricted], [baseline], [privileged] = (example("pod-security", name)
                                              for name in ("restricted", "baseline", "privileged"))
    cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "legacy"}})
    eventually(lambda: cluster.api.get("ServiceAccount", "default", "legacy"))
    cluster.api.create(privileged, namespace)
    install("pod-security")

    def refused(where):
        return [cluster.refusal(item, where) is not None for item in (restricted, baseline, privileged)]

    assert refused(cluster.new_namespace()) == [False, True, True]
    assert refused("legacy") == [False, False, True]
    cluster.api.patch("DaemonSet", "privileged", {"metadata": {"labels": {"a": "b"}}}, namespace)
    worse = {"spec": {"template": {"spec": {"hostNetwork": True}}}}
    assert "spec.hostNetwork" in refusal(cluster.api.patch, "DaemonSet", "privileged", worse, namespace)
    cluster.api.create(restricted, namespace)
    debugger = {"name": "debug", "image": "alpine:3", "securityContext": {"privileged": True}}
    assert "privileged" in refusal(cluster.api.patch, "Pod", "restricted/ephemeralcontainers",
                                   {"spec": {"ephemeralContainers": [debugger]}}, namespace)


def test_ushers_own_manifest_passes_air_gap_and_pod_security(usher):
    done = run(usher, "apply", *sorted((POLICIES / "air-gap").glob("*.yaml")), POLICIES / "pod-security/policy.yaml",
               "--resource", ROOT / "deploy/usher.yaml", "--policy-report", "--output-format=json")
    results = json.loads(done.stdout[done.stdout.index("{"):])["results"]
    assert {result["result"] for result in results} <= {"pass", "skip"}
    assert {result["rule"] for result in results if result["result"] == "pass"} >= {
        "autogen-images-are-private", "no-wildcard-roles", "autogen-baseline", "autogen-restricted"}
