"""Small policies and objects for tests that are about the server, not the language."""

DENY = {"validate": {"failureAction": "Enforce", "message": "not here", "deny": {}}}


def policy(name, kinds, rule=DENY, namespace=None, names=("bad*",), operations=("CREATE", "UPDATE"), **spec):
    """One rule for objects with these names: a ClusterPolicy, or with `namespace` a Policy."""
    resources = {"kinds": list(kinds), "names": list(names), "operations": list(operations)}
    return {
        "apiVersion": "kyverno.io/v1", "kind": "Policy" if namespace else "ClusterPolicy",
        "metadata": {"name": name, **({"namespace": namespace} if namespace else {})},
        "spec": {"background": False, **spec,
                 "rules": [{"name": "rule", "match": {"any": [{"resources": resources}]}, **rule}]},
    }


def named(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def config_map(name):
    return named("v1", "ConfigMap", name)


def conditions(expression):
    return {"matchConditions": [{"name": "only", "expression": expression}]}
