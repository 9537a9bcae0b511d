"""The Helm chart and the flat manifest."""

import subprocess

import pytest
from harness import ROOT, ApiError, Cluster, documents, eventually, run

CHART = ROOT / "deploy/chart"
MANIFEST = ROOT / "deploy/usher.yaml"
POLICY = {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "kept"}, "spec": {}}
OPTIONS = [
    "auditOnly=true", "exceptionNamespaces={*,team-a}", "allowedHosts={inventory.shop.svc:8443}",
    "tls.existingSecret=ours", "tls.clientAuth.caConfigMap=clients", "tls.clientAuth.names={kube-apiserver}",
    "image.repository=registry.example/usher", "imagePullSecrets[0].name=pull", "podLabels.team=platform",
    "tolerations[0].operator=Exists", "extraEnv[0].name=A", "extraEnv[0].value=b", "extraArgs={--threads=2}",
    "config.generateSuccessEvents=true", "config.webhookLabels.team=platform", "crds.install=false",
    "rbac.extraRules[0].apiGroups={apps}", "rbac.extraRules[0].resources={deployments}",
    "rbac.extraRules[0].verbs={patch}", "grafana.enabled=true", "networkPolicy.enabled=true",
    "networkPolicy.metricsFrom[0].namespaceSelector.matchLabels.team=metrics", "caCertificates.configMap=roots",
    "extraVolumes[0].name=more", "extraVolumes[0].secret.secretName=more", "extraVolumeMounts[0].name=more",
    "extraVolumeMounts[0].mountPath=/more",
]


@pytest.fixture(autouse=True)
def needs_helm(program):
    program("helm")


def settings(values):
    return [f"--set={value}" for value in values]


def render(*values):
    text = run("helm", "template", "guard", CHART, "--namespace", "platform", *settings(values)).stdout
    return {(item["kind"], item["metadata"]["name"]): item for item in documents(text)}


@pytest.fixture(scope="module")
def control_plane(program, tmp_path_factory):
    program("kube-apiserver")
    cluster = Cluster(tmp_path_factory.mktemp("bare"))
    cluster.prepare()
    try:
        cluster.start_etcd()
        cluster.start_api_server()
        cluster.start_controllers()
        cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {
            "name": "platform", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}})
        yield cluster
    finally:
        cluster.down()


@pytest.fixture
def bare(control_plane):
    """A control plane with no CRDs."""
    control_plane.api.request("DELETE", control_plane.api.path("CustomResourceDefinition"))
    eventually(lambda: not control_plane.api.items("CustomResourceDefinition"))
    return control_plane


def helm(cluster, *args):
    return run("helm", f"--kubeconfig={cluster.kubeconfig}", "--namespace=platform", *args)


def test_the_flat_manifest_is_the_chart():
    made = subprocess.run([ROOT / "scripts/make-manifest"], check=True, capture_output=True, text=True).stdout
    assert made.splitlines() == MANIFEST.read_text().splitlines(), "run `make manifests`"


def test_the_chart_has_the_binarys_version(usher):
    [chart] = documents(CHART / "Chart.yaml")
    assert chart["appVersion"] in run(str(usher), "version").stdout.split()


def test_names_follow_the_release_and_nothing_is_a_hook():
    for (kind, name), item in render("tls.certManager.enabled=true").items():
        assert "helm.sh/hook" not in item["metadata"].get("annotations", {})
        if kind != "CustomResourceDefinition":
            assert name.startswith("guard")
            assert item["metadata"].get("namespace", "platform") == "platform"


def test_cert_manager_issues_what_the_pod_mounts():
    items = render("tls.certManager.enabled=true")
    certificate = items["Certificate", "guard"]["spec"]
    [volume] = items["Deployment", "guard"]["spec"]["template"]["spec"]["volumes"]
    assert volume["secret"]["secretName"] == certificate["secretName"]
    assert certificate["dnsNames"] == ["guard-svc.platform.svc"]
    authority = items["Issuer", certificate["issuerRef"]["name"]]["spec"]["ca"]
    assert authority["secretName"] == items["Certificate", "guard-ca"]["spec"]["secretName"]
    assert not any("secrets" in rule["resources"] for rule in items["Role", "guard"]["rules"])


def test_rights_have_no_wildcard_and_no_way_up():
    roles = [item for (kind, _), item in render().items() if kind in ("Role", "ClusterRole")]
    rules = [(role["kind"], rule) for role in roles for rule in role.get("rules", [])]
    assert rules
    for kind, rule in rules:
        assert "*" not in rule["apiGroups"] + rule["resources"] + rule["verbs"]
        assert not {"bind", "escalate", "impersonate"} & set(rule["verbs"])
        if "secrets" in rule["resources"]:
            assert kind == "Role" and (rule["verbs"] == ["create"] or rule["resourceNames"] == ["guard-tls"])


def test_the_flat_manifest_applies_cleanly_and_its_pods_are_restricted(bare):
    assert bare.kubectl("apply", "--filename", MANIFEST).stderr == ""
    assert bare.kubectl("diff", "--filename", MANIFEST).stdout == ""
    pod = eventually(lambda: bare.api.items("Pod", "usher"))[0]
    loosened = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "loose"},
                "spec": {**pod["spec"], "securityContext": {}}}
    with pytest.raises(ApiError, match='violates PodSecurity "restricted'):
        bare.api.create(loosened, "usher")


def test_helm_installs_upgrades_and_uninstalls_and_keeps_the_policies(bare):
    assert "warning" not in helm(bare, "install", "guard", CHART).stderr.lower()
    eventually(lambda: len(bare.api.items("Pod", "platform")) == 3)
    eventually(lambda: any(condition["type"] == "Dangling" and condition["status"] == "False"
                           for condition in bare.api.get("FlowSchema", "guard")["status"]["conditions"]))
    eventually(lambda: bare.apply(POLICY))

    helm(bare, "upgrade", "guard", CHART, *settings(OPTIONS))
    eventually(lambda: bare.api.items("Pod", "platform", "team=platform"))
    assert bare.api.get("ConfigMap", "guard", "platform")["data"] == {
        "generateSuccessEvents": "true", "webhookLabels": '{"team":"platform"}'}

    dashboard = bare.api.get("ConfigMap", "guard-dashboard", "platform")
    assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert dashboard["data"] == {"guard.json": (CHART / "monitoring/dashboard.json").read_text()}
    network = bare.api.get("NetworkPolicy", "guard", "platform")["spec"]
    assert [(rule["ports"][0]["port"], "from" in rule) for rule in network["ingress"]] == [(9443, False), (8000, True)]
    assert network["egress"] == [{}]
    [container] = bare.api.items("Pod", "platform", "team=platform")[0]["spec"]["containers"]
    assert {"/more", "/etc/usher/ca-certificates"} <= {mount["mountPath"] for mount in container["volumeMounts"]}

    helm(bare, "uninstall", "guard")
    assert bare.api.get("Deployment", "guard", "platform") is None
    assert bare.api.get("ClusterPolicy", "kept")


def test_the_crds_pass_from_another_release_and_back_as_the_manual_says(bare, tmp_path):
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: other, version: 1.0.0}")
    (tmp_path / "templates").mkdir()
    crd = (ROOT / "schemas/crds/clusterpolicies.yaml").read_text()
    (tmp_path / "templates/crd.yaml").write_text(crd.replace("description: ", "description: Theirs. "))
    helm(bare, "install", "other", tmp_path)
    stored = eventually(lambda: bare.apply(POLICY))
    take = ["--take-ownership", *(["--force-conflicts"] if "v4." in run("helm", "version", "--short").stdout else [])]

    def is_theirs():
        assert bare.api.get("ClusterPolicy", "kept") == stored
        return "Theirs." in str(bare.api.get("CustomResourceDefinition", "clusterpolicies.kyverno.io")["spec"])

    helm(bare, "install", "guard", CHART, "--set=crds.install=false")
    assert bare.api.get("CustomResourceDefinition", "pendingtriggers.usher.internal")
    helm(bare, "uninstall", "other")
    assert is_theirs()
    helm(bare, "upgrade", "guard", CHART, "--reuse-values", "--set=crds.install=true", *take)
    assert not is_theirs()
    helm(bare, "upgrade", "guard", CHART, "--reuse-values", "--set=crds.install=false")
    helm(bare, "install", "other", tmp_path, *take)
    helm(bare, "uninstall", "guard")
    assert is_theirs()


@pytest.mark.parametrize("value", ["auditonly=true", "logLevel=verbose", "image.tags=1", "config.excludeNamespace=a",
                                   "replicas=many", "serviceMonitor.interval=soon",
                                   "tenantExceptionNamespaces={Team_A}",
                                   "networkPolicy.webhookFrom[0].cidr=10.0.0.0/8"])
def test_a_value_that_the_chart_does_not_know_is_refused(value):
    assert "schema" in run("helm", "template", "guard", CHART, *settings([value]), check=False).stderr


def test_an_unset_setting_is_left_out():
    config_map = render("config.excludeNamespaces=null", "config.excludeGroups=a")["ConfigMap", "guard"]
    assert config_map["data"] == {"excludeGroups": "a"}


def test_the_chart_has_no_link_for_a_git_tool_to_drop():
    assert not any(path.is_symlink() for path in CHART.rglob("*"))


def test_on_the_hosts_network_an_old_replica_makes_room_for_a_new_one():
    assert render("hostNetwork=true")["Deployment", "guard"]["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"] == 1


def test_tenants_keep_their_rights_to_policies_where_the_operator_says_so():
    assert ("ClusterRole", "guard:admin-policies") not in render()
    role = render("rbac.tenantPolicies=true")["ClusterRole", "guard:admin-policies"]
    assert role["metadata"]["labels"]["rbac.authorization.k8s.io/aggregate-to-admin"] == "true"
    assert "policies" in role["rules"][0]["resources"] and "policyexceptions" not in str(role["rules"])


def test_a_viewer_reads_the_namespaces_policies_and_reports_and_writes_none(cluster, namespace):
    cluster.kubectl("create", "rolebinding", "ann", "--clusterrole=view", "--user=ann", "--namespace", namespace)

    def may(verb, resource, where=namespace):
        return cluster.kubectl("auth", "can-i", verb, resource, "--as=ann", "-n", where, check=False).returncode == 0

    for resource in ("policies.kyverno.io", "namespacedvalidatingpolicies", "policyexceptions.kyverno.io",
                     "policyreports"):
        eventually(lambda: may("list", resource))
        assert not may("create", resource) and not may("list", resource, "default")
    assert ("ClusterRole", "guard:view-policies") not in render("rbac.viewPolicies=false")


def test_the_operators_objects_find_the_metrics_and_hold_the_alerts():
    items = render("serviceMonitor.enabled=true", "serviceMonitor.namespace=metrics", "serviceMonitor.interval=30s",
                   "serviceMonitor.labels.release=1", "prometheusRule.enabled=true")
    monitor, service = items["ServiceMonitor", "guard"], items["Service", "guard-metrics"]
    assert (monitor["metadata"]["namespace"], monitor["metadata"]["labels"]["release"]) == ("metrics", "1")
    assert monitor["spec"]["namespaceSelector"]["matchNames"] == [service["metadata"]["namespace"]]
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    [endpoint] = monitor["spec"]["endpoints"]
    assert (endpoint["port"], endpoint["interval"]) == (service["spec"]["ports"][0]["name"], "30s")
    assert [items["PrometheusRule", "guard"]["spec"]] == documents(CHART / "monitoring/alerts.yaml")


def test_new_roots_reach_openssl_in_new_pods():
    pods = []
    for pem in ("-----BEGIN CERTIFICATE-----\r\nold\r\n", "-----BEGIN CERTIFICATE-----\nnew\n"):
        items = render(f"caCertificates.data={pem}")
        pods.append(items["Deployment", "guard"]["spec"]["template"])
        [container], [volume] = pods[-1]["spec"]["containers"], pods[-1]["spec"]["volumes"]
        [mount], [file] = container["volumeMounts"], volume["configMap"]["items"]
        assert {"name": "SSL_CERT_FILE", "value": f"{mount['mountPath']}/{file['path']}"} in container["env"]
        assert items["ConfigMap", volume["configMap"]["name"]]["data"][file["key"]] == pem
    assert pods[0]["metadata"] != pods[1]["metadata"]


@pytest.mark.parametrize("values, cause", [
    ("data=roots.pem", "no PEM certificate"), ("data=a,caCertificates.configMap=b", "not both"),
    ("data=-----BEGIN CERTIFICATE----- -----BEGIN PRIVATE KEY-----", "a private key")])
def test_roots_that_cannot_be_right_are_refused(values, cause):
    assert cause in run("helm", "template", "guard", CHART, f"--set=caCertificates.{values}", check=False).stderr
