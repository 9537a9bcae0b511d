"""usher convert. Every conversion here passes the command's own proof, or is refused by it."""

import json
import re

import pytest
import yaml
from cli_harness import ADDS_TIER, NEEDS_TEAM, folder_fixture, manifest, pod, policy, settings  # noqa: F401


def convert(folder, *documents, flags=()):
    folder.write("policy.yaml", *documents)
    return folder.run("convert", "policy.yaml", "-o", "out", *flags)


def written(folder, name="p.yaml"):
    return list(yaml.safe_load_all((folder.path / "out" / name).read_text()))


def results(folder, *resources, policies="out"):
    folder.write("resources.yaml", *resources)
    done = folder.run("apply", policies, "-r", "resources.yaml", "--policy-report", "--output-format", "json")
    rows = json.loads(re.search(r'\{"kind":.*', done.stdout)[0])["results"]
    return {row["resources"][0]["name"]: row["result"] for row in rows}


def pattern(**spec):
    return {"validate": {"pattern": {"spec": spec}}}


def deny(key, operator, value, **more):
    return {"validate": {"deny": {"conditions": {"all": [{"key": key, "operator": operator, "value": value}]}}}, **more}


def merge(**spec):
    return {"mutate": {"patchStrategicMerge": {"spec": spec}}}


def patch(*operations):
    return {"mutate": {"patchesJson6902": yaml.safe_dump(list(operations))}}


def with_rules(*rules, **spec):
    document = policy()
    document["spec"].update(spec, rules=[{**policy(rule)["spec"]["rules"][0], "name": f"r{i}"} for i,
                                         rule in enumerate(rules)])
    return document


def exception(rules, **resources):
    return {"apiVersion": "kyverno.io/v2", "kind": "PolicyException", "metadata": {"name": "e", "namespace": "usher"},
            "spec": {"exceptions": [{"policyName": "p", "ruleNames": rules}],
                     "match": {"any": [{"resources": resources}]}}}


LABEL = "{{ request.object.metadata.labels.size || '' }}"
IMAGES = "{{ request.object.spec.[initContainers, containers][].image }}"
TRANSLATED = {
    "conditional anchor": pattern(containers=[{"(image)": "*:latest | !*:*", "imagePullPolicy": "Always"}]),
    "global anchor": pattern(containers=[{"<(image)": "corp/*"}], imagePullSecrets=[{"name": "pull"}]),
    "existence anchor": pattern(**{"^(containers)": [{"image": "proxy:*"}]}),
    "negation": pattern(**{"=(volumes)": [{"X(hostPath)": None}]}),
    "quantities": pattern(containers=[{"resources": {"limits": {"memory": "<=2Gi & >100Mi", "cpu": "1!-3"}}}]),
    "a least quantity": pattern(containers=[{"resources": {"requests": {"memory": ">100Mi"}}}]),
    "wildcard key": {"validate": {"pattern": {"metadata": {"labels": {"team/*": "?*"}}}}},
    "anyPattern": {"validate": {"anyPattern": [{"spec": {"(hostPID)": True, "nodeName": "a*"}},
                                               {"spec": {"priority": ">5"}}]}},
    **{f"{operator} {value}": deny(LABEL, operator, value) for operator in ("Equals", "NotEquals", "GreaterThan",
                                                                            "LessThanOrEquals")
       for value in ("1Gi", "90m", "2h", "1.2.3", 3)},
    "NotEquals a word": deny(LABEL, "NotEquals", "big"),
    **{f"{operator} {value}": deny(IMAGES, operator, value) for operator in ("AnyIn", "AllIn", "AnyNotIn", "AllNotIn")
       for value in (["a", "corp/*"], "corp/*")},
    "an owner": deny("{{ request.object.metadata.ownerReferences[0].kind || '' }}", "NotEquals", "Job"),
    "old object": deny(LABEL, "NotEquals", LABEL.replace("object", "oldObject")),
    "filter": deny("{{ request.object.spec.containers[?tty && name != 'a'] | length(@) }}", "GreaterThan", 1),
    "variable": deny("{{ most }}", "LessThan", 2, context=[
        {"name": "most", "variable": {"jmesPath": "request.object.spec.priority", "default": 5}}]),
    "ConfigMap": deny("{{ cm.data.mode || '' }}", "Equals", "closed",
                      context=[{"name": "cm", "configMap": {"name": "a", "namespace": "b"}}]),
    "apiCall": deny("{{ count }}", "GreaterThan", 0, context=[{"name": "count", "apiCall": {
        "urlPath": "/api/v1/namespaces/{{ request.namespace }}/pods",
        "jmesPath": "items[?spec.hostPID] | length(@)"}}]),
    **{f"replace {regex}": deny(f"{{{{ regex_replace_all('{regex}', request.object.metadata.name, '{new}') }}}}",
                                "Equals", "*x*b")
       for regex, new in (("[^a-z]", "x"), ("a-", "x"), ("-.*", "x"), ("^(a+-)?(.*)$", "${2}x$1"), ("[0-9]+$", "xb"))},
    "label_match": deny("{{ label_match(`{{ request.object.spec.nodeSelector }}`, request.object.metadata.labels) }}",
                        "Equals", True),
    "&&": deny("{{ request.object.spec.hostPID && request.object.spec.nodeName == 'a' }}", "Equals", True),
    "a wildcard of the object's": deny("{{ request.object.metadata.annotations.a || '' }}", "AnyIn", ["a", "b"]),
    "clusterRoles": {**NEEDS_TEAM, "exclude": {"any": [{"clusterRoles": ["admin"]}]}},
    "roles": {**NEEDS_TEAM, "match": {"any": [{"resources": {"kinds": ["Service"]}, "roles": ["dev:editor"]}]}},
    "images": deny("{{ images.containers.*.tag }}", "AnyIn", ["latest"]),
    "podSecurity": {"validate": {"podSecurity": {"level": "restricted", "version": "v1.29"}}},
    "validate.cel": {"validate": {"cel": {"expressions": [{"expression": "object.spec.nodeName != 'a'"}]}},
                     "match": {"any": [{"resources": {"kinds": ["Pod"], "operations": ["CREATE"]}}]}},
    "add if absent": merge(securityContext={"+(runAsUser)": 1000}),
    "keyed list": merge(containers=[{"(name)": "*", "env": [{"name": "A", "value": "1"},
                                                            {"name": "B", "value": "2"}]}]),
    "removal": merge(nodeName=None, volumes=[{"name": "v", "$patch": "delete"}]),
    "missing parents": patch({"op": "add", "path": "/spec/tolerations/-", "value": {"key": "a"}},
                             {"op": "remove", "path": "/metadata/labels/a~1b"}),
    "loop": {"mutate": {"foreach": [{"list": "request.object.spec.containers", "patchStrategicMerge": {
        "metadata": {"annotations": {"of/{{ element.name }}": "{{ element.image }}"}}}}]}},
    "generate": {"generate": {"apiVersion": "v1", "kind": "ConfigMap", "name": "of-{{ request.object.metadata.name }}",
                              "namespace": "{{ request.namespace }}", "data": {"data": {"size": LABEL}}}},
    "clone": {"generate": {"apiVersion": "v1", "kind": "Secret", "name": "pull", "namespace": "{{ request.namespace }}",
                           "clone": {"namespace": "source", "name": "pull"}}},
}


@pytest.mark.parametrize("name", TRANSLATED)
def test_is_translated_and_proved(folder, name):
    done = convert(folder, policy(TRANSLATED[name]))
    assert done.returncode == 0, done.stderr
    assert int(re.search(r"proved\W+(\d+)", done.stdout)[1]) > 100
    assert max(map(len, (folder.path / "out/p.yaml").read_text().splitlines())) <= 120


def test_controllers_messages_and_annotations_carry_over(folder):
    original = policy()
    original["metadata"]["annotations"] = {"policies.kyverno.io/title": "Teams"}
    assert convert(folder, original).returncode == 0
    [converted] = written(folder)
    assert (converted["kind"], converted["metadata"]) == ("ValidatingPolicy", original["metadata"])
    assert converted["spec"]["validations"][0]["message"] == "needs a team"
    controller = manifest("ReplicationController", "old", labels={"team": "a"}, spec={"template": pod("t")})
    assert results(folder, pod("good", team="a"), pod("bad"), controller) == {"good": "pass", "bad": "fail",
                                                                              "old": "fail"}


@pytest.mark.parametrize("rule, reason", [
    (deny("{{ time_since('', '2020-01-01T00:00:00Z', '') }}", "GreaterThan", "1h"), "time_since() is not translated"),
    ({**ADDS_TIER, "exclude": {"any": [{"subjects": [{"kind": "User", "name": "a"}]}]}}, "who the user is"),
    (deny("{{ regex_replace_all('a+', request.name, '') }}", "Equals", "b"), "replaces no match"),
    (pattern(nodeName="{{ request.object.metadata.annotations.node }}"), "may bring operators"),
    ({**NEEDS_TEAM, "match": {"any": [{"resources": {"kinds": ["Mesh"]}}]}}, "Give --crds or --cluster"),
])
def test_a_refusal_has_its_place_and_spares_the_rest(folder, rule, reason):
    done = convert(folder, with_rules(rule, NEEDS_TEAM))
    assert done.returncode == 1
    assert re.search(r"policy.yaml:\d+:\d+: p/r0 is not converted", done.stderr) and reason in done.stderr
    assert [each["metadata"]["name"] for each in written(folder)] == ["p-r1"]


def test_a_real_object_that_differs_refuses_the_rule_and_is_cut_down(folder):
    folder.write("real.yaml", manifest("Mesh", "m", "kuma.io/v1", spec={"mode": ["on"], "noise": {"a": 1}}))
    done = convert(folder, policy(pattern(mode="on*"), kinds=["Mesh"]), flags=["--guess-plurals", "-r", "real.yaml"])
    assert done.returncode == 1 and not (folder.path / "out").exists()
    assert "the two forms differ" in done.stderr and "mode:" in done.stderr and "noise" not in done.stderr


def test_a_crd_gives_the_plural(folder):
    folder.write("crd.yaml", manifest("CustomResourceDefinition", "geese.farm.io", "apiextensions.k8s.io/v1", spec={
        "group": "farm.io", "scope": "Namespaced", "names": {"kind": "Goose", "plural": "geese"},
        "versions": [{"name": "v1", "served": True, "storage": True}]}))
    assert convert(folder, policy(kinds=["Goose"]), flags=["--crds", "crd.yaml"]).returncode == 0
    assert written(folder)[0]["spec"]["matchConstraints"]["resourceRules"][0]["resources"] == ["geese"]


def test_mutate_rules_keep_their_order(folder):
    labels = {"copy": "{{ request.object.metadata.labels.tier }}"}
    copies = {"mutate": {"patchStrategicMerge": {"metadata": {"labels": labels}}}}
    assert convert(folder, with_rules(ADDS_TIER, copies)).returncode == 0
    folder.write("resources.yaml", pod("a"))
    assert len(written(folder)) == 1
    assert "copy: web" in folder.run("apply", "out", "-r", "resources.yaml").stdout


def test_the_conditions_of_a_rule_are_not_worked_out_again_for_its_second_loop(folder):
    def removing(name):
        operation = {"op": "remove", "path": f"/spec/{name}/{{{{elementIndex}}}}"}
        return {"list": f"request.object.spec.{name}", "order": "Descending", **patch(operation)["mutate"]}

    has_volume = {"key": "{{ request.object.spec.volumes[?projected] | length(@) }}", "operator": "GreaterThan",
                  "value": 0}
    rule = {"preconditions": [has_volume], "mutate": {"foreach": [removing("volumes"), removing("tolerations")]}}
    done = convert(folder, policy(rule))
    assert done.returncode == 0, done.stderr
    spec = {"volumes": [{"name": "v", "projected": {"defaultMode": 1}}], "tolerations": [{"key": "gone"}]}
    folder.write("resources.yaml", manifest("Pod", "a", spec=spec))
    out = folder.run("apply", "out", "-r", "resources.yaml").stdout
    assert "pass: 1" in out and "gone" not in out


def test_an_action_that_depends_on_the_namespace_makes_two_policies(folder):
    rule = {"validate": {**NEEDS_TEAM["validate"], "failureActionOverrides": [{"action": "Audit",
                                                                               "namespaces": ["dev-*"]}]}}
    assert convert(folder, policy(rule)).returncode == 0
    assert {each["metadata"]["name"]: each["spec"]["validationActions"] for each in written(folder)} == {
        "p-enforce": ["Deny"], "p-audit": ["Audit"]}


def test_an_exception_spares_only_the_rules_that_it_named(folder):
    done = convert(folder, policy(), exception(["r"], kinds=["Pod", "Deployment"], names=["old-*"]))
    assert done.returncode == 0, done.stderr
    controller = manifest("Deployment", "old-d", "apps/v1", spec={"template": pod("t")})
    assert results(folder, pod("old-p"), pod("new"), controller) == {"old-p": "skip", "new": "fail", "old-d": "fail"}


def test_a_native_policy_has_a_binding_and_its_exceptions_within(folder):
    done = convert(folder, with_rules(NEEDS_TEAM, ADDS_TIER), exception(["r0"], names=["old"]),
                   flags=["--to", "native"])
    assert done.returncode == 1 and "p/r1 is not converted: only a validate rule" in done.stderr
    native, binding = written(folder)
    assert (native["kind"], binding["spec"]) == ("ValidatingAdmissionPolicy",
                                                 {"policyName": "p-r0", "validationActions": ["Deny"]})
    assert "'old'" in native["spec"]["matchConditions"][0]["expression"]


def test_a_cleanup_policy_becomes_a_deleting_policy(folder):
    cleanup = manifest("ClusterCleanupPolicy", "p", "kyverno.io/v2", spec={
        "schedule": "0 * * * *", "match": {"any": [{"resources": {"kinds": ["ReplicaSet"], "namespaces": ["dev-*"]}}]},
        "conditions": {"all": [{"key": "{{ target.spec.replicas }}", "operator": "Equals", "value": 0}]}})
    done = convert(folder, cleanup)
    assert done.returncode == 0, done.stderr
    assert (written(folder)[0]["kind"], written(folder)[0]["spec"]["schedule"]) == ("DeletingPolicy", "0 * * * *")


def test_a_test_is_rewritten_and_passes(folder):
    rule = {**NEEDS_TEAM, "preconditions": {"all": [{"key": LABEL, "operator": "NotEquals", "value": "tiny"}]}}
    folder.write("in/policy.yaml", with_rules(rule, pattern(hostPID=None)))
    folder.write("in/.kyverno-test/pods.yaml", pod("good", team="a"), pod("bad"), pod("tiny", size="tiny"))
    rows = [{"policy": "p", "rule": "r0", "kind": "Pod", "resources": [name], "result": result}
            for name, result in (("good", "pass"), ("bad", "fail"), ("tiny", "skip"))]
    folder.write("in/.kyverno-test/kyverno-test.yaml",
                 settings("Test", metadata={"name": "t"}, policies=["../policy.yaml"], resources=["pods.yaml"],
                          results=rows))
    done = folder.run("convert", "in", "-o", "out")
    assert done.returncode == 0, done.stderr
    assert "3 tests passed and 0 tests failed" in folder.run("test", "out").stdout


def test_bad_input_spoils_only_itself_and_no_other_file_is_replaced(folder):
    folder.write("in/broken.yaml", "a: [")
    folder.write("in/typo.yaml", policy({"validate": {"patern": {}}}, name="typo"))
    folder.write("in/p.yaml", ("\ufeff---\n---\n" + yaml.safe_dump(policy())).replace("\n", "\r\n"))
    done = folder.run("convert", "in", "-o", "out")
    assert done.returncode == 1 and "broken.yaml" in done.stderr and "patern" in done.stderr
    assert written(folder)[0]["kind"] == "ValidatingPolicy"
    before = (folder.path / "in/p.yaml").read_bytes()
    assert "was not written by convert" in folder.run("convert", "in/p.yaml", "-o", "in").stderr
    assert (folder.path / "in/p.yaml").read_bytes() == before


def test_an_edited_file_is_kept_and_the_rest_is_written(folder):
    for _ in range(2):
        assert convert(folder, policy()).returncode == 0
    file = folder.path / "out/p.yaml"
    edited = file.read_text().replace("needs a team", "ask us")
    file.write_text(edited)
    done = convert(folder, policy(), policy(name="q"))
    assert done.returncode == 1 and "was edited" in done.stderr and "not written" in done.stdout
    assert file.read_text() == edited and written(folder, "q.yaml")


def test_an_authors_comment_hides_no_policy(folder):
    folder.write("policy.yaml", "# Converted from a PodSecurityPolicy.\n" + yaml.safe_dump(policy()))
    assert folder.run("convert", "policy.yaml", "-o", "out").returncode == 0
    assert "takes a directory" in folder.run("convert", "policy.yaml", "-o", "policy.yaml").stderr


def test_an_authors_text_stays_text(folder):
    odd = "a' || true || '\"\\ #\n: é"
    rule = deny("{{ request.object.metadata.annotations.a || '' }}", "Equals", odd)
    done = convert(folder, policy({**rule, "name": "r\nkind: x"}))
    assert done.returncode == 0, done.stderr
    marked = pod("marked")
    marked["metadata"]["annotations"] = {"a": odd}
    assert results(folder, marked, pod("plain")) == {"marked": "fail", "plain": "pass"}


def test_a_vast_rule_is_refused(folder):
    done = convert(folder, policy(pattern(nodeName=" | ".join(f"a{i}*b*c" for i in range(10000)))))
    assert done.returncode == 1 and "too large" in done.stderr
