"""`usher impact` on manifests. tests/e2e/scan_test.py has it on a cluster."""

import json

from cli_harness import ADDS_TIER, NEEDS_TEAM, folder_fixture, pod, policy, shows  # noqa: F401

AUDITS_TEAM = {"validate": {**NEEDS_TEAM["validate"], "failureAction": "Audit"}}
EFFECTS = ("newlyDenied", "newlyAllowed", "mutatedDifferently", "newlyFailing", "newlyPassing")


def impact(folder, old, new, *args):
    folder.write("old.yaml", *old or [""])
    folder.write("new.yaml", *new or [""])
    return folder.run("impact", "old.yaml", "new.yaml", "-r", "resources.yaml", *args)


def effects(folder, old, new):
    done = impact(folder, old, new, "--format=json")
    found = json.loads(done.stdout)
    return done.returncode, {effect: [group["owner"] for group in found[effect]] for effect in EFFECTS if found[effect]}


def test_each_effect(folder):
    enforced, audited = [policy()], [policy(AUDITS_TEAM)]
    assert effects(folder, enforced, enforced) == (0, {})
    assert effects(folder, audited, enforced) == (1, {"newlyDenied": ["Pod/bad"]})
    assert effects(folder, enforced, audited) == (0, {"newlyAllowed": ["Pod/bad"]})
    assert effects(folder, [], audited) == (0, {"newlyFailing": ["Pod/bad"]})
    assert effects(folder, audited, []) == (0, {"newlyPassing": ["Pod/bad"]})
    assert effects(folder, enforced, [*enforced, policy(name="again")]) == (0, {"newlyFailing": ["Pod/bad"]})


def test_an_exception_or_a_mutation_can_let_a_resource_in(folder):
    exception = {"apiVersion": "kyverno.io/v2", "kind": "PolicyException", "metadata": {"name": "e"}, "spec": {
        "exceptions": [{"policyName": "p", "ruleNames": ["r"]}], "match": {"any": [{"resources": {"kinds": ["Pod"]}}]}}}
    assert effects(folder, [policy()], [policy(), exception]) == (0, {"newlyAllowed": ["Pod/bad"]})
    fills_in = policy({"mutate": {"patchStrategicMerge": {"metadata": {"labels": {"+(team)": "none"}}}}}, name="z")
    assert effects(folder, [policy()], [policy(), fills_in]) == (
        0, {"newlyAllowed": ["Pod/bad"], "mutatedDifferently": ["Pod/bad"]})


def test_a_mutation_shows_the_old_and_the_new_value(folder):
    other = {"mutate": {"patchStrategicMerge": {"metadata": {"labels": {"tier": "db"}}}}}
    found = json.loads(impact(folder, [policy(ADDS_TIER)], [policy(other)], "--format=json").stdout)
    assert found["mutatedDifferently"][0]["reasons"] == [{"path": "/metadata/labels/tier", "message": '"web" -> "db"'}]


def test_random_values_are_no_difference(folder):
    random = policy({"mutate": {"patchStrategicMerge": {"metadata": {"labels": {"id": "{{ random('[a-z]{9}') }}"}}}}})
    assert effects(folder, [random], [random]) == (0, {})


def test_a_changed_rule_that_needs_a_user_is_named_and_not_guessed_at(folder):
    done = impact(folder, [], [policy(shows("request.userInfo.username"))])
    assert done.returncode == 0
    assert "no change" in done.stdout
    assert "### Changed, and not compared\n\n- `rule p/r: it depends on who makes the request`" in done.stdout


def test_markdown_groups_by_owner_and_keeps_text_as_text(folder):
    pods = [pod(f"web-{index}", "shop") for index in range(3)]
    for each in pods:
        each["metadata"].update(annotations={"note": "a|b ``@team`` <img>\n# c"}, ownerReferences=[
            {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web", "controller": True}])
    folder.write("resources.yaml", *pods)
    lines = impact(folder, [], [policy(shows("request.object.metadata.annotations.note"))]).stdout.splitlines()
    assert lines[2] == "Of 3 resources compared: **3 newly denied**."
    assert lines[-1] == "| `shop` | `StatefulSet/web` | 3 `Pod` | `p/r`: ``` <a\\|b ``@team`` <img> # c> ``` |"


def test_markdown_fits_a_comment_however_much_changes(folder):
    folder.write("resources.yaml", *(pod(f"pod-{index}") for index in range(2000)))
    text = impact(folder, [], [policy(), policy(ADDS_TIER, name="m"), policy(AUDITS_TEAM, name="a")]).stdout
    assert len(text) < 65536
    assert "**2000 newly denied**" in text and "more, which `--format json` lists" in text
