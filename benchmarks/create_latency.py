"""The latency that the Pod Security checks add to a real API server's create: in usher, and built in."""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import yaml
from clusters import Cluster, running_cluster, wait_until_refused
from servers import Json
from workloads import POD_SECURITY, example, validating_policies

ROUNDS = 300
GUARDS = ("nothing", "ValidatingAdmissionPolicy", "usher")


def guard_by_api_server(cluster: Cluster, namespace: str) -> None:
    version = {"apiVersion": "admissionregistration.k8s.io/v1"}
    for policy in validating_policies():
        name = policy["metadata"]["name"]
        spec = {key: policy["spec"].get(key) for key in ("matchConstraints", "variables", "validations")}
        cluster.api.create({**version, "kind": "ValidatingAdmissionPolicy", "metadata": {"name": name}, "spec": spec})
        cluster.api.create({
            **version, "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": name},
            "spec": {"policyName": name, "validationActions": ["Deny"], "matchResources": {
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}}})


def guard_by_usher(cluster: Cluster, namespace: str) -> None:
    """As namespaced Policies, so that the API server calls usher for this namespace alone."""
    for policy in yaml.safe_load_all(POD_SECURITY.read_text()):
        cluster.api.create({**policy, "kind": "Policy"}, namespace)


def pod(name: str) -> Json:
    stored = example(name)["request"]["object"]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "web-"}, "spec": stored["spec"]}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, running_cluster(Path(folder)) as cluster:
        good, bad = pod("pod-compliant"), pod("pod-violating")
        for guard in GUARDS:
            cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": f"by-{guard.lower()}"}})
            for account in {item["spec"]["serviceAccountName"] for item in (good, bad)}:
                cluster.api.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": account}},
                                  f"by-{guard.lower()}")
        guard_by_api_server(cluster, "by-validatingadmissionpolicy")
        guard_by_usher(cluster, "by-usher")
        wait_until_refused(cluster, bad, "by-validatingadmissionpolicy", "ValidatingAdmissionPolicy")
        wait_until_refused(cluster, bad, "by-usher", "was blocked")
        time.sleep(5)  # for the rest of the policies

        milliseconds: dict[str, list[float]] = {guard: [] for guard in GUARDS}
        chance = random.Random(1)
        for _ in range(ROUNDS):
            # In a fixed order, each would always pay for the aftermath of the same other.
            for guard, times in chance.sample(list(milliseconds.items()), len(GUARDS)):
                start = time.perf_counter()
                cluster.api.create(good, f"by-{guard.lower()}")
                times.append((time.perf_counter() - start) * 1000)
    base = statistics.median(milliseconds["nothing"])
    print(f"\n{'A Pod is created, guarded by':<30} {'p50 ms':>7} {'p99 ms':>7} {'added':>7}")
    for guard, times in milliseconds.items():
        median = statistics.median(times)
        print(f"{guard:<30} {median:7.2f} {statistics.quantiles(times, n=100)[98]:7.2f} {median - base:7.2f}")


if __name__ == "__main__":
    if not POD_SECURITY.exists():
        sys.exit(f"{POD_SECURITY} is missing: set USHER_SUITES")
    main()
