"""lint and explain on the public suites. Run with -s for the figures."""

import json
import random
import re
import runpy
import string
import subprocess
from collections import Counter

import yaml


def lint(usher, *args):
    done = subprocess.run([usher, "lint", "--output-format=json", *args], capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["findings"]


def test_the_library_has_no_error_but_what_usher_refuses(usher, suites):
    library = suites / "policies"
    for definitions in ([], ["--crds", library / ".chainsaw/crds"]):
        found = lint(usher, library, *definitions)
        print(Counter((each["severity"], each["code"]) for each in found))
        assert [each for each in found if each["severity"] == "error" and each["code"] != "unsupported"] == []
        assert {"repeated-append", "replaced-list"} <= {each["code"] for each in found}


def builtin_kinds(root):
    return set(re.findall(r"^resource \S+ (\w+)", (root / "engine/kube/builtin_kinds.txt").read_text(), re.M))


# Their keys are the user's own words, so none is a misspelling.
FREE_FORM = {"labels", "annotations", "matchLabels", "nodeSelector", "data", "stringData", "parameters",
             "hard", "volumeAttributes"}


def field_names(tree):
    """Each (map, key) in a pattern whose key names a field."""
    for item in tree if isinstance(tree, list) else []:
        yield from field_names(item)
    for key, value in tree.items() if isinstance(tree, dict) else []:
        name = re.fullmatch(r"[=X^<+]?\(?([A-Za-z0-9]+)\)?", str(key))
        if name:
            yield tree, key
        if name and name[1] not in FREE_FORM:
            yield from field_names(value)


def patterns(owner):
    return [owner.get("pattern"), owner.get("anyPattern"), *(patterns(entry) for entry in owner.get("foreach") or [])]


def misspelt(key, chance):
    """With one letter dropped, doubled, replaced, swapped with the next or in the other case."""
    start, end = re.search(r"[A-Za-z0-9]+(?=\)?$)", key).span()
    while True:
        at = chance.randrange(start, end)
        pair = key[at:min(at + 2, end)]
        changed = chance.choice([pair[1:], pair[0] + pair, chance.choice(string.ascii_lowercase) + pair[1:], pair[::-1],
                                 pair[0].swapcase() + pair[1:]])
        if changed != pair:
            return key[:at] + changed + key[at + len(pair):]


def test_a_misspelt_field_in_the_librarys_patterns_is_caught(usher, suites, root, tmp_path):
    chance, builtin, made = random.Random(1), builtin_kinds(root), {}
    for path in sorted((suites / "policies").glob("[a-z]*/**/*.yaml")):
        hidden = any(part.startswith(".") for part in path.relative_to(suites).parts)
        for document in [] if hidden else yaml.load_all(path.read_text(), yaml.CSafeLoader):
            is_policy = document and document.get("kind") in ("ClusterPolicy", "Policy")
            for rule in document["spec"].get("rules", []) if is_policy else []:
                match = rule["match"]
                kinds = {kind for part in match.get("any") or match.get("all") or [match]
                         for kind in part["resources"]["kinds"]}
                if not all(set(kind.split("/")) & builtin for kind in kinds):
                    continue
                for owner, key in list(field_names(patterns(rule.get("validate", {})))):
                    wrong = misspelt(key, chance)
                    owner[wrong] = owner.pop(key)
                    case = tmp_path / f"{len(made)}.json"
                    case.write_text(json.dumps({**document, "spec": {**document["spec"], "rules": [rule]}}))
                    made[str(case)] = (re.search(r"\w+(?=\)?$)", wrong)[0], path.name)
                    owner[key] = owner.pop(wrong)
    caught = {each["file"] for each in lint(usher, tmp_path)
              if each["code"] == "unknown-field" and f'"{made[each["file"]][0]}"' in each["message"]}
    print(f"{len(caught)} of {len(made)} caught; missed: {[made[case] for case in made.keys() - caught]}")
    assert len(made) > 400 and len(caught) >= 0.95 * len(made)


def test_explain_gives_the_verdicts_of_apply(usher, suites):
    conform = runpy.run_path(str(suites.parent / "tools/conform"))
    compared, differing = Counter(), []
    for line in (suites / "answers.jsonl").read_text().splitlines():
        answer = json.loads(line)
        folder = suites / answer["case"]
        test = yaml.load((folder / "kyverno-test.yaml").read_text(), conform["Loader"])
        inputs = [*test["policies"],
                  *(word for key, flag in conform["LIST_FLAGS"].items()
                    for path in test.get(key) or [] for word in (flag, path)),
                  *(word for key, flag in conform["FILE_FLAGS"].items() if test.get(key) for word in (flag, test[key]))]
        applied = conform["run"]([usher, "apply", *inputs, "--policy-report", "--output-format=json"], folder)
        explained = conform["run"]([usher, "explain", *inputs, "--output-format=json"], folder)
        wanted = [row[:6] for row in conform["report_rows"](applied.stdout) or []]
        got = sorted([rule["policy"], rule["rule"], request["kind"], request["namespace"] or "default", request["name"],
                      result["result"]]
                     for request in json.loads(explained.stdout or "{}").get("requests", [])
                     for rule in request["rules"] for result in rule["results"])
        # For the CEL kinds a report mostly names no rule, and keeps the stray namespace of a cluster-wide policy.
        if answer["group"] != "classic":
            got, wanted = (sorted([row[0].split("/")[-1], *row[2:]] for row in rows) for rows in (got, wanted))
        if (got, explained.returncode) != (wanted, applied.returncode):
            differing.append((answer["case"], got, wanted))
        compared.update(cases=1, with_verdicts=bool(wanted), verdicts=len(wanted))
    print(compared)
    assert not differing, differing
    assert compared["with_verdicts"] >= 250
