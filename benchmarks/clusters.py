"""A real control plane with usher, for the benchmarks that need one."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

from servers import ROOT, USHER, Json, Server

sys.path.insert(0, str(ROOT / "scripts"))

from testbed.cluster import Cluster  # noqa: E402

__all__ = ["Cluster", "running_cluster", "server_of", "wait_until_refused"]


@contextlib.contextmanager
def running_cluster(folder: Path, *flags: str, start: bool = True) -> Iterator[Cluster]:
    """With one replica. Without `start`, it is left to the caller."""
    cluster = Cluster(folder / "cluster")
    cluster.up(start=start, binary=USHER, flags=["--drain-delay=0s", *flags])
    try:
        yield cluster
    finally:
        cluster.down()


def server_of(cluster: Cluster) -> Server:
    """The replica's present process."""
    [replica] = cluster.replicas
    pid = replica.daemon.pid
    if not pid:
        sys.exit(f"usher is not running:\n{replica.daemon.log.read_text()[-2000:]}")
    return Server(pid, replica.port)


def wait_until_refused(cluster: Cluster, item: Json, namespace: str, reason: str) -> None:
    cluster.api_server.wait_until(f'a refusal in {namespace} that says "{reason}"',
                                  lambda: reason in (cluster.api.refusal(item, namespace) or ""))
