"""policies/terraform, on plans in the form that `terraform show -json` prints."""

import json
import subprocess

import pytest
import yaml

ENDPOINTS = "private-cluster-endpoints"
MASTERS = "no-new-system-masters"


def change(kind, after, before=None, unknown=None, actions=None):
    return {"address": f"{kind}.main", "mode": "managed", "type": kind,
            "change": {"actions": actions or ["update" if before else "create"], "before": before, "after": after,
                       "after_unknown": unknown or {}}}


def eks(**vpc):
    return change("aws_eks_cluster", {"vpc_config": [vpc]})


def gke(*networks, **fields):
    listed = [{"cidr_blocks": [{"cidr_block": network} for network in networks]}] if networks else []
    return change("google_container_cluster", {"master_authorized_networks_config": listed, **fields})


def aks(networks=None, private=False):
    profile = [{"authorized_ip_ranges": networks}] if networks else []
    return change("azurerm_kubernetes_cluster",
                  {"private_cluster_enabled": private, "api_server_access_profile": profile})


def aws_auth(key="mapRoles", **groups):
    field = "rolearn" if key == "mapRoles" else "userarn"
    entries = [{field: name, "groups": [group]} for name, group in groups.items()]
    return {"metadata": [{"name": "aws-auth"}], "data": {key: yaml.safe_dump(entries)}}


def config_map(after, before=None, **options):
    return change("kubernetes_config_map_v1_data", after, before, **options)


@pytest.fixture
def failures(usher, root):
    def run(plan):
        done = subprocess.run([usher, "apply", root / "policies/terraform", "--json", "-", "--policy-report",
                               "--output-format=json"], input=json.dumps(plan), capture_output=True, text=True)
        rows = json.loads(done.stdout)["results"]
        assert len(rows) == 2 and {row["result"] for row in rows} <= {"pass", "fail"}, rows
        failed = {row["policy"]: row["message"] for row in rows if row["result"] == "fail"}
        assert done.returncode == int(bool(failed))
        return failed
    return run


@pytest.mark.parametrize("resource, broken", [
    (eks(endpoint_public_access=False), None),
    (eks(endpoint_public_access=True, public_access_cidrs=["203.0.113.0/24"]), None),
    (eks(endpoint_public_access=True), ENDPOINTS),
    (eks(endpoint_public_access=True, public_access_cidrs=["10.0.0.0/8", None]), ENDPOINTS),
    (eks(endpoint_public_access=True, public_access_cidrs=["0.0.0.0/1", "128.0.0.0/1"]), ENDPOINTS),
    (eks(endpoint_public_access=True, public_access_cidrs=["::/0"]), ENDPOINTS),
    (change("aws_eks_cluster", None, {"vpc_config": [{}]}, actions=["delete"]), None),
    (gke("203.0.113.0/24"), None),
    (gke(private_cluster_config=[{"enable_private_endpoint": True}]), None),
    (gke(master_authorized_networks_config=[{"cidr_blocks": []}]), None),
    (gke(private_cluster_config=[{"enable_private_endpoint": None}]), ENDPOINTS),
    (gke("0.0.0.0/0"), ENDPOINTS),
    (aks(private=True), None),
    (aks(["203.0.113.7"]), None),
    (aks(), ENDPOINTS),
    (config_map(aws_auth(ci="deployers")), None),
    (config_map(aws_auth(ops="system:masters", ci="deployers"), aws_auth(ops="system:masters")), None),
    (config_map(aws_auth(ci="system:masters"), aws_auth(ops="system:masters")), MASTERS),
    (config_map(aws_auth("mapUsers", ci="system:masters")), MASTERS),
    (config_map({"metadata": [{"name": "aws-auth"}]}, unknown={"data": True}), MASTERS),
    (config_map({**aws_auth(ci="system:masters"), "metadata": [{"name": "notes"}]}), None),
    (change("kubernetes_manifest", {"manifest": {**aws_auth(ci="system:masters"), "metadata": {"name": "aws-auth"}}}),
     MASTERS),
    (change("aws_eks_access_entry", {"principal_arn": "ci", "kubernetes_groups": ["system:masters"]}), MASTERS),
    (change("aws_eks_access_entry", {"principal_arn": "ci", "kubernetes_groups": None}), None),
])
def test_a_change_breaks_only_the_policy_that_it_should(failures, resource, broken):
    failed = failures({"planned_values": {}, "resource_changes": [resource]})
    assert list(failed) == ([broken] if broken else [])
    assert all(resource["address"] in message for message in failed.values())


def test_an_empty_plan_passes_and_a_state_file_does_not(failures):
    assert failures({"planned_values": {}}) == {}
    assert set(failures({"values": {}})) == {ENDPOINTS, MASTERS}


def test_the_packs_own_tests_pass(usher, root):
    done = subprocess.run([usher, "test", root / "policies/terraform"], capture_output=True, text=True)
    assert "4 tests passed and 0 tests failed" in done.stdout, done.stdout + done.stderr
