"""How a review's CPU and memory grow with its size. It fails if ten times the input costs over thirty times as much."""

import copy
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from servers import ROOT, Json, Servers, write_load
from workloads import POD_SECURITY, example, validating_policies, write_yaml

SIZES = (2, 20, 200)  # containers; or fifty times as many labels


def with_containers(name: str, count: int) -> Json:
    review = example(name)
    item = review["request"]["object"]
    spec = item["spec"].get("template", item)["spec"]
    spec["containers"] = [{**copy.deepcopy(spec["containers"][0]), "name": f"c{index}"} for index in range(count)]
    return review


def with_labels(count: int) -> Json:
    review = example("pod-compliant")
    review["request"]["object"]["metadata"]["labels"] = {f"key-{index}": "value" for index in range(50 * count)}
    return review


def mutation(body: Json) -> Json:
    return {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "grow"}, "spec": {"rules": [
        {"name": "grow", "match": {"any": [{"resources": {"kinds": ["Pod"]}}]}, "mutate": body}]}}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Servers(work := Path(folder)) as start:
        def pod(count: int) -> Json:
            return with_containers("pod-compliant", count)

        def merging(name: str, patch: Json) -> Path:
            return write_yaml(work / f"{name}.yaml", [mutation({"patchStrategicMerge": patch})])

        cases: list[tuple[str, str, Path, Callable[[int], Json]]] = [
            ("Pod Security, containers", "validate", POD_SECURITY, pod),
            ("the same in CEL", "validate", write_yaml(work / "cel.yaml", validating_policies()), pod),
            ("Pod Security, labels", "validate", POD_SECURITY, with_labels),
            ("a merge into each container", "mutate",
             merging("each", {"spec": {"containers": [{"(name)": "*", "tty": True}]}}), pod),
            ("labels copied to annotations", "mutate",
             merging("copy", {"metadata": {"annotations": "{{ request.object.metadata.labels }}"}}), with_labels),
            ("probe timeouts, containers", "mutate", ROOT / "policies/golden-path/probe-timeouts.yaml",
             lambda count: with_containers("deployment-create", count)),
        ]
        print(f"\n{'CPU µs, and peak MiB, at size':<32}" + "".join(f"{size:>18}" for size in SIZES))
        too_steep = []
        for name, route, policies, review_of in cases:
            server = start.usher(policies)
            server.route = f"/{route}?timeout=30s"
            costs = []
            for size in SIZES:
                reviews = write_load(work / "reviews", [(['"allowed":true'], review_of(size))])
                costs.append((server.load(reviews, 1.5, connections=1).cpu, server.mebibytes()))
            print(f"{name:<32}" + "".join(f"{cpu:>11,.0f} {memory:>6.1f}" for cpu, memory in costs), flush=True)
            if any(large > 30 * small for steps in zip(costs, costs[1:]) for small, large in zip(*steps)):
                too_steep.append(name)
    if too_steep:
        sys.exit("grows faster than its input: " + "; ".join(too_steep))


if __name__ == "__main__":
    main()
