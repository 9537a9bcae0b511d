"""Sixteen clients race for each route, through three replicas. `make race` runs this."""

import collections
import os
import random
import threading
import time

import pytest
from harness import ApiError, eventually
from routes import GOLDEN, Racers, claims, ingress

ROUNDS = int(os.environ.get("USHER_ROUNDS", "200"))
SEED = int(os.environ.get("USHER_SEED", "1"))
CLIENTS = 16
SHAPES = ("create", "generateName", "update", "overlap", "handover")


@pytest.fixture(scope="module")
def replicated(new_cluster):
    cluster = new_cluster(replicas=3)
    cluster.apply_policies(GOLDEN)
    yield cluster
    cluster.down()


class Track:
    """Rounds of each shape in turn, and a watch that replays every state that the API server stored."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.api = cluster.api
        self.namespaces = [cluster.new_namespace() for _ in range(2)]
        self.racers = Racers(CLIENTS)
        self.holder = None  # of the route that the handover rounds pass on
        for index in range(CLIENTS):
            self.api.create(ingress(f"mover-{index}", self.host(f"home-{index}")), self.namespace(index))
        self.history = History(cluster)

    def host(self, word):
        return f"{word}.{self.namespaces[0]}.example"

    def namespace(self, index):
        return self.namespaces[index % 2]

    def run(self, number):
        """Returns the error of each client."""
        shape = SHAPES[number % len(SHAPES)]
        if shape == "handover" and self.holder:
            eventually(lambda: self.api.delete("Ingress", *self.holder) or True)
        return self.racers.race(lambda index: self.write(shape, number, index))

    def write(self, shape, number, index):
        name, host, namespace = f"round-{number}-{index}", self.host(f"round-{number}"), self.namespace(index)
        if shape == "update":
            self.api.patch("Ingress", f"mover-{index}", {"spec": ingress(name, host)["spec"]}, namespace)
        elif shape == "overlap":  # any two of these share a path, and no path is in all
            shared = (["/a", "/b", "/c"] * 2)[index % 3:][:2]
            self.api.create(ingress(name, host, f"/{index}", *shared, f"/z{index}"), namespace)
        elif shape == "handover":
            self.api.create(ingress(name, self.host("handover")), namespace)
            self.holder = name, namespace
        else:
            self.api.create(ingress("round-" if shape == "generateName" else name, host), namespace)

    def finish(self):
        """Returns the routes that two stored Ingresses had at any one moment."""
        self.racers.shutdown()
        last = eventually(lambda: self.api.create(ingress("last", self.host("last")), self.namespaces[0]))
        return self.history.duplicates_until(last["metadata"]["uid"])


class History:
    def __init__(self, cluster):
        self._routes = {}  # by uid
        self._duplicates = set()
        listed = cluster.api.request("GET", cluster.api.path("Ingress"))
        for item in listed["items"]:
            self._note("ADDED", item)
        threading.Thread(target=self._follow, args=(cluster, listed["metadata"]["resourceVersion"]),
                         daemon=True).start()

    def _follow(self, cluster, version):
        for event in cluster.api.watch("Ingress", version):
            self._note(event["type"], event["object"])

    def _note(self, event, item):
        self._routes.pop(item["metadata"]["uid"], None)
        if event != "DELETED":
            routes = {(rule["host"], path["path"]) for rule in item["spec"]["rules"] for path in rule["http"]["paths"]}
            self._duplicates |= {route for others in self._routes.values() for route in routes & others}
            self._routes[item["metadata"]["uid"]] = routes

    def duplicates_until(self, uid):
        eventually(lambda: uid in self._routes)
        return sorted(self._duplicates)


def is_denial(error):
    return isinstance(error, ApiError) and "Ingress routes must be unique" in error.message


def test_each_round_has_one_winner(replicated):
    track = Track(replicated)
    for number in range(ROUNDS):
        errors = track.run(number)
        assert errors.count(None) == 1, (number, errors)
        assert [error for error in errors if error and not is_denial(error)] == [], number
    assert track.finish() == []
    assert all('event="taken"' in replica.metrics() or 'event="refused"' in replica.metrics()
               for replica in replicated.replicas), "a replica saw none of the race"
    eventually(lambda: not claims(replicated))
    print(f"\n{ROUNDS} rounds of {CLIENTS} clients: one winner in each, no duplicate, no claim left")


def test_no_duplicate_is_stored_while_replicas_are_killed(replicated):
    track, chance, done, kills = Track(replicated), random.Random(SEED), threading.Event(), []

    def kill_replicas():
        while not done.wait(chance.uniform(0.2, 1.5)):
            victim = (len(kills) % 3 == 0 and replicated.leader()) or chance.choice(replicated.replicas)
            victim.kill()
            kills.append(victim.name)
            time.sleep(chance.uniform(0, 0.5))
            replicated.start_replicas()

    killer = threading.Thread(target=kill_replicas)
    killer.start()
    winners, cut_off = collections.Counter(), 0
    try:
        while winners.total() < ROUNDS or (len(kills) < 3 and killer.is_alive()):
            errors = track.run(winners.total())
            winners[errors.count(None)] += 1
            cut_off += sum(error is not None and not is_denial(error) for error in errors)
    finally:
        done.set()
        killer.join()
    assert track.finish() == []
    assert set(winners) <= {0, 1}, winners
    assert len(kills) >= 3 and cut_off > 0 and winners[1] > winners[0], "the kills met no race"
    # A replica that died between its claim and its answer left the claim to expire.
    eventually(lambda: not claims(replicated), 180)
    print(f"\nseed {SEED}: {winners.total()} rounds under {len(kills)} kills, which cut off {cut_off} writes: "
          f"{winners[1]} had one winner and {winners[0]} none; no duplicate, no claim left")
