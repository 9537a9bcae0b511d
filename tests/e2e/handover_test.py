"""Taking over a cluster where Kyverno has generated objects."""

from generating import ITS_DATA, config_map, makes, policy, rule, scanned, trigger
from harness import eventually


def as_kyverno_made_it(item, rule_name, cause, source=None):
    def labels_for(role, other):
        group, _, version = other["apiVersion"].rpartition("/")
        parts = {"group": group, "version": version, "kind": other["kind"], "uid": other["metadata"]["uid"],
                 "namespace": other["metadata"].get("namespace", "")}
        return {f"generate.kyverno.io/{role}-{key}": value for key, value in parts.items()}
    item["metadata"]["labels"] = {
        "app.kubernetes.io/managed-by": "kyverno", "generate.kyverno.io/policy-name": "generate",
        "generate.kyverno.io/policy-namespace": "", "generate.kyverno.io/rule-name": rule_name,
        **labels_for("trigger", cause), **(labels_for("source", source) if source else {})}
    return item


def test_every_uid_is_unchanged_and_every_object_is_followed(cluster, namespace):
    cluster.replicas[0].stop()
    cluster.api.delete("ValidatingWebhookConfiguration", f"{cluster.name}-policy-validating-webhook-cfg")
    source = cluster.apply(config_map("source", {"v": "1"}, labels={"generate.kyverno.io/clone-source": ""}), namespace)
    a, b, _ = cluster.apply([trigger(name, {"of": name}) for name in ("a", "b", "untouched")], namespace)
    restored = {**a, "metadata": {**a["metadata"], "uid": "00000000-0000-0000-0000-000000000000"}}
    name = "{{ request.object.metadata.name }}"
    stored_policy = cluster.apply(policy(
        rule(namespace, "data", generate=makes(namespace, ITS_DATA)),
        rule(namespace, "clone", generate=makes(namespace, name=name + "-clone",
                                                clone={"namespace": namespace, "name": "source"})),
        rule(namespace, "once", generate=makes(namespace, ITS_DATA, name=name + "-once", synchronize=False)),
        rule(namespace, "user", generate=makes(namespace, {"data": {"by": "{{ request.userInfo.username }}"}},
                                               name=name + "-user"))))
    made = [as_kyverno_made_it(config_map("of-a-lost-trigger", {"a": "b"}), "data", restored)]
    for cause in (a, b):
        prefix = cause["metadata"]["name"]
        made += [as_kyverno_made_it(config_map(f"{prefix}-made", cause["data"]), "data", cause),
                 as_kyverno_made_it(config_map(f"{prefix}-clone", source["data"]), "clone", cause, source),
                 as_kyverno_made_it(config_map(f"{prefix}-once", {"edited": "since"}), "once", cause),
                 as_kyverno_made_it(config_map(f"{prefix}-user", {"by": "ann"}), "user", cause)]
    for item in made:
        cluster.api.create(item, namespace)

    def state():
        return {item["metadata"]["name"]: (item["metadata"]["uid"], item["data"])
                for item in cluster.api.items("ConfigMap", namespace)}
    before = state()
    cluster.start_replicas()
    eventually(lambda: scanned(cluster))
    for adopted in ("a-made", "a-clone", "b-made", "b-clone"):
        eventually(lambda: "usher/generated"
                   in cluster.api.get("ConfigMap", adopted, namespace)["metadata"]["annotations"])
    assert state() == before
    now = cluster.api.get("ClusterPolicy", "generate")
    assert (now["metadata"]["uid"], now["spec"]) == (stored_policy["metadata"]["uid"], stored_policy["spec"])

    cluster.api.patch("ConfigMap", "source", {"data": {"v": "2"}}, namespace)
    cluster.api.patch("ConfigMap", "a-user", {"data": {"by": "intruder"}}, namespace)
    cluster.api.delete("ConfigMap", "b", namespace)
    expected = {name: value for name, value in before.items() if name not in ("b", "b-made", "b-clone", "b-user")}
    expected.update({name: (before[name][0], {"v": "2"}) for name in ("source", "a-clone")})
    eventually(lambda: state() == expected)
