"""What the tests of unique rules share."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import ROOT, documents

GOLDEN = ROOT / "policies" / "golden-path" / "unique-ingress.yaml"


def unique_ingress(**validate):
    """The golden path's policy, with these fields of its rule's `validate` changed."""
    [policy] = documents(GOLDEN)
    policy["spec"]["rules"][0]["validate"].update(validate)
    return policy


def ingress(name, host, *paths, **labels):
    """A name that ends with "-" is a generateName."""
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
            "metadata": {"generateName" if name.endswith("-") else "name": name, "labels": labels},
            "spec": {"rules": [{"host": host, "http": {"paths": [
                {"path": path, "pathType": "Prefix", "backend": backend} for path in paths or ["/"]]}}]}}


def claims(cluster, namespace=None):
    """The claims that exist, or those of the holders in one namespace."""
    leases = cluster.api.items("Lease", cluster.name, f"usher/claims-of={cluster.name}")
    texts = (lease["metadata"]["annotations"].get("usher/claim") for lease in leases)
    return [claim for claim in map(json.loads, filter(None, texts))
            if namespace in (None, claim["holder"]["namespace"])]


def failure(write, *args):
    """The error of write(*args), or None."""
    try:
        write(*args)
    except OSError as error:
        return error
    return None


class Racers(ThreadPoolExecutor):
    """Clients that each keep a connection, and start together."""

    def __init__(self, count):
        super().__init__(count)
        self.count = count

    def race(self, write):
        """The failure() of write(index) for each client."""
        start = threading.Barrier(self.count)

        def run(index):
            start.wait()
            return failure(write, index)
        return list(self.map(run, range(self.count)))
