"""The CRDs in schemas/crds."""

import json
import subprocess

import pytest
import yaml
from harness import POLICY_KINDS, ROOT, ApiError, documents

CRDS = sorted((ROOT / "schemas/crds").glob("*.yaml"))


def policy(rule, version="v1"):
    return {"apiVersion": f"kyverno.io/{version}", "kind": "ClusterPolicy", "metadata": {"name": "sample"},
            "spec": {"rules": [{"name": "rule", "match": {"any": [{"resources": {"kinds": ["Pod"]}}]}, **rule}]}}


def lost(written, stored, path=""):
    """The paths in `written` that `stored` lacks or has changed."""
    if isinstance(written, dict) and isinstance(stored, dict):
        return [found for key, value in written.items() if value is not None
                for found in lost(value, stored.get(key), f"{path}.{key}")]
    if isinstance(written, list) and isinstance(stored, list) and len(written) == len(stored):
        return [found for pair in zip(written, stored) for found in lost(*pair, f"{path}[]")]
    return [] if written == stored else [path]


def test_the_crds_are_current(tmp_path):
    subprocess.run([ROOT / "scripts/make-crds", tmp_path], check=True)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_text() for path in CRDS}, "run `make manifests`"


@pytest.mark.parametrize("path", CRDS, ids=lambda path: path.stem)
def test_a_crd_fits_the_annotation_of_client_side_apply(path):
    assert len(json.dumps(*documents(path))) < 256 * 1024


@pytest.mark.parametrize("version", ["v1", "v2beta1"])
def test_defaults_are_kyvernos(idle_cluster, version):
    rule = {"context": [{"name": "pods", "apiCall": {"urlPath": "/api/v1/pods"}}], "validate": {"deny": {}}}
    spec = idle_cluster.api.create(policy(rule, version), dry_run=True)["spec"]
    [stored] = spec.pop("rules")
    assert spec == {"admission": True, "background": True, "emitWarning": False, "validationFailureAction": "Audit"}
    assert stored["skipBackgroundRequests"] is True
    assert stored["validate"]["allowExistingViolations"] is True
    assert stored["context"][0]["apiCall"]["method"] == "GET"


@pytest.mark.parametrize("rule", [
    {"validate": {"foreach": [{"list": "a", "foreach": [{"list": "b", "foreach": [{"list": "c", "deny": {}}]}]}]}},
    {"mutate": {"foreach": [{"list": "a", "foreach": [{"list": "b", "patchStrategicMerge": {"+(x)": 1}}]}]}},
    {"preconditions": [{"key": "a", "operator": "Equal", "value": [1]}], "validate": {"pattern": {"a": "?*"}}},
    {"validate": {"foreach": [{"list": "a", "preconditions": {"stray": 1}, "deny": {"conditions": {"stray": 1}}}]}},
    {"verifyImages": [{"attestors": [{"entries": [{"keys": {"publicKeys": "text"}}]}]}]},
    ], ids=["nested validate", "nested mutate", "condition list", "stray fields", "verifyImages"])
def test_loosely_typed_parts_are_stored_whole(idle_cluster, rule):
    assert lost(policy(rule), idle_cluster.api.create(policy(rule), dry_run=True)) == []


def test_a_wrong_value_is_refused(idle_cluster):
    with pytest.raises(ApiError, match="failureAction"):
        idle_cluster.api.create(policy({"validate": {"failureAction": "Block"}}), dry_run=True)


def test_nothing_is_pruned_from_the_public_library(idle_cluster, suites):
    checked = 0
    for path in sorted((suites / "policies").glob("[a-z]*/**/*.yaml")):
        if any(part.startswith(".") for part in path.relative_to(suites).parts):
            continue
        if "apiVersion: kyverno.io/" not in path.read_text():
            continue
        for item in yaml.load_all(path.read_text(), Loader=yaml.CSafeLoader):
            if item and item.get("kind") in POLICY_KINDS and item["apiVersion"].startswith("kyverno.io/"):
                stored = idle_cluster.api.create({**item, "metadata": {"name": "sample"}}, dry_run=True)
                assert lost(item["spec"], stored["spec"]) == [], path
                checked += 1
    assert checked > 200
