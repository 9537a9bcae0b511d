"""What the check of one new Ingress costs as the stored ones grow: validate.unique beside the apiCall form.

It runs a real control plane on loopback with one replica, which writes no reports. At each size it creates Ingresses
one at a time under no policy and under each form. CPU is usher's own, from its first review to the deletion of its last
claim.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from clusters import Cluster, running_cluster, server_of, wait_until_refused
from servers import ROOT, Json

FORMS = {"no policy": None, "validate.unique": "golden-path", "apiCall": "portable"}


def ingress(name: str) -> Json:
    path = {"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "web", "port": {"number": 80}}}}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name},
            "spec": {"rules": [{"host": f"{name}.example", "http": {"paths": [path]}}]}}


def measure(cluster: Cluster, pack: str | None, creates: int) -> tuple[float, float]:
    """The median time of a create, and usher's CPU for each, in milliseconds."""
    server, wait_until = server_of(cluster), cluster.replicas[0].daemon.wait_until
    duplicate = {**ingress("stored-0"), "metadata": {"name": "duplicate"}}
    if pack:
        policy = yaml.safe_load((ROOT / "policies" / pack / "unique-ingress.yaml").read_text())
        cluster.api.apply(policy)
        wait_until_refused(cluster, duplicate, "default", "routes must be unique")
    times, cpu = [], server.cpu_seconds()
    for index in range(creates):
        start = time.perf_counter()
        cluster.api.create(ingress(f"new-{index}"))
        times.append(time.perf_counter() - start)
    wait_until("the claims to go",
               lambda: not any("-claim-" in lease["metadata"]["name"] for lease in cluster.api.items("Lease")))
    cpu = server.cpu_seconds() - cpu
    if pack:
        cluster.api.delete("ClusterPolicy", policy["metadata"]["name"])
        wait_until("the policy to go", lambda: cluster.api.refusal(duplicate) is None)
    for index in range(creates):
        cluster.api.delete("Ingress", f"new-{index}")
    return statistics.median(times) * 1000, cpu / creates * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 10000], help="stored Ingresses")
    parser.add_argument("--creates", type=int, default=200, help="for each figure; for apiCall, a tenth")
    options = parser.parse_args()
    rows: dict[str, list[tuple[float, float]]] = {form: [] for form in FORMS}
    with (tempfile.TemporaryDirectory() as folder, running_cluster(Path(folder), "--no-reports") as cluster,
          ThreadPoolExecutor(8) as writers):
        stored = 0
        for size in sorted(options.sizes):
            print(f"{size} Ingresses", file=sys.stderr)
            list(writers.map(cluster.api.create, [ingress(f"stored-{index}") for index in range(stored, size)]))
            stored = size
            for form, pack in FORMS.items():
                creates = max(1, options.creates // 10) if form == "apiCall" else options.creates
                rows[form].append(measure(cluster, pack, creates))

    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print("| Stored Ingresses |", " | ".join(f"{size:,}" for size in sorted(options.sizes)), "| Last / first |")
    print("|---|" + "---:|" * (len(options.sizes) + 1))
    for column, title in enumerate(("median create, ms", "usher's CPU for each, ms")):
        for form, row in rows.items():
            if FORMS[form] or column == 0:
                figures = [each[column] for each in row]
                print(f"| {form}: {title} |", " | ".join(f"{figure:.2f}" for figure in figures),
                      f"| {figures[-1] / figures[0]:.1f} |")


if __name__ == "__main__":
    main()
