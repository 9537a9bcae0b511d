"""A caller that is not the API server, and routes that name what a replica does not know."""

import time

from generating import makes, policy, records, rule, trigger
from harness import consistently, eventually
from links import review, route_key
from routes import claims


def test_a_stranger_gets_a_verdict_and_causes_and_learns_nothing(cluster, namespace):
    [replica] = cluster.replicas
    stored = cluster.api.create(trigger("old", {"key": "a"}), namespace)
    cluster.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "private"},
                   "data": {"word": "hidden"}})
    quotes = {"context": [{"name": "private", "configMap": {"name": "private", "namespace": "default"}}],
              "preconditions": [{"key": "{{ request.name }}", "operator": "Equals", "value": "probe"}],
              "validate": {"failureAction": "Enforce", "message": "it is {{ private.data.word }}", "deny": {}}}
    cluster.apply_policies([
        policy(rule(namespace,
                    generate=makes(namespace, {"data": {"by": "{{ request.userInfo.username }}"}}, synchronize=False))),
        policy(rule(namespace, **quotes), name="quotes")])

    for route in ("/validate", "/validate/fail"):
        assert review(replica, route, stored, namespace)["allowed"]
        assert "hidden" not in review(replica, route, trigger("probe"), namespace)["status"]["message"]
    assert review(replica, "/k-1-guess/validate/fail", stored, namespace) == 403
    assert review(replica, "/check/policy", stored, namespace) == 403
    consistently(lambda: not records(cluster) and not cluster.api.get("ConfigMap", "old-made", namespace))
    assert not cluster.api.items("PolicyReport", namespace)
    assert replica.metric("usher_admission_dry_reviews_total") >= 4

    assert "it is hidden" in cluster.refusal(trigger("probe"), namespace)
    assert route_key(cluster)[1:] not in replica.daemon.log.read_text()

    cluster.apply_policies(policy(rule(namespace, validate={
        "failureAction": "Enforce", "unique": {"keys": "request.object.data.key"}}), name="keys"))
    assert not review(replica, "/validate/fail", trigger("new", {"key": "b"}), namespace)["allowed"]
    assert claims(cluster, namespace) == []


def test_routes_have_no_key_while_a_replica_of_the_last_release_is_live(cluster):
    key = route_key(cluster)
    assert len(key) > 32

    def key_after_a_renewal():
        cluster.apply({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
                       "metadata": {"name": "usher-replica-old", "labels": {"usher/replica-of": "usher"},
                                    "annotations": {"usher/policies": ""}},
                       "spec": {"renewTime": time.strftime("%FT%T.000000Z", time.gmtime())}}, "usher")
        return route_key(cluster)

    eventually(lambda: key_after_a_renewal() == "")
    assert cluster.refusal(policy(rule("default", validate={"deny": {}}))) is None
    cluster.api.delete("Lease", "usher-replica-old", "usher")
    eventually(lambda: route_key(cluster) == key)
    # A restart ends the half minute in which a replica still believes the former routes.
    cluster.replicas[0].stop()


def test_the_route_of_a_deleted_policy_allows_only_when_the_api_server_says_that_it_is_gone(cluster):
    [replica] = cluster.replicas
    item = trigger("a")
    assert review(replica, f"{route_key(cluster)}/validate/fail/gone", item, "default")["allowed"]
    assert "has not loaded it" in review(replica, "/validate/fail/gone", item, "default")["status"]["message"]
    assert "has not loaded it" in review(replica, "/vpol/validate/ignore/gone", item, "default")["warnings"][0]
