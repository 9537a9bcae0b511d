"""`apply` gives a manifest the request that an API server would send, and says what it could not check."""

import json

import pytest
import yaml
from cli_harness import ADDS_TIER, as_yaml, folder_fixture, manifest, pod, policy, settings, shows  # noqa: F401

LIVE = {"namespaceSelector": {"matchLabels": {"stage": "live"}}}
BUDGETS = {"name": "budgets", "apiCall": {
    "urlPath": "/apis/policy/v1/namespaces/{{ request.namespace }}/poddisruptionbudgets",
    "jmesPath": "items[].metadata.name"}}


def container(**fields):
    return manifest("Pod", "a", spec={"containers": [{"name": "c", "image": "app", **fields}]})


def deployment(name="web"):
    return manifest("Deployment", name, "apps/v1", "shop", spec={
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod("")["spec"]}})


@pytest.mark.parametrize("resource, expression, seen", [
    (container(env=None, ports=[], securityContext={}), "sort(keys(request.object.spec.containers[0]))",
     '["image","name","securityContext"]'),
    (container(resources={"limits": {"cpu": 0.5, "memory": "1024Mi", "a.io/gpu": 1}}),
     "values(request.object.spec.containers[0].resources.limits) | sort(@)", '["1","1Gi","500m"]'),
    (manifest("Pod", "a", labels={"empty": None}), "request.object.metadata.labels", '{"empty":""}'),
    (manifest("Secret", "a", data={"a": "eA==", "b": "eA=="}, stringData={"b": "z"}),
     "[request.object.data.a, request.object.data.b, request.object.stringData || 'none']", '["eA==","eg==","none"]'),
    (manifest("Namespace", "shop"), "[request.namespace, values(request.object.metadata.labels)]", '["shop",["shop"]]'),
    (manifest("PriorityClass", "a", "scheduling.k8s.io/v1", "stray"), "keys(request.object.metadata)", '["name"]'),
    (manifest("Ingress", "a", "networking.k8s.io/v1"), "[request.name, request.kind.kind, request.resource.resource]",
     '["a","Ingress","ingresses"]'),
])
def test_a_rule_sees_what_an_api_server_sends(folder, resource, expression, seen):
    folder.write("policy.yaml", policy(shows(expression), [resource["kind"]]))
    folder.write("resources.yaml", resource)
    assert folder.shown() == [seen]


def test_a_mutated_manifest_keeps_its_spelling(folder):
    written = [container(env=None, resources={"limits": {"cpu": 1}}), manifest("Secret", "s", stringData={"a": "b"})]
    folder.write("policy.yaml", policy(ADDS_TIER, ["Pod", "Secret"]))
    folder.write("resources.yaml", *written)
    for resource in written:
        resource["metadata"]["labels"] = {"tier": "web"}
    assert list(yaml.safe_load_all(folder.apply("--stdin").stdout)) == written


def test_the_objects_of_a_run_see_each_other_and_not_themselves(folder):
    folder.write("policy.yaml", policy(shows("budgets", BUDGETS), ["PodDisruptionBudget"]))
    folder.write("resources.yaml", *(manifest("PodDisruptionBudget", name, "policy/v1") for name in "ab"))
    assert folder.shown("-n", "shop") == ['["b"]', '["a"]']


def test_a_namespace_of_the_run_gives_its_labels_to_a_policy_in_it(folder):
    folder.write("policy.yaml", {**policy(**LIVE), "kind": "Policy"})
    folder.write("resources.yaml", pod("bad"), manifest("Namespace", "shop", labels={"stage": "live"}))
    assert folder.verdicts("-n", "shop") == {"bad": "fail"}


def test_changes_to_one_target_add_up(folder):
    rule = {"mutate": {"targets": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "log", "namespace": "default"}],
                       "patchStrategicMerge": {"data": {"{{ request.name }}": "seen"}}}}
    folder.write("policy.yaml", policy(rule))
    folder.write("target.yaml", manifest("ConfigMap", "log"))
    printed = list(yaml.safe_load_all(folder.apply("--target-resource", "target.yaml", "--stdin").stdout))
    assert printed[-1]["data"] == {"good": "seen", "bad": "seen"}


@pytest.mark.parametrize("fields, words", [
    ({"kind": "Service", "name": "a.b", "namespace": "shop"}, "its name may have"),
    ({"kind": "LimitRange", "name": "a", "namespace": "Shop"}, "no namespace can be called"),
    ({"kind": "ConfigMap", "name": "a", "namespace": "shop", "data": {"data": {"port": 80}}}, "data.port takes text"),
])
def test_a_generated_object_that_would_be_refused_is_an_error(folder, fields, words):
    folder.write("policy.yaml", policy({"generate": {"apiVersion": "v1", "data": {"spec": {}}, **fields}}))
    row = folder.rows()[0]
    assert row["result"] == "error" and words in row["message"]


def optional(entry):
    condition = {"key": "{{ given.flag || 'no' }}", "operator": "Equals", "value": "yes"}
    return policy({"context": [{"name": "given", **entry}], "validate": {"deny": {"conditions": [condition]}}})


@pytest.mark.parametrize("files, args, place, words", [
    ({"policy.yaml": optional({"apiCall": {"urlPath": "/api/v1/nodes"}})}, [], "policy.yaml:", "/api/v1/nodes"),
    ({"policy.yaml": optional({"globalReference": {"name": "flags"}})}, [], "policy.yaml:", "flags"),
    ({"policy.yaml": policy(**LIVE)}, [], "policy.yaml:", "what labels namespace default has"),
    ({"policy.yaml": policy(kinds=["Deplyoment"])}, [], "policy.yaml:", "did you mean Deployment"),
    ({"resources.yaml": manifest("StatefulSet", "a")}, [], "resources.yaml:2:", "StatefulSet in apps/v1"),
    ({"more.yaml": manifest("JsPolicy", "t", "policy.jspolicy.com/v1beta1")}, ["more.yaml"], "more.yaml:2:",
     "does not run"),
    ({"v.yaml": settings("Values", policies=[{"name": "q"}])}, ["-f", "v.yaml"], "v.yaml:4:", 'no policy is named "q"'),
    ({"v.yaml": settings("Values", policies=[{"name": "p", "resources": [{"name": "god"}]}])}, ["-f", "v.yaml"],
     "v.yaml:6:", 'did you mean "good"'),
    ({"policy.yaml": policy({"validate": {"pattern": {"spec": {"containers": [{"=(imagePullPolicy)": "Never"}]}}}})},
     [], "resources.yaml:", "an API server fills in defaults, after which p/r gives fail"),
])
def test_what_was_not_checked_is_said_and_fails_the_run(folder, files, args, place, words):
    folder.write("resources.yaml", pod("good", team="shop"))
    for name, content in files.items():
        folder.write(name, content)
    done = folder.apply(*args, "--format=json")
    assert done.returncode == 1 and json.loads(done.stdout)["complete"] is False
    assert any(line.startswith(f"Warning: {place}") and words in line for line in done.stderr.splitlines()), done.stderr
    assert folder.apply(*args, "--lenient").returncode == 0


def test_a_selector_on_the_name_label_needs_no_namespace(folder):
    folder.write("policy.yaml", policy(namespaceSelector={"matchLabels": {"kubernetes.io/metadata.name": "default"}}))
    assert folder.verdicts() == {"good": "pass", "bad": "fail"} and "incomplete" not in folder.apply().stderr


def test_a_policy_that_does_not_load_spoils_only_itself(folder):
    folder.write("typo.yaml", as_yaml(policy(name="q")).replace("pattern", "patern"))
    assert "pass: 1, fail: 1, warn: 0, error: 1" in folder.apply("typo.yaml").stdout


@pytest.mark.parametrize("document", [policy(), manifest("ValidatingPolicy", "p", "policies.kyverno.io/v1", spec={
    "matchConstraints": {"resourceRules": [
        {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}]},
    "validations": [{"expression": "false"}]})])
def test_an_exception_for_a_workload_covers_what_it_makes_and_no_more(folder, document):
    folder.write("policy.yaml", document)
    folder.write("resources.yaml", deployment())
    folder.write("e.yaml", folder.apply("--generate-exceptions").stdout)
    folder.write("resources.yaml", deployment(), deployment("web-2"), pod("web-1-a", "shop", app="web"),
                 pod("web-admin", "shop", app="admin"))
    assert folder.verdicts("-e", "e.yaml") == {"web": "skip", "web-2": "fail", "web-1-a": "skip", "web-admin": "fail"}


def test_a_finding_in_helms_output_points_at_its_template(folder):
    rendered = "".join(f"---\n# Source: app/templates/{name}.yaml\n{as_yaml(pod(name))}" for name in "ab")
    sarif = json.loads(folder.run("apply", "policy.yaml", "-r", "-", "--format=sarif", stdin=rendered).stdout)
    assert [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
            for result in sarif["runs"][0]["results"]] == ["app/templates/a.yaml", "app/templates/b.yaml"]


def test_a_line_of_a_secret_is_not_quoted(folder):
    folder.write("resources.yaml", "apiVersion: v1\nkind: Secret\nstringData:\n  password: sesame: x\n")
    done = folder.apply()
    assert "resources.yaml:4:" in done.stderr and "sesame" not in done.stderr


def test_validation_sees_a_mutation_as_an_api_server_decodes_it(folder):
    limits = {"spec": {"containers": [{"(name)": "*", "resources": {"limits": {"cpu": 0.5}}}]}}
    folder.write("policy.yaml", policy({"mutate": {"patchStrategicMerge": limits}}),
                 policy(shows("request.object.spec.containers[0].resources.limits.cpu"), name="q"))
    assert folder.shown()[-1] == "500m"


def test_a_change_beside_a_field_leaves_its_spelling(folder):
    patch = {"spec": {"containers": [{"name": "side", "image": "s"}, {"name": "c", "args": ["a"]}]}}
    folder.write("policy.yaml", policy({"mutate": {"patchStrategicMerge": patch}}))
    folder.write("resources.yaml", container(resources={"limits": {"cpu": 0.5}}))
    assert yaml.safe_load(folder.apply("--stdin").stdout)["spec"]["containers"][1] == {
        "name": "c", "image": "app", "resources": {"limits": {"cpu": 0.5}}, "args": ["a"]}


def test_an_item_with_no_name_keeps_its_spelling_when_it_moves(folder):
    patch = [{"op": "add", "path": "/spec/tolerations/0", "value": {"key": "new"}}]
    folder.write("policy.yaml", policy({"mutate": {"patchesJson6902": json.dumps(patch)}}))
    written = [{"key": "a", "value": None}, {"key": "b", "effect": None}]
    folder.write("resources.yaml", manifest("Pod", "a", spec={"tolerations": written}))
    assert yaml.safe_load(folder.apply("--stdin").stdout)["spec"]["tolerations"] == [{"key": "new"}, *written]


def test_a_target_among_the_resources_is_printed_once(folder):
    rule = {"mutate": {"targets": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "log", "namespace": "default"}],
                       "patchStrategicMerge": {"data": {"{{ request.name }}": "seen"}}}}
    folder.write("policy.yaml", policy(rule))
    folder.write("resources.yaml", pod("a"), manifest("ConfigMap", "log"), pod("b"))
    assert list(yaml.safe_load_all(folder.apply("--stdin").stdout)) == [
        pod("a"), manifest("ConfigMap", "log", data={"a": "seen", "b": "seen"}), pod("b")]


@pytest.mark.parametrize("document", [policy(**LIVE), policy(kinds=["pod"]), {**policy(), "metadata": {
    "name": "p", "annotations": {"pod-policies.kyverno.io/autogen-controllers": "Deployment,Statefulset"}}}])
def test_impact_says_what_it_could_not_check(folder, document):
    folder.write("new.yaml", document)
    done = folder.run("impact", "policy.yaml", "new.yaml", "-r", "resources.yaml")
    assert done.returncode == 2 and "Not checked" in done.stdout
