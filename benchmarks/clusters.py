"""A real control plane with usher, for the benchmarks that need one."""

import contextlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from servers import ROOT, Json

sys.path.insert(0, str(ROOT / "scripts"))

from testbed.api import ApiError  # noqa: E402
from testbed.cluster import Cluster  # noqa: E402

__all__ = ["Cluster", "running_cluster", "wait_until_refused"]


@contextlib.contextmanager
def running_cluster(folder: Path, *flags: str) -> Iterator[Cluster]:
    cluster = Cluster(folder / "cluster")
    cluster.up(flags=["--drain-delay=0s", *flags])
    try:
        yield cluster
    finally:
        cluster.down()


def wait_until_refused(cluster: Cluster, item: Json, namespace: str, reason: str) -> None:
    for _ in range(300):
        try:
            cluster.api.create(item, namespace, dry_run=True)
        except ApiError as error:
            if reason in error.message:
                return
        time.sleep(0.2)
    sys.exit(f"nothing refused the {item['kind']} in {namespace} with \"{reason}\"")
