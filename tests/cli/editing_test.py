"""What helps while policies are edited: the JSON Schemas, shell completion and the pre-commit hooks."""

import json
import os
import subprocess

import jsonschema
import pytest
import yaml
from cli_harness import folder_fixture, policy, settings  # noqa: F401


@pytest.fixture(name="validators", scope="module")
def validators_fixture(root):
    schemas = {name: json.loads((root / f"schemas/editor/{name}.schema.json").read_text())
               for name in ("policy", "test")}
    for schema in schemas.values():
        jsonschema.Draft7Validator.check_schema(schema)
    return {name: jsonschema.Draft7Validator(schema) for name, schema in schemas.items()}


def test_the_schemas_are_current(root, tmp_path):
    subprocess.run([root / "scripts/make-schemas", tmp_path], check=True)
    assert ({path.name: path.read_text() for path in tmp_path.iterdir()}
            == {path.name: path.read_text() for path in (root / "schemas/editor").iterdir()}), "run `make manifests`"


def test_the_schemas_take_the_packs_and_their_tests(root, validators):
    checked = {"policy": 0, "test": 0}
    for path in (root / "policies").rglob("*.yaml"):
        for document in filter(None, yaml.load_all(path.read_text(), yaml.CSafeLoader)):
            for name, validator in validators.items():
                if document.get("apiVersion") in validator.schema["properties"]["apiVersion"]["enum"]:
                    assert [error.message for error in validator.iter_errors(document)] == [], path
                    checked[name] += 1
    assert min(checked.values()) >= 3


@pytest.mark.parametrize("name, document, words", [
    ("policy", policy({"validate": {"patern": {}}}), "'patern' was unexpected"),
    ("policy", policy({"validate": {"foreach": [{"foreach": [{"lsit": "a"}]}]}}), "'lsit' was unexpected"),
    ("policy", policy({"validate": {"failureAction": "enforce"}}), "'enforce' is not one of"),
    ("policy", {**policy(), "apiVersion": "kyverno.io/v2"}, "'kyverno.io/v2' is not one of"),
    ("test", settings("Test", results=[{"policy": "p"}]), "'result' is a required property")])
def test_the_schemas_refuse_a_slip(validators, name, document, words):
    (error,) = validators[name].iter_errors(document)
    assert words in error.message


def run_with(usher, *command, **options):
    environment = {**os.environ, "PATH": f"{usher.parent}:{os.environ['PATH']}", **options.pop("env", {})}
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


# Each loads the script, and prints what it offers for the line in $LINE. zsh's own completers run only in its editor.
SHELLS = {
    "bash": 'source <(usher completion bash); read -ra COMP_WORDS <<<"$LINE"; [[ $LINE == *" " ]] && COMP_WORDS+=("");'
            'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); $(complete -p usher | grep -o "_usher");'
            'printf "%s\n" "${COMPREPLY[@]}"',
    "zsh": 'compdef() { completer=$1 }; _files() { }; _describe() { print -l -- ${${(P)2}%%:*} };'
           'source <(usher completion zsh); words=("${(@s: :)LINE}"); CURRENT=$#words; $completer',
    "fish": "usher completion fish | source; complete -C $LINE | cut -f1",
}


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("line, offered", [
    ("usher li", ["lint"]), ("usher lint a --str", ["--strict"]), ("usher help jp qu", ["query"]),
    ("usher lint --output-format ", ["json", "sarif", "text"]), ("usher explain --review ", [])])
def test_completion(usher, program, tmp_path, tmp_path_factory, shell, line, offered):
    home = {"HOME": str(tmp_path_factory.getbasetemp()), "LINE": line}
    done = run_with(usher, program(shell), "-c", SHELLS[shell], env=home, cwd=tmp_path)
    assert (sorted(done.stdout.split()), done.stderr) == (offered, "")


def test_the_pre_commit_hooks(folder, usher, root, program, tmp_path_factory):
    hooks = yaml.safe_load((root / ".pre-commit-hooks.yaml").read_text())
    folder.write(".pre-commit-config.yaml", {"repos": [{"repo": "local", "hooks": hooks}]})
    folder.write("chart/pod.yaml", "{{- if .Values.on }}\nkind: Pod\n")
    home = {"PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("pre-commit"))}

    def commit():
        script = f"git init -q . && git add -A && {program('pre-commit')} run"
        return run_with(usher, "sh", "-c", script, cwd=folder.path, env=home)

    run_with(usher, program("pre-commit"), "validate-manifest", root / ".pre-commit-hooks.yaml", env=home, check=True)
    assert commit().stdout.count("Passed") == 2
    folder.write("policy.yaml", policy(kinds=["pod"]))
    folder.write("kyverno-test.yaml", settings("Test", policies=["policy.yaml"], resources=["resources.yaml"],
                                               results=[{"policy": "p", "rule": "r", "result": "pass"}]))
    done = commit()
    assert done.returncode == 1 and done.stdout.count("- exit code: 1") == 2 and "[unknown-kind]" in done.stdout
