"""Three replicas behind haproxy keep their promises while they are killed. `make faults` runs this."""

import collections
import contextlib
import os
import random
import ssl
import threading
import time

from harness import ApiError, eventually

KILLS = int(os.environ.get("USHER_KILLS", "20"))
SEED = int(os.environ.get("USHER_SEED", "1"))
WRITERS = 4
PAUSE_SECONDS = 0.25
TAKEN_NAMES = 10
DENIAL = "this one is bad"

# Only a durable record can bring back "once": nothing says later that it should exist.
POLICY = f"""
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {{name: faults}}
spec:
  rules:
    - name: stamp
      match: &triggers
        any: [{{resources: {{kinds: [ConfigMap], selector: {{matchLabels: {{trigger: "yes"}}}}}}}}]
      mutate: {{patchStrategicMerge: {{metadata: {{labels: {{stamped: "yes"}}}}}}}}
    - name: refuse
      match: *triggers
      validate: {{failureAction: Enforce, message: {DENIAL}, pattern: {{data: {{quality: good}}}}}}
""" + "".join(f"""
    - name: {rule}
      match: *triggers
      generate:
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        name: "{rule}-{{{{ request.object.metadata.name }}}}"
        namespace: "{{{{ request.object.metadata.namespace }}}}"
        synchronize: {synchronize}
        data: {{spec: {{podSelector: {{}}}}}}
""" for rule, synchronize in (("once", "false"), ("synced", "true")))


def config_map(name, quality="good", trigger="yes"):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": {"trigger": trigger}},
            "data": {"quality": quality}}


class Stream:
    """Writes from several threads, and watches the queue, until the `with` block ends."""

    def __init__(self, cluster, namespace):
        self.cluster = cluster
        self.namespace = namespace
        self.answers = []  # (kind of write, "accepted" or "refused" or "failed", message)
        self.acknowledged = []
        self.most_records_for_a_trigger = 0
        self.longest_queue = 0
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._write, args=(index,)) for index in range(WRITERS)]
        self._threads.append(threading.Thread(target=self._watch_queue))

    def __enter__(self):
        for index in range(TAKEN_NAMES):
            self.cluster.api.create(config_map(f"taken-{index}", trigger="no"), self.namespace)
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def flow(self, writes=10):
        """Waits until that many more good writes have been accepted."""
        target = len(self.acknowledged) + writes
        eventually(lambda: len(self.acknowledged) >= target, 120)

    @contextlib.contextmanager
    def without_failures(self, what):
        self.flow()
        start = len(self.answers)
        yield
        self.flow()
        assert [answer for answer in self.answers[start:] if answer[1] == "failed"] == [], what
        print(f"{what}: {len(self.answers) - start} writes, none failed")

    def _write(self, index):
        api, chance, serial = self.cluster.api, random.Random(f"{SEED}-{index}"), 0
        while not self._stopping.wait(chance.uniform(0, 2 * PAUSE_SECONDS)):
            serial += 1
            [kind] = chance.choices(["good", "bad", "spoil", "dry", "taken"], [10, 5, 2, 1, 1])
            name = f"{kind}-{index}-{serial}"
            try:
                if kind == "spoil" and self.acknowledged:
                    api.patch("ConfigMap", chance.choice(self.acknowledged), {"data": {"quality": "bad"}},
                              self.namespace)
                elif kind == "taken":  # usher allows it, and then the API server refuses it
                    api.create(config_map(f"taken-{chance.randrange(TAKEN_NAMES)}"), self.namespace)
                else:
                    quality = "good" if kind in ("good", "dry") else "bad"
                    api.create(config_map(name, quality), self.namespace, dry_run=kind == "dry")
                self.answers.append((kind, "accepted", name))
                if kind == "good":
                    self.acknowledged.append(name)
            except OSError as error:
                refused = isinstance(error, ApiError) and (DENIAL in error.message or error.code == 409)
                self.answers.append((kind, "refused" if refused else "failed", str(error)))

    def _watch_queue(self):
        while not self._stopping.wait(0.5):
            with contextlib.suppress(OSError):
                records = collections.Counter(queued_triggers(self.cluster))
                self.longest_queue = max(self.longest_queue, records.total())
                self.most_records_for_a_trigger = max([self.most_records_for_a_trigger, *records.values()])


def queued_triggers(cluster):
    """The trigger of each record in the generator's queue."""
    return [record["spec"]["trigger"]["uid"] for record in cluster.api.items("PendingTrigger")]


def kill_replicas(cluster, stream, chance, count):
    """Every third victim is the leader, which stays down until another leads. Returns how many were."""
    leaders = 0
    for turn in range(count):
        leader = eventually(cluster.leader)
        victim = leader if turn % 3 == 0 else chance.choice(cluster.replicas)
        leaders += victim.name == leader.name
        victim.kill()
        if turn % 3 == 0:
            eventually(cluster.leader, 120)
        time.sleep(chance.uniform(0, 1))
        cluster.start_replicas()
        stream.flow(chance.randint(1, 10))
    return leaders


def renew_the_ca(cluster):
    def secret():
        return cluster.api.get("Secret", f"{cluster.name}-tls", cluster.name)["data"]

    def served():
        return {ssl.get_server_certificate(("127.0.0.1", replica.port), timeout=30) for replica in cluster.replicas}

    old_secret, old_leaves = secret(), served()
    cluster.api.patch("Secret", f"{cluster.name}-tls", {"metadata": {"annotations": {"usher/renew": "true"}}},
                      cluster.name)
    eventually(lambda: secret()["ca.key"] != old_secret["ca.key"] and not served() & old_leaves, 180)


def test_faults(private_cluster):
    print(f"\nseed {SEED}")
    chance = random.Random(SEED)
    cluster = private_cluster(replicas=3)
    namespace = cluster.new_namespace()
    cluster.apply_policies(POLICY)

    with Stream(cluster, namespace) as stream:
        stream.flow()
        leaders = kill_replicas(cluster, stream, chance, KILLS // 2)
        cluster.restart_api_server()
        stream.flow()
        leaders += kill_replicas(cluster, stream, chance, KILLS - KILLS // 2)
        print(f"{KILLS} kills, {leaders} of the leader, and a restart of the API server")

        for replica in cluster.replicas:
            replica.kill()
        time.sleep(2)
        cluster.start_replicas()
        eventually(cluster.leader, 120)

        with stream.without_failures("CA renewal"):
            renew_the_ca(cluster)
        with stream.without_failures("rolling restart"):
            for replica in cluster.replicas:
                assert replica.stop() == 0
                cluster.start_replicas()
                stream.flow()

    tally = collections.Counter(answer[:2] for answer in stream.answers)
    print(*(f"{kind} {outcome}: {count}" for (kind, outcome), count in sorted(tally.items())), sep=", ")
    assert tally["bad", "refused"] and tally["good", "failed"], "the faults met no traffic"
    for impossible in (("bad", "accepted"), ("spoil", "accepted"), ("taken", "accepted"), ("good", "refused")):
        assert not tally[impossible], impossible

    # A record for a write that was never stored waits out the time in which it still might be.
    eventually(lambda: not queued_triggers(cluster), 300)
    assert stream.most_records_for_a_trigger == 1

    stored = {item["metadata"]["name"]: item for item in cluster.api.items("ConfigMap", namespace, "trigger=yes")}
    assert set(stream.acknowledged) <= set(stored)
    assert [name for name, item in stored.items()
            if item["data"]["quality"] != "good" or "stamped" not in item["metadata"]["labels"]] == []
    wanted = {f"{rule}-{name}" for name in stored for rule in ("once", "synced")}

    def generated_exactly():
        generated = {item["metadata"]["name"] for item in cluster.api.items("NetworkPolicy", namespace)}
        assert (sorted(wanted - generated), sorted(generated - wanted)) == ([], []), "(missing, not asked for)"
        return True

    eventually(generated_exactly)
    print(f"{len(stored)} triggers stored, {len(wanted)} resources generated, longest queue {stream.longest_queue}")
