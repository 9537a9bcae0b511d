"""lint and rbac against a real API server."""

import json
import subprocess

import pytest
import yaml
from harness import ROOT, eventually


def usher_says(usher, *args, stdin=""):
    return subprocess.run([usher, *args], input=stdin, capture_output=True, text=True)


def policy(*rules, **annotations):
    return {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy",
            "metadata": {"name": "linted", "annotations": annotations},
            "spec": {"background": False, "rules": [
                {"name": f"r{number}", "match": {"any": [{"resources": {"kinds": [kind]}}]}, **body}
                for number, (kind, body) in enumerate(rules)]}}


def wants(**spec):
    return {"validate": {"pattern": {"spec": spec}}}


def warnings_on_apply(cluster, document):
    done = cluster.kubectl("apply", "--dry-run=server", "--filename=-", stdin=json.dumps(document))
    return [line.removeprefix("Warning: ") for line in done.stderr.splitlines()]


def test_kubectl_apply_warns_of_what_lint_finds(cluster, usher):
    spec = {"type": "object", "properties": {"size": {"type": "integer"}}}
    cluster.define_kind("lint.example.com", "Gadget", "gadgets",
                        schema={"type": "object", "properties": {"spec": spec}})
    rules = [("Pod", wants(hostNetwrk=False)), ("pod", wants()), ("Gadget", wants(sise=1)), ("Gizmo", wants()),
             ("Deployment", {"mutate": {"patchStrategicMerge": {"spec": {"+(replicas)": 2}}}})]
    linted = usher_says(usher, "lint", "-", f"--kubeconfig={cluster.kubeconfig}", "--output-format=json",
                        stdin=json.dumps(policy(*rules)))
    found = json.loads(linted.stdout)["findings"]
    assert [each["code"] for each in found] == [
        "unknown-field", "unknown-kind", "unknown-field", "unknown-kind", "defaulted-field"]
    warned = warnings_on_apply(cluster, policy(*rules))
    assert [line.partition(" (ClusterPolicy linted spec.rules[")[0] for line in warned] == [
        f"{each['message']}; {each['fix']} [{each['code']}]" for each in found]
    silenced = policy(*rules, **{"usher/lint-ignore": "unknown-field:r0, defaulted-field"})
    assert warnings_on_apply(cluster, silenced) == warned[1:4]


def test_many_findings_reach_kubectl_whole(cluster):
    *warned, last = warnings_on_apply(cluster, policy(("Pod", wants(**{f"typo{n}": 1 for n in range(60)}))))
    assert all(line.endswith(")") for line in warned)
    assert last == f"and {60 - len(warned)} more, which `usher lint` lists"


POD = """{containers: [{name: a, image: a, ports: [{containerPort: 1}], livenessProbe: {httpGet: {port: 1}},
                        env: [{name: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}],
          automountServiceAccountToken: false, %s
          volumes: [{name: a, configMap: {name: a}}, {name: b, secret: {secretName: a}}, {name: c, hostPath: {path: /}},
                    {name: d, downwardAPI: {}}, {name: e, projected: {sources: [{serviceAccountToken: {path: a}}]}}]}"""
SELECTED = "selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: %s}" % (POD % "")
JOB = "{template: {metadata: {labels: {a: b}}, spec: %s}}" % (POD % "restartPolicy: Never,")
SPARE = {
    "v1/Pod": f"spec: {POD % ''}",
    "v1/Service": "spec: {ports: [{port: 1}]}",
    "v1/Secret": "data: {}",
    "v1/PersistentVolumeClaim": "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}",
    "apps/v1/Deployment": f"spec: {{{SELECTED}}}",
    "apps/v1/DaemonSet": f"spec: {{{SELECTED}}}",
    "apps/v1/ReplicaSet": f"spec: {{{SELECTED}}}",
    "apps/v1/StatefulSet": f"spec: {{serviceName: a, {SELECTED}}}",
    "batch/v1/Job": f"spec: {JOB}",
    "batch/v1/CronJob": f"spec: {{schedule: '@daily', jobTemplate: {{metadata: {{}}, spec: {JOB}}}}}",
    "autoscaling/v2/HorizontalPodAutoscaler":
        "spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: A, name: a}}",
    "networking.k8s.io/v1/NetworkPolicy": "spec: {ingress: [{ports: [{port: 1}]}]}",
    "storage.k8s.io/v1/StorageClass": "provisioner: a",
}


def added(written, seen):
    """For each field that only `seen` has, a patch that would add it if it were absent."""
    if isinstance(written, list):
        return [[patch] for pair in zip(written, seen) for patch in added(*pair)]
    if not isinstance(written, dict):
        return []
    return [patch for key in seen.keys() - {"metadata", "status"}
            for patch in ([{key: inner} for inner in added(written[key], seen[key])] if key in written
                          else [{f"+({key})": seen[key]}])]


def test_lint_knows_what_an_api_server_defaults(cluster, namespace, usher):
    records = {"mutate": {"patchStrategicMerge": {"metadata": {"annotations": {
        "seen": "{{ to_string(request.object) }}"}}}}}
    recorder = policy(*((kind, records) for kind in SPARE), **{"pod-policies.kyverno.io/autogen-controllers": "none"})
    cluster.apply_policies(recorder)
    rules = []
    for kind, body in SPARE.items():
        version, _, name = kind.rpartition("/")
        written = {"apiVersion": version, "kind": name, "metadata": {"name": "a"}, **yaml.safe_load(body)}
        seen = json.loads(cluster.api.create(written, namespace, dry_run=True)["metadata"]["annotations"]["seen"])
        rules += [(kind, {"mutate": {"patchStrategicMerge": patch}}) for patch in added(written, seen)]
    text = "\n---\n".join(json.dumps(policy(rule)) for rule in rules)
    found = json.loads(usher_says(usher, "lint", "-", "--output-format=json", stdin=text).stdout)["findings"]
    warned = {each["line"] // 2 for each in found if each["code"] == "defaulted-field"}
    assert len(rules) > 100 and [rule for number, rule in enumerate(rules) if number not in warned] == []


PULL_SECRET = """
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: pull-secret}
spec:
  rules:
    - name: copy
      match: {any: [{resources: {kinds: [ServiceAccount], names: [puller]}}]}
      context: [{name: settings, configMap: {name: pulling, namespace: default}}]
      preconditions: [{key: "{{ settings.data.enabled }}", operator: Equals, value: "true"}]
      generate: {apiVersion: v1, kind: Secret, name: pull, namespace: "{{ request.namespace }}", synchronize: true,
                 clone: {namespace: default, name: source}}
    - name: mark
      match: {any: [{resources: {kinds: [ServiceAccount], names: [puller]}}]}
      mutate:
        targets: [{apiVersion: v1, kind: ConfigMap, namespace: default, name: pulling}]
        patchStrategicMerge: {data: {last: "{{ request.namespace }}"}}
"""


@pytest.fixture(name="bare_cluster", scope="module")
def bare_cluster_fixture(new_cluster):
    """usher has its core role, and none of the rights that the chart gives policies."""
    cluster = new_cluster()
    for binding in ("view", "managed-kinds"):
        cluster.api.delete("ClusterRoleBinding", f"usher:{binding}")
    eventually(lambda: not cluster.usher_may("get", "", "configmaps"))
    yield cluster
    cluster.down()


def grant_printed_role(cluster, usher, path, text=""):
    done = usher_says(usher, "rbac", path, "--name=printed", f"--kubeconfig={cluster.kubeconfig}", stdin=text)
    assert (done.returncode, done.stderr) == (0, "")
    rules = cluster.apply(done.stdout)["rules"]
    eventually(lambda: cluster.api.get("ClusterRole", "usher:policies")["rules"] == rules)


def forbidden(cluster):
    return [(event["verb"], event["requestURI"]) for event in cluster.audit()
            if event["user"]["username"] == cluster.user and event.get("responseStatus", {}).get("code") == 403]


def test_the_microservice_pack_works_with_only_the_printed_role(bare_cluster, usher):
    cluster, api, pack = bare_cluster, bare_cluster.api, ROOT / "policies/microservice"
    cluster.define_kind("monitoring.coreos.com", "ServiceMonitor", "servicemonitors")
    cluster.apply(pack / "crd.yaml")
    eventually(lambda: api.items("Microservice") == [])
    assert "requires permissions" in cluster.refusal(pack / "policy.yaml")
    before = forbidden(cluster)
    grant_printed_role(cluster, usher, pack / "policy.yaml")
    cluster.apply_policies(pack / "policy.yaml")
    namespace = cluster.new_namespace()
    kinds = ["Deployment", "PodDisruptionBudget", "Service", "ServiceMonitor", "Ingress"]

    def parts():
        return [kind for kind in kinds if api.get(kind, "checkout", namespace)]

    cluster.apply(pack / "examples/checkout.yaml", namespace)
    eventually(lambda: parts() == kinds)
    api.delete("Service", "checkout", namespace)
    api.patch("Microservice", "checkout", {"spec": {"replicas": 2, "ingress": None}}, namespace)
    eventually(lambda: parts() == kinds[:4] and api.get("Deployment", "checkout", namespace)["spec"]["replicas"] == 2)
    eventually(lambda: api.items("PolicyReport", namespace))
    api.delete("Microservice", "checkout", namespace)
    eventually(lambda: not parts())
    assert forbidden(cluster) == before
    api.delete("ClusterPolicy", "microservice")


def test_rights_that_are_limited_to_names_are_enough(bare_cluster, usher):
    cluster, api = bare_cluster, bare_cluster.api
    cluster.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: pulling}, data: {enabled: 'true'}}")
    cluster.apply("{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {key: a}}")
    grant_printed_role(cluster, usher, "-", PULL_SECRET)
    cluster.apply_policies(PULL_SECRET)
    namespace = cluster.new_namespace()
    cluster.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: puller}}", namespace)
    eventually(lambda: api.get("ConfigMap", "pulling")["data"].get("last") == namespace)
    eventually(lambda: api.get("Secret", "pull", namespace))
    api.patch("Secret", "source", {"data": {"key": "Yg=="}})
    eventually(lambda: api.get("Secret", "pull", namespace)["data"] == {"key": "Yg=="})
    api.delete("ServiceAccount", "puller", namespace)
    eventually(lambda: not api.get("Secret", "pull", namespace))
    assert not cluster.usher_may("get", "", "secrets", namespace)
    api.delete("ClusterPolicy", "pull-secret")
