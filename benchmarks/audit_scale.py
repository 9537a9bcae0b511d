"""Measures `usher scan` and the background scan as a cluster grows. docs/project/performance.md has the method."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from pathlib import Path

from clusters import Cluster, running_cluster, server_of
from servers import USHER
from workloads import POD_SECURITY, example

NAMESPACES = 50
MOST_FOR_SCAN = 100  # MiB
MOST_FOR_SERVER = 200
# The most that Kubernetes supports, and what a pass of the leader may take there.
MOST_PODS, CHART_MEBIBYTES, LONGEST_PASS = 150_000, 1024, 3600
# Two timings on one machine differ by about this much by chance.
NOISE = 1.2


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


def describe(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.cpu_seconds:.2f} s of CPU, {cost.mebibytes:.0f} MiB"


def add_pods(cluster: Cluster, numbers: range) -> None:
    """Those of examples/reviews, as kubectl sends them. One in five breaks several policies."""
    def sent(name: str) -> str:
        stored = example(name)["request"]["object"]
        return str(stored["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"])
    good, bad = sent("pod-compliant"), sent("pod-violating")

    def add(number: int) -> None:
        text = good if number // NAMESPACES % 5 else bad
        pod = json.loads(text)
        pod["metadata"].update(name=f"pod-{number}", namespace=f"team-{number % NAMESPACES}",
                               annotations={"kubectl.kubernetes.io/last-applied-configuration": text})
        pod["spec"].pop("serviceAccountName", None)
        cluster.api.create(pod)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, numbers))


def scan(cluster: Cluster, *endings: str) -> Cost:
    # A child of this process would start with this process's memory as its peak; one of `time` does not.
    usage = cluster.folder / "usage"
    done = subprocess.run(["time", "-o", usage, "-f", "%e %U %S %M", USHER, "scan", POD_SECURITY,
                           f"--kubeconfig={cluster.kubeconfig}",
                           *(f"--output={cluster.folder}/scan.{ending}" for ending in endings)], capture_output=True)
    if done.returncode != 1:
        sys.exit(f"the scan should find violations: {done}")
    seconds, user, system, kibibytes = map(float, usage.read_text().splitlines()[-1].split())
    return Cost(seconds, user + system, kibibytes / 1024)


def measure_scan(cluster: Cluster, pods: int) -> tuple[Cost, int]:
    """The least time of three runs, the memory of one that writes every format, and how many results it has."""
    runs = [scan(cluster, "txt") for _ in range(3)]
    memory = scan(cluster, "txt", "json", "yaml", "xml", "sarif", "html").mebibytes
    with open(cluster.folder / "scan.json") as lines:
        overview = json.loads(next(lines).rstrip(",\n") + "}")
        found = sum('"kind":"Pod"' in line for line in lines)
    if found != pods:
        sys.exit(f"the scan saw {found} of {pods} Pods")
    cost = Cost(min(run.seconds for run in runs), min(run.cpu_seconds for run in runs), memory)
    return cost, sum(overview["summary"].values())


def measure_server(cluster: Cluster, results: int) -> tuple[Cost, int]:
    """Once the reports are whole: a new leader's first pass, with the peak memory of all, and its writes in two."""
    [replica] = cluster.replicas

    def is_idle() -> bool:
        # Unlike a scan, it also reports on a ReplicaSet with no Pods.
        return (replica.metric("usher_report_results{") >= results
                and replica.metric('usher_queue_keys{queue="reports"}') == 0)

    def stop() -> float:
        peak = server_of(cluster).mebibytes()
        replica.stop()
        return peak

    cluster.start_replicas("--report-rate=200")
    replica.daemon.wait_until("the reports", is_idle, 3600)
    peak = stop()
    since = len(cluster.audit())

    def await_pass(number: int) -> None:
        replica.daemon.wait_until(
            "a pass", lambda: replica.metric('usher_scan_passes_total{kind="Pod"}') >= number and is_idle(), 1200)

    began = time.monotonic()
    cluster.start_replicas("--scan-interval=10s")
    await_pass(1)
    seconds, cpu_seconds = time.monotonic() - began, server_of(cluster).cpu_seconds()
    await_pass(2)
    peak = max(peak, stop())
    writes = [event for event in cluster.audit()[since:] if event["verb"] not in ("get", "list", "watch")
              and not re.search("leases$|reviews$", event["objectRef"]["resource"])]
    # So that more Pods can be made while usher is down.
    cluster.api.delete("ValidatingWebhookConfiguration", "usher-resource-validating-webhook-cfg")
    return Cost(seconds, cpu_seconds, peak), len(writes)


def measure(cluster: Cluster, sizes: list[int]) -> list[str]:
    """Returns the promises that do not hold."""
    for number in range(NAMESPACES):
        cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": f"team-{number}"}})
    cluster.api_server.wait_until("service accounts", lambda: all(
        cluster.api.get("ServiceAccount", "default", f"team-{number}") for number in range(NAMESPACES)), 300)
    cluster.kubectl("create", "--validate=false", "--filename", POD_SECURITY)
    faults, costs, leaders = [], [], []
    for before, pods in zip([0, *sizes], sizes):
        add_pods(cluster, range(before, pods))
        cost, results = measure_scan(cluster, pods)
        costs.append(cost)
        print(f"{pods} Pods, {results} results: scan {describe(cost)}", flush=True)
        leader, writes = measure_server(cluster, results)
        leaders.append(leader)
        print(f"{pods} Pods: leader {describe(leader)}, {writes} writes in later passes", flush=True)
        faults += [f"at {pods} Pods, {fault}" for fault, found in (
            (f"the scan takes {MOST_FOR_SCAN} MiB or more", cost.mebibytes >= MOST_FOR_SCAN),
            (f"the server takes {MOST_FOR_SERVER} MiB or more", leader.mebibytes >= MOST_FOR_SERVER),
            ("a later pass writes", writes > 0)) if found]
    growth, slowdown = sizes[1] / sizes[0], costs[1].seconds / costs[0].seconds
    print(f"{growth:.1f} times the Pods: {slowdown:.1f} times the time, "
          f"{costs[1].cpu_seconds / costs[0].cpu_seconds:.1f} times the CPU")
    reach = (MOST_PODS - sizes[1]) / (sizes[1] - sizes[0])
    most = Cost(*(many + (many - few) * reach for few, many in zip(*map(astuple, leaders))))
    print(f"{MOST_PODS} Pods, on the same line: leader {describe(most)}")
    if most.mebibytes > CHART_MEBIBYTES or most.seconds > LONGEST_PASS:
        faults.append(f"{MOST_PODS} Pods would pass the chart's memory limit, or an hour a pass")
    return faults + (["the scan grows faster than the cluster"] if slowdown > growth * NOISE else [])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, nargs=2, default=[2000, 20000], metavar=("FEW", "MANY"))
    args = parser.parse_args()
    if not POD_SECURITY.exists():
        print(f"SKIPPED: {POD_SECURITY} is not there; set USHER_SUITES")
        return int(os.environ.get("CI") == "true")
    with tempfile.TemporaryDirectory() as folder, running_cluster(Path(folder), start=False) as cluster:
        faults = measure(cluster, args.pods)
    for fault in faults:
        print("FAILED:", fault)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
