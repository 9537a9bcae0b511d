"""Builders for the tests of reports, `usher scan` and `usher impact`."""

NEEDS_TEAM = {"message": "needs a team", "pattern": {"metadata": {"labels": {"team": "?*"}}}}


def rule(*namespaces, name="team", kinds=("ConfigMap",), match=None, **parts):
    """A rule for the objects named app-* in these namespaces. It audits the label `team`, unless told otherwise."""
    resources = {"kinds": list(kinds), "names": ["app-*"], **({"namespaces": list(namespaces)} if namespaces else {}),
                 **(match or {})}
    body = {} if {"validate", "mutate", "generate"} & set(parts) else {"validate": NEEDS_TEAM}
    return {"name": name, "match": {"any": [{"resources": resources}]}, **body, **parts}


def policy(*rules, name="labels", **spec):
    return {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy",
            "metadata": {"name": name, "annotations": {"policies.kyverno.io/severity": "high"}},
            "spec": {"rules": list(rules), **spec}}


def exception(name, namespace, **spec):
    """Spares the ConfigMap `name` the default rule."""
    return {"apiVersion": "kyverno.io/v2", "kind": "PolicyException",
            "metadata": {"name": name, "namespace": namespace},
            "spec": {"exceptions": [{"policyName": "labels", "ruleNames": ["team"]}],
                     "match": {"any": [{"resources": {"kinds": ["ConfigMap"], "names": [name]}}]}, **spec}}


def config_map(name, **labels):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": labels}}


def reports(cluster, namespace):
    """By the name of their resource."""
    return {report["scope"]["name"]: report for report in cluster.api.items("PolicyReport", namespace)}


def verdicts(cluster, namespace):
    return {name: {row["rule"]: row["result"] for row in report["results"]}
            for name, report in reports(cluster, namespace).items()}
