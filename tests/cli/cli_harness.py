"""Small policies and resources, and a folder to run the command line in."""

import json
import subprocess

import pytest
import yaml

NEEDS_TEAM = {"validate": {"failureAction": "Enforce", "message": "needs a team",
                           "pattern": {"metadata": {"labels": {"team": "?*"}}}}}
ADDS_TIER = {"mutate": {"patchStrategicMerge": {"metadata": {"labels": {"tier": "web"}}}}}


def policy(rule=NEEDS_TEAM, kinds=("Pod",), name="p", **match):
    rule = {"name": "r", "match": {"any": [{"resources": {"kinds": list(kinds), **match}}]}, **rule}
    return {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": name},
            "spec": {"background": False, "rules": [rule]}}


def shows(expression, *context):
    """A rule that always fails, with the value of `expression` for its message."""
    rule = {"validate": {"failureAction": "Enforce", "allowExistingViolations": False, "deny": {},
                         "message": f"<{{{{ {expression} }}}}>"}}
    return {**rule, "context": list(context)} if context else rule


def manifest(kind, name, api_version="v1", namespace=None, labels=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}),
                **({"labels": labels} if labels else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def pod(name, namespace=None, **labels):
    return manifest("Pod", name, "v1", namespace, labels, spec={"containers": [{"name": "c", "image": "app"}]})


def settings(kind, **fields):
    return {"apiVersion": "cli.kyverno.io/v1alpha1", "kind": kind, **fields}


def as_yaml(*documents):
    return yaml.safe_dump_all(json.loads(json.dumps(documents)), sort_keys=False)


class Folder:
    def __init__(self, binary, path):
        self.binary = binary
        self.path = path

    def write(self, name, *documents):
        """Takes objects, or one piece of text or bytes."""
        content = documents[0] if isinstance(documents[0], (str, bytes)) else as_yaml(*documents)
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def run(self, *args, stdin=""):
        return subprocess.run([self.binary, *args], cwd=self.path, input=stdin, capture_output=True, text=True)

    def apply(self, *args, stdin=""):
        return self.run("apply", "policy.yaml", "-r", "resources.yaml", *args, stdin=stdin)

    def rows(self, *args):
        done = self.apply("--policy-report", "--output-format=json", *args)
        assert done.stdout, done.stderr
        return [row for line in done.stdout.splitlines() for row in json.loads(line)["results"]]

    def verdicts(self, *args):
        return {row["resources"][0]["name"]: row["result"] for row in self.rows(*args)}

    def shown(self, *args):
        """What the rules made by shows() saw."""
        return [row["message"].strip("<>") for row in self.rows(*args)]


@pytest.fixture(name="folder")
def folder_fixture(usher, tmp_path):
    """Starts with policy.yaml, which needs a team, and resources.yaml: the Pods "good" and "bad"."""
    folder = Folder(usher, tmp_path)
    folder.write("policy.yaml", policy())
    folder.write("resources.yaml", pod("good", team="shop"), pod("bad"))
    return folder
