"""What a review costs when 2,000 policies match it, beside the last release."""

import statistics
import subprocess
import tempfile
from pathlib import Path

from measures import median_ratio
from review_cost import ALLOWED, Targets, cpu_side_by_side
from servers import ROOT, Servers, write_load
from workloads import example, matching_policies, varied, write_yaml


def main() -> None:
    release = subprocess.run([ROOT / "scripts/build-release"], check=True, stdout=subprocess.PIPE, text=True).stdout
    with tempfile.TemporaryDirectory() as folder, Servers(work := Path(folder)) as start:
        policies = write_yaml(work / "policies.yaml", matching_policies(2000))
        pods = write_load(work / "pods", (([ALLOWED], review) for review in varied(example("pod-compliant"))))
        servers = {"now": start.usher(policies),
                   "released": start.usher(policies, program=Path(release.strip()) / "build/usher")}
        costs = cpu_side_by_side({name: (server, pods) for name, server in servers.items()}, rounds=9, seconds=0.5)
    now, released = (statistics.median(costs[name]) for name in servers)
    print(f"\n2,000 matching policies: {now:,.0f} µs of CPU for a review, and {released:,.0f} µs in the last release")
    targets = Targets()
    targets.check("CPU, times less than the last release",
                  median_ratio(costs["released"], costs["now"]), least=3)
    targets.end()


if __name__ == "__main__":
    main()
