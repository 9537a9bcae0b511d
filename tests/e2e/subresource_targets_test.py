"""A patch that is unsafe to repeat reaches a subresource once, whoever leads."""

import json

import pytest
from generating import policy, policy_errors, records, rule, trigger
from harness import eventually
from samples import named

ONE_MORE = {"op": "add", "path": "/spec/replicas", "value": "{{ add(target.spec.replicas, `1`) }}"}


def deployment(name, replicas=1):
    pod = {"metadata": {"labels": {"a": name}}, "spec": {"containers": [{"name": "c", "image": "i"}]}}
    return named("apps/v1", "Deployment", name, spec={
        "replicas": replicas, "paused": True, "selector": {"matchLabels": {"a": name}}, "template": pod})


def patches(cluster, namespace, subresource, names, operation, **settings):
    cluster.grant("apps", f"deployments/{subresource}")
    targets = [{"apiVersion": "apps/v1", "kind": f"Deployment/{subresource}", "namespace": namespace, "name": name}
               for name in names]
    return policy(rule(namespace, operations=["CREATE"],
                       mutate={"targets": targets, "patchesJson6902": json.dumps([operation]), **settings}))


def counts(cluster, namespace):
    return {item["metadata"]["name"]: item["spec"]["replicas"] for item in cluster.api.items("Deployment", namespace)}


def journal(cluster, namespace, name):
    """The Lease that has an entry for this Deployment, all its entries, and that one's key."""
    uid = cluster.api.get("Deployment", name, namespace)["metadata"]["uid"]
    for lease in cluster.api.items("Lease", cluster.name):
        entries = json.loads(lease["metadata"].get("annotations", {}).get("usher/journal", "{}"))
        for key in entries:
            if key.startswith(uid):
                return lease["metadata"]["name"], entries, key
    raise LookupError(name)


def is_done(cluster, namespace, name):
    _, entries, key = journal(cluster, namespace, name)
    return entries[key].get("done")


def kill_leader(cluster):
    cluster.replicas[0].kill()
    cluster.api.delete("Lease", "usher-leader", "usher")


@pytest.mark.parametrize("existing", [False, True])
def test_a_scale_is_not_patched_again_by_the_next_leader(cluster, namespace, existing):
    names = ["plain", "scaled-back", "died-after", "died-before"]
    cluster.apply([deployment(name) for name in names], namespace)
    if existing:
        cluster.api.create(trigger("a"), namespace)
    # The work stays for the last target, which is not there yet.
    cluster.apply_policies(patches(cluster, namespace, "scale", [*names, "late"], ONE_MORE,
                                   mutateExistingOnPolicyUpdate=existing))
    if not existing:
        cluster.api.create(trigger("a"), namespace)
    eventually(lambda: all(is_done(cluster, namespace, name) for name in names))
    kill_leader(cluster)
    assert counts(cluster, namespace) == dict.fromkeys(names, 2)

    # What a leader leaves that dies just after its write, or just before.
    for name in ("died-after", "died-before"):
        lease, entries, key = journal(cluster, namespace, name)
        entries[key] = {"work": entries[key]["work"], "trigger": entries[key]["trigger"], "from": 1}
        annotations = {"usher/journal": json.dumps(entries)}
        cluster.api.patch("Lease", lease, {"metadata": {"annotations": annotations}}, "usher")
    for name in ("scaled-back", "died-before"):
        cluster.api.patch("Deployment", name, {"spec": {"replicas": 1}}, namespace)
    cluster.api.create(deployment("late"), namespace)
    cluster.start_replicas()
    eventually(lambda: counts(cluster, namespace)["late"] == 2 and not records(cluster))
    assert counts(cluster, namespace) == {"plain": 2, "scaled-back": 1, "died-after": 2, "died-before": 2, "late": 2}


def test_a_refused_scale_is_still_owed_after_another_has_scaled(cluster, namespace):
    cluster.apply(deployment("web"), namespace)
    match = {"any": [{"resources": {"kinds": ["Deployment/scale"], "namespaces": [namespace]}}]}
    not_two = {"failureAction": "Enforce", "allowExistingViolations": False, "pattern": {"spec": {"replicas": "!2"}}}
    cluster.apply_policies([policy({"name": "guard", "match": match, "validate": not_two}, name="guard"),
                            patches(cluster, namespace, "scale", ["web"], ONE_MORE)])
    cluster.api.create(trigger("a"), namespace)
    eventually(lambda: policy_errors(cluster))
    cluster.api.patch("Deployment", "web", {"spec": {"replicas": 3}}, namespace)
    eventually(lambda: not records(cluster))
    assert counts(cluster, namespace) == {"web": 4}


def test_a_status_is_not_patched_again_once_another_has_written_the_field(cluster, namespace):
    def collisions(name):
        return cluster.api.get("Deployment", name, namespace)["status"].get("collisionCount")
    one_more = {"op": "add", "path": "/status/collisionCount",
                "value": "{{ add(target.status.collisionCount || `0`, `1`) }}"}
    cluster.apply(deployment("web"), namespace)
    cluster.apply_policies(patches(cluster, namespace, "status", ["web", "late"], one_more))
    cluster.api.create(trigger("a"), namespace)
    eventually(lambda: is_done(cluster, namespace, "web"))
    kill_leader(cluster)
    cluster.api.request("PATCH", cluster.api.path("Deployment", "web", namespace) + "/status",
                        {"status": {"collisionCount": 5}}, {"Content-Type": "application/merge-patch+json"})
    cluster.api.create(deployment("late"), namespace)
    cluster.start_replicas()
    eventually(lambda: not records(cluster))
    assert (collisions("web"), collisions("late")) == (5, 1)
