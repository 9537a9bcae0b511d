"""`usher uninstall`, and what else frees a cluster."""

import re

import auditing
import pytest
import samples
from harness import ROOT, consistently, documents, eventually, run

POLICIES = """
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: quota}
spec:
  rules:
    - name: quota
      match: {any: [{resources: {kinds: [Namespace]}}]}
      generate:
        apiVersion: v1
        kind: ResourceQuota
        name: quota
        namespace: "{{ request.object.metadata.name }}"
        synchronize: true
        data: {spec: {hard: {pods: "10"}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: refuse}
spec:
  background: false
  rules:
    - name: no-config-maps
      match: {any: [{resources: {kinds: [ConfigMap], operations: [CREATE]}}]}
      validate: {failureAction: Enforce, message: no ConfigMaps, deny: {}}
    - name: keep-bindings
      match: {any: [{resources: {kinds: [ClusterRoleBinding], operations: [DELETE]}}]}
      validate: {failureAction: Enforce, message: bindings stay, deny: {}}
"""
CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}
MANIFEST = [item for item in documents(ROOT / "deploy/usher.yaml")
            if item["kind"] not in ("Namespace", "CustomResourceDefinition")]


def registrations(cluster):
    return cluster.api.items("ValidatingWebhookConfiguration") + cluster.api.items("MutatingWebhookConfiguration")


@pytest.mark.parametrize("server", ["dead", "alive"])
def test_uninstall_frees_the_cluster_and_keeps_the_users_objects(private_cluster, usher, server):
    cluster = private_cluster()
    cluster.apply_policies(POLICIES)
    namespace = cluster.new_namespace()
    quota = eventually(lambda: cluster.api.get("ResourceQuota", "quota", namespace))
    cluster.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "pull"}}, "usher")
    cluster.apply(auditing.exception("kept", "usher"))
    if server == "dead":
        cluster.replicas[0].kill()
    reason = "failed calling webhook" if server == "dead" else "no ConfigMaps"

    def uninstall(*flags):
        return run(str(usher), "uninstall", "--kubeconfig", cluster.kubeconfig, *flags, check=False)

    assert "Would delete Deployment usher\n" in uninstall("--dry-run").stdout
    for flags, hint in ((["--name=guard"], "--name usher"), (["--namespace=default"], 'namespace "usher"')):
        mistaken = uninstall(*flags)
        assert mistaken.returncode == 1 and hint in mistaken.stderr
    assert reason in cluster.refusal(CONFIG_MAP)

    done = uninstall()
    assert (done.returncode, done.stderr) == (0, "")
    consistently(lambda: not registrations(cluster))
    assert cluster.refusal(CONFIG_MAP) is None
    assert [item for item in MANIFEST if cluster.api.get(item["kind"], item["metadata"]["name"], "usher")] == []
    assert cluster.api.items("Lease", "usher") == []
    assert [secret["metadata"]["name"] for secret in cluster.api.items("Secret", "usher")] == ["pull"]
    assert len(cluster.api.items("ClusterPolicy")) == 2
    assert cluster.api.get("PolicyException.kyverno.io", "kept", "usher")
    assert "deletionTimestamp" not in cluster.api.get("Namespace", "usher")["metadata"]
    assert cluster.api.get("ResourceQuota", "quota", namespace)["metadata"]["uid"] == quota["metadata"]["uid"]

    again = uninstall()
    assert again.returncode == 0 and again.stdout.startswith("Nothing")


def test_deleting_the_charts_objects_takes_the_registrations_too(private_cluster):
    """As `helm uninstall` and Argo CD do it, with no hook."""
    cluster = private_cluster()
    cluster.apply_policies(POLICIES.partition("    - name: keep-bindings")[0])
    cluster.replicas[0].kill()
    for item in MANIFEST:
        cluster.api.delete(item["kind"], item["metadata"]["name"], "usher")
    eventually(lambda: not registrations(cluster))
    eventually(lambda: cluster.refusal(CONFIG_MAP) is None)


def test_a_missing_kubeconfig_is_an_error(usher, tmp_path):
    done = run(str(usher), "uninstall", "--kubeconfig", tmp_path / "absent", check=False)
    assert done.returncode == 1 and "absent" in done.stderr


def test_no_policy_stops_the_deletion_of_the_charts_objects(cluster):
    kinds = ["ClusterRole", "ClusterRoleBinding", "FlowSchema"]
    cluster.apply_policies(samples.policy("keep", kinds, names=["*"], operations=["DELETE"]))

    def deletes(kind, name):
        return cluster.kubectl("delete", kind, name, "--dry-run=server", check=False).returncode == 0
    assert not deletes("ClusterRole", "view")
    # As under Helm, which deletes the Service first.
    cluster.replicas[0].kill()
    assert all(deletes(kind, name) for kind, name in zip(kinds, ["usher:core", "usher:view", "usher"]))
    assert not deletes("ClusterRole", "view")


def test_argo_cd_is_told_to_prune_nothing_that_usher_makes(cluster):
    made = [item for kind in ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "Secret", "Lease")
            for item in cluster.api.items(kind, labels="app.kubernetes.io/managed-by=usher")]
    assert len(made) >= 6
    assert {item["metadata"]["annotations"]["argocd.argoproj.io/sync-options"] for item in made} == {"Prune=false"}


def test_the_manuals_backup_holds_the_exceptions(cluster):
    page = (ROOT / "docs/operators/migrating.md").read_text()
    [command] = re.findall(r"kubectl (get .*) >policies-backup.yaml", page)
    cluster.apply(auditing.exception("kept", "usher"))
    assert "kind: PolicyException" in run("bash", "-c",
                                          f"export KUBECONFIG={cluster.kubeconfig}; kubectl {command}").stdout
