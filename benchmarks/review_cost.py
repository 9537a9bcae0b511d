"""What a review costs usher, beside the floor, OPA and Kyverno's CLI. docs/project/performance.md has the method."""

import argparse
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import workloads
from measures import cpu_of, median_ratio
from plot import bar_chart
from servers import ROOT, USHER, Server, Servers, write_load
from workloads import POD_SECURITY, example, varied, write_yaml

ALLOWED = '"allowed":true'
FIXED_RATE = 500
CLI_TURNS, USHER_RUNS_IN_TURN = 7, 10


class Targets:
    """Prints each figure beside its limit, and remembers those that miss."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def check(self, what: str, figure: float, *, most: float | None = None, least: float | None = None) -> None:
        holds = (most is None or figure <= most) and (least is None or figure >= least)
        limit = f"at most {most}" if least is None else f"at least {least}"
        print(f"  {what:<52} {figure:7.2f}   {limit:<14} {'' if holds else 'MISSED'}")
        if not holds:
            self.missed.append(what)

    def end(self) -> None:
        if self.missed:
            sys.exit("missed: " + "; ".join(self.missed))


def check_verdicts(servers: dict[str, Server]) -> None:
    violations = list(workloads.violations())
    for name, server in servers.items():
        let_in = [index for index, review in enumerate(violations) if server.allows(review)]
        if let_in or not server.allows(example("pod-compliant")):
            sys.exit(f"{name} must allow pod-compliant.json, and it allows the violations {let_in}")
    print(f"Verdicts agree on one compliant Pod and {len(violations)} violations.")


def cpu_side_by_side(loads: dict[str, tuple[Server, Path]], rounds: int, seconds: float) -> dict[str, list[float]]:
    for server, reviews in loads.values():
        server.load(reviews, seconds)
    costs: dict[str, list[float]] = {name: [] for name in loads}
    for _ in range(rounds):
        for name, (server, reviews) in loads.items():
            costs[name].append(server.load(reviews, seconds).cpu)
    return costs


def apply_cpu(program: str | Path, pods: Path) -> tuple[float, str]:
    """The CPU seconds of `apply`, and its summary."""
    seconds, output = cpu_of([program, "apply", POD_SECURITY, "-r", pods], check=False)
    return seconds, re.findall(r"pass: .*\d", output)[-1]


def compare_clis(work: Path) -> float:
    """How many times less CPU usher's CLI takes than Kyverno's. They take turns, as the machine's speed drifts."""
    reviews = [*varied(example("pod-compliant"), 900), *varied(example("pod-violating"), 100)]
    pods = write_yaml(work / "pods.yaml", [review["request"]["object"] for review in reviews])
    turns = []
    for _ in range(CLI_TURNS):
        theirs, their_summary = apply_cpu("kyverno", pods)
        seconds, summaries = zip(*(apply_cpu(USHER, pods) for _ in range(USHER_RUNS_IN_TURN)))
        if set(summaries) != {their_summary}:
            sys.exit(f"the CLIs disagree: usher has {set(summaries)}, and Kyverno {their_summary}")
        turns.append((statistics.mean(seconds), theirs))
    ours, theirs = (statistics.median(costs) * 1000 for costs in zip(*turns))
    ratios = sorted(kyverno / usher for usher, kyverno in turns)
    print(f"apply, CPU for each of 1,000 Pods: usher {ours:.0f} µs, Kyverno's CLI {theirs:,.0f} µs "
          f"({ratios[0]:.0f}x to {ratios[-1]:.0f}x by turn)\n")
    return float(statistics.median(ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--seconds", type=float, default=0.3, help="for each server in each round")
    parser.add_argument("--plot", type=Path, help="write the chart of CPU to this SVG file")
    options = parser.parse_args()
    if not POD_SECURITY.exists():
        sys.exit(f"{POD_SECURITY} is missing: set USHER_SUITES")

    with tempfile.TemporaryDirectory() as folder, Servers(work := Path(folder)) as start:
        def started(*policies: Path) -> tuple[Server, float]:
            before = time.monotonic()
            server = start.usher(*policies)
            return server, (time.monotonic() - before) * 1000

        usher, start_up = started(POD_SECURITY)
        more = write_yaml(work / "more.yaml", workloads.other_policies(1000))
        crowded, crowded_start_up = started(POD_SECURITY, more)
        engines = {"usher": usher, "usher, 1,000 more policies": crowded, "OPA": start.opa(),
                   "usher, CEL": start.usher(write_yaml(work / "cel.yaml", workloads.validating_policies()))}
        check_verdicts(engines)

        pods = write_load(work / "pods", (([ALLOWED], review) for review in varied(example("pod-compliant"))))
        deployments = write_load(work / "deployments",
                                 ((['"patch":'], review) for review in varied(example("deployment-create"))))
        mutator = start.usher(ROOT / "policies/golden-path/probe-timeouts.yaml")
        mutator.route = "/mutate?timeout=10s"
        loads = {"floor": (start.floor(), pods), **{name: (server, pods) for name, server in engines.items()},
                 "usher, mutating": (mutator, deployments)}
        costs = cpu_side_by_side(loads, options.rounds, options.seconds)

        def ratio(upper: str, lower: str) -> float:
            return median_ratio(costs[upper], costs[lower])

        print(f"\n{'':<28} {'CPU µs':>8} {'x floor':>8} {'peak MiB':>9} {'p50 µs':>8} {'p99 µs':>8}  at {FIXED_RATE}/s")
        for name, (server, reviews) in loads.items():
            steady = server.load(reviews, 4, rate=FIXED_RATE)
            print(f"{name:<28} {statistics.median(costs[name]):8.1f} {ratio(name, 'floor'):8.2f} "
                  f"{server.mebibytes():9.1f} {steady.p50:8.0f} {steady.p99:8.0f}", flush=True)

        one, two = (server.load(pods, 3, connections=32).answers / 3
                    for server in (usher, start.usher(POD_SECURITY, threads=2)))
        print(f"\nReviews a second: {one:,.0f} on one thread, {two:,.0f} on two ({two / one:.2f}x)")
        print(f"Start-up: {start_up:.0f} ms, and {crowded_start_up:.0f} ms with 1,000 more policies")
        apply_ratio = compare_clis(work)

        targets = Targets()
        targets.check("CPU, times the floor", ratio("usher", "floor"), most=1.8)
        targets.check("CPU, times less than OPA", ratio("OPA", "usher"), least=25)
        targets.check("CPU in CEL, times the floor", ratio("usher, CEL", "floor"), most=3)
        targets.check("CPU for a mutation, times the floor", ratio("usher, mutating", "floor"), most=2.4)
        targets.check("apply, times less CPU than Kyverno's CLI", apply_ratio, least=110)
        targets.check("CPU with 1,000 more policies, times that without", ratio("usher, 1,000 more policies", "usher"),
                      most=1.1)
        targets.check("peak MiB", usher.mebibytes(), most=25)
        targets.check("peak MiB, with 1,000 more policies", crowded.mebibytes(), most=40)
    if options.plot:
        bars = {name: statistics.median(costs[name]) for name in ("floor", "usher", "usher, CEL", "OPA")}
        options.plot.write_text(bar_chart("CPU for each review, µs", bars))
    targets.end()


if __name__ == "__main__":
    main()
