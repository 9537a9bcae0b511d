"""Samples of `make conversion`."""

import json
import subprocess

from cli_suites_test import HERE, run


def test_a_conversion_treats_perturbed_resources_as_its_original_does(usher, suites):
    assert "\n0 different" in run(HERE / "conversion.py", "perturbed", f"--usher={usher}", "--every=10",
                                  "--resources=100",
                                  "--least=1000")


def test_an_api_server_gives_the_verdicts_of_the_original(usher, suites, program):
    program("kube-apiserver")
    assert "\n0 different" in run(HERE / "conversion.py", "native", f"--usher={usher}", "--every=25", "--least=20")


def test_kyverno_runs_what_is_written(usher, suites, program):
    program("kyverno")
    assert "0 refused, 0 wrong" in run(suites.parent / "tools" / "convert-cases", usher, "policies/best-practices/add-")


def test_kyverno_accepts_the_types_that_are_written(usher, program, tmp_path):
    """Its checker is stricter than the proof's: about a default's type, and a loop over a reply."""
    program("kyverno")
    is_a = {"key": "{{ others }}", "operator": "AnyIn", "value": ["a"]}
    rules = [{"validate": {"pattern": {"spec": {"containers": [{"resources": {"limits": {"cpu": "<=4"}}}]}}}},
             {"validate": {"deny": {}}, "exclude": {"any": [{"roles": ["dev:editor"]}]}},
             {"preconditions": {"all": [{"key": "{{ request.name }}", "operator": "Equals", "value": "b"}]},
              "context": [{"name": "others", "apiCall": {"urlPath": "/api/v1/pods",
                                                         "jmesPath": "items[].metadata.name"}}],
              "validate": {"deny": {"conditions": {"all": [is_a]}}}}]
    match = {"any": [{"resources": {"kinds": ["Pod"]}}]}
    (tmp_path / "policy.yaml").write_text(json.dumps({
        "apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "p"},
        "spec": {"background": False, "rules": [{"name": f"r{i}", "match": match, **rule}
                                                for i, rule in enumerate(rules)]}}))
    (tmp_path / "pod.yaml").write_text(json.dumps({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"},
        "spec": {"containers": [{"name": "c", "image": "a", "resources": {"limits": {"cpu": 2}}}]}}))
    subprocess.run([usher, "convert", "policy.yaml", "-o", "out"], cwd=tmp_path, check=True)
    done = subprocess.run(["kyverno", "apply", "out", "-r", "pod.yaml"], cwd=tmp_path, capture_output=True, text=True)
    assert "fail: 1, warn: 0, error: 0" in done.stdout, done.stdout + done.stderr
