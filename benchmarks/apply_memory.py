"""The peak memory of `usher apply` on 100 MB of Pods, in each form that they come in."""

import json
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

import yaml
from review_cost import Targets
from servers import USHER
from workloads import POD_SECURITY, example

BYTES = 100_000_000


def pod(name: str) -> dict[str, object]:
    item = example(name)["request"]["object"]
    return {**item, "metadata": {"name": "NAME", "namespace": "shop", "labels": item["metadata"].get("labels", {})}}


def repeated(good: str, bad: str) -> Iterator[str]:
    """One in five is in violation."""
    size = index = 0
    while size < BYTES:
        text = (good if index % 5 else bad).replace("NAME", f"pod-{index}")
        size, index = size + len(text), index + 1
        yield text


def write_inputs(work: Path) -> None:
    pods = [pod("pod-compliant"), pod("pod-violating")]
    texts = [yaml.safe_dump(item) for item in pods]
    (work / "one.yaml").write_text("---\n".join(repeated(*texts)))
    items = ("-" + textwrap.indent(text, "  ")[1:] for text in texts)
    (work / "list.yaml").write_text(f"apiVersion: v1\nitems:\n{''.join(repeated(*items))}kind: List\n")
    joined = ",".join(repeated(*map(json.dumps, pods)))
    (work / "list.json").write_text(f'{{"apiVersion":"v1","items":[{joined}],"kind":"List"}}')
    (work / "many").mkdir()
    for index, text in enumerate(repeated(*texts)):
        (work / f"many/{index}.yaml").write_text(text)


def measure(work: Path, *args: str) -> tuple[float, float, float]:
    """Seconds elapsed, seconds of CPU and MiB. GNU time tells them, since a child of ours inherits our peak."""
    with (work / "one.yaml").open() as source:
        done = subprocess.run(["time", "-qf", "%e %U %S %M", "-o", "cost", USHER, "apply", POD_SECURITY, *args],
                              cwd=work, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode != 1 or "Error" in done.stderr:
        sys.exit(f"apply {' '.join(args)} did not end with the violations: {done.stderr[-500:]}")
    elapsed, user, system, kibibytes = map(float, (work / "cost").read_text().split())
    return elapsed, user + system, kibibytes / 1024


def main() -> None:
    cases = {"one file": "-r one.yaml", "a file for each": "-r many", "a List": "-r list.yaml",
             "a List in JSON": "-r list.json", "standard input": "-r -",
             "one file, --format json": "-r one.yaml --format json"}
    print(f"\n{'apply on 100 MB of Pods':<32}{'elapsed s':>10}{'CPU s':>10}{'peak MiB':>10}")
    peak = 0.0
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for name, args in cases.items():
            elapsed, cpu, memory = measure(Path(folder), *args.split())
            print(f"{name:<32}{elapsed:>10.1f}{cpu:>10.1f}{memory:>10.1f}", flush=True)
            peak = max(peak, memory)
    targets = Targets()
    targets.check("peak MiB, in any form", peak, most=200)
    targets.end()


if __name__ == "__main__":
    main()
