"""Builders for the tests of generate and mutate-existing rules."""

LABELLED = {"matchLabels": {"trigger": "yes"}}
NAME = "{{ request.object.metadata.name }}"
ITS_DATA = {"data": "{{ request.object.data }}"}


def config_map(name, data=None, **metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, **metadata}, "data": data or {}}


def trigger(name, data=None, **metadata):
    return config_map(name, data, labels={"trigger": "yes"}, **metadata)


def rule(namespace, name="make", operations=(), **parts):
    """A rule for the ConfigMaps that `trigger` makes in one namespace."""
    resources = {"kinds": ["ConfigMap"], "namespaces": [namespace], "selector": LABELLED}
    if operations:
        resources["operations"] = list(operations)
    return {"name": name, "match": {"any": [{"resources": resources}]}, **parts}


def makes(namespace, data=None, kind="ConfigMap", api_version="v1", name=NAME + "-made", **settings):
    """A rule's `generate`, synchronised unless told otherwise."""
    content = {"data": data} if data is not None else {}
    return {"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name, "synchronize": True,
            **content, **settings}


def policy(*rules, name="generate", annotations=None, **spec):
    return {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy",
            "metadata": {"name": name, "annotations": annotations or {}},
            "spec": {"background": False, "rules": list(rules), **spec}}


def records(cluster):
    return cluster.api.items("PendingTrigger", cluster.name)


def policy_errors(cluster, name="generate", namespace="default"):
    uid = cluster.api.get("ClusterPolicy" if namespace == "default" else "Policy.kyverno.io", name,
                          namespace)["metadata"]["uid"]
    return [event["message"] for event in cluster.api.items("Event", namespace)
            if event["reason"] == "PolicyError" and event["involvedObject"].get("uid") == uid]


def scanned(cluster, name="generate"):
    """Whether the leader has finished with the triggers that existed before the policy's present generation."""
    stored = cluster.api.get("ClusterPolicy", name)["metadata"]
    return any(ledger["spec"]["uid"] == stored["uid"] and ledger["spec"]["scannedGeneration"] == stored["generation"]
               for ledger in cluster.api.items("PolicyLedger", cluster.name))


def writes_besides_leases(cluster, since):
    """What usher wrote after its first `since` writes. A review asks a question, and stores nothing."""
    return [f"{event['verb']} {event['requestURI']}" for event in cluster.usher_writes()[since:]
            if event["objectRef"]["resource"] != "leases" and not event["objectRef"]["resource"].endswith("reviews")]
