"""500 connections send good and bad Pods while the stored policies change every second.

It fails on a wrong answer, on an error, and if memory grows by 1% from the second quarter to the last.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from clusters import running_cluster, server_of
from servers import write_load
from workloads import POD_SECURITY, example, other_policies, varied

CONNECTIONS = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--rate", type=int, default=0, help="reviews a second; by default as many as are answered")
    options = parser.parse_args()
    policies = list(yaml.safe_load_all(POD_SECURITY.read_text()))

    with tempfile.TemporaryDirectory() as folder, running_cluster(Path(folder), "--log-level=warn") as cluster:
        for policy in policies:
            cluster.api.apply(policy)
        replica = cluster.replicas[0]
        server = server_of(cluster)
        replica.daemon.wait_until("the policies", lambda: 'usher_policies{state="compiled"} 17' in replica.metrics())
        reviews = write_load(Path(folder) / "reviews", (
            ([review["request"]["uid"], f'"allowed":{verdict}'], review)
            for name, count, verdict in (("pod-compliant", 230, "true"), ("pod-violating", 26, "false"))
            for review in varied(example(name), count)))

        memory = []
        with ThreadPoolExecutor() as pool:
            running = pool.submit(server.load, reviews, options.seconds, CONNECTIONS, options.rate)
            for turn, policy in enumerate(itertools.cycle(policies)):
                if running.done():
                    break
                policy["spec"]["rules"][0]["validate"]["message"] = f"Refused, in version {turn}."
                cluster.api.apply(policy)
                [passing] = other_policies(1)
                if turn % 2 == 0:
                    cluster.api.create(passing)
                else:
                    cluster.api.delete("ClusterPolicy", passing["metadata"]["name"])
                memory.append(server.mebibytes("VmRSS"))
                time.sleep(1)
            load = running.result()

    quarter = len(memory) // 4
    quarters = [statistics.median(memory[start:start + quarter]) for start in range(0, 4 * quarter, quarter)]
    print(f"{load.answers:,} right answers and no error over {2 * len(memory)} policy changes; "
          f"p99 {load.p99 / 1000:.0f} ms, slowest {load.slowest / 1000:.0f} ms")
    print("MiB in each quarter:", *(f"{each:.1f}" for each in quarters))
    if quarters[3] > 1.01 * quarters[1]:
        sys.exit("memory grew")


if __name__ == "__main__":
    main()
