"""With nothing changing, usher writes only its Leases. `make quiet` runs this at full size."""

import os
import time

from generating import ITS_DATA, NAME, config_map, makes, policy, records, rule, scanned, trigger, writes_besides_leases
from harness import eventually

OBJECTS = int(os.environ.get("USHER_QUIET_OBJECTS", 50))
SECONDS = int(os.environ.get("USHER_QUIET_SECONDS", 6))


def test_synchronised_objects_cost_no_writes_across_a_restart(cluster, namespace):
    # The API server stores none of these as it is written.
    no_ingress = {"spec": {"podSelector": {}, "ingress": [], "egress": [{"ports": [{"port": 53}]}]}}
    limits = {"spec": {"limits": [{"type": "Container", "max": {"cpu": 0.5, "memory": "1024Mi"}}]}}

    def network_policy(suffix):
        return makes(namespace, no_ingress, "NetworkPolicy", "networking.k8s.io/v1", NAME + suffix)
    cluster.apply(config_map("source", {"a": "b"}), namespace)
    cluster.apply_policies([
        policy(rule(namespace, "network", generate=network_policy("")),
               rule(namespace, "limits", generate=makes(namespace, limits, "LimitRange")),
               rule(namespace, "data", generate=makes(namespace, ITS_DATA, generateExisting=True)),
               rule(namespace, "clone", generate=makes(namespace, name=NAME + "-clone",
                                                       clone={"namespace": namespace, "name": "source"}))),
        policy(rule(namespace, generate=network_policy("-applied")), name="applied", useServerSideApply=True)])
    for index in range(OBJECTS // 5):
        cluster.api.create(trigger(f"t{index}", {"n": str(index)}), namespace)

    def versions():
        return {item["metadata"]["uid"]: item["metadata"]["resourceVersion"]
                for kind in ("NetworkPolicy", "LimitRange", "ConfigMap")
                for item in cluster.api.items(kind, namespace, "generate.kyverno.io/policy-name")}

    def settled():
        count = len(writes_besides_leases(cluster, 0))
        time.sleep(1)
        return len(writes_besides_leases(cluster, 0)) == count
    eventually(lambda: len(versions()) == OBJECTS and not records(cluster), 300)
    eventually(lambda: scanned(cluster) and scanned(cluster, "applied") and settled())
    before, since = versions(), len(cluster.usher_writes())

    time.sleep(SECONDS / 3)
    cluster.replicas[0].stop()
    read_before = len(cluster.audit())
    cluster.start_replicas()

    def triggers_checked():
        return {event["objectRef"].get("name") for event in cluster.audit()[read_before:]
                if event["verb"] == "get" and event.get("objectRef", {}).get("namespace") == namespace}
    eventually(lambda: triggers_checked() >= {f"t{index}" for index in range(OBJECTS // 5)})
    time.sleep(SECONDS * 2 / 3)

    assert writes_besides_leases(cluster, since) == []
    assert versions() == before
    print(f"\n{OBJECTS} objects, {SECONDS} s and a restart: {len(cluster.usher_writes()) - since} writes and reviews, "
          "none to anything but a Lease")
