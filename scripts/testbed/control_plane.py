"""etcd, kube-apiserver and kube-controller-manager. There are no nodes, so Pods stay Pending."""

import functools
import json
import secrets
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .api import Api, Json
from .processes import HOST, ClusterError, Daemon, find, free_ports, run

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl")
# The API server dials a webhook Service's cluster IP, so those are loopback addresses too.
SERVICE_RANGE = "127.96.0.0/16"
CONTROLLERS = (
    "namespace", "garbage-collector", "serviceaccount", "clusterrole-aggregation", "deployment",
    "replicaset", "replicationcontroller", "statefulset", "daemonset", "job", "cronjob",
    "serviceaccount-token", "certificatesigningrequest-signing",
    "persistentvolume-protection", "persistentvolumeclaim-protection",
)
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
}


class ControlPlane:
    """All of its state is in `folder`, so another process can take it up."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.kubeconfig = self.folder / "kubeconfig"
        self.audit_log = self.folder / "audit.log"  # of service accounts' requests
        self.api_server = Daemon(self.folder, "kube-apiserver")

    @functools.cached_property
    def api(self) -> Api:
        """The administrator's client."""
        return Api(self.recall("api_port"), self.folder / "tls.crt", self.recall("token"))

    def recall(self, key: str) -> Any:
        try:
            return json.loads((self.folder / "state.json").read_text())[key]
        except (OSError, KeyError) as error:
            raise ClusterError(f"no cluster is up in {self.folder}") from error

    def remember(self, **facts: object) -> None:
        path = self.folder / "state.json"
        path.write_text(json.dumps({**(json.loads(path.read_text()) if path.exists() else {}), **facts}, indent=2))

    def kubectl(self, *args: str | Path, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
        return run("kubectl", f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder}/kubectl-cache", *args,
                   stdin=stdin, check=check)

    def write_kubeconfig(self, path: Path, token: str) -> None:
        cluster = {"server": f"https://{HOST}:{self.recall('api_port')}",
                   "certificate-authority": f"{self.folder}/tls.crt"}
        path.touch(mode=0o600)
        path.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        }, indent=2) + "\n")

    def prepare(self, api_server_flags: Sequence[str] = ()) -> None:
        """Empties the folder of an earlier cluster, and makes credentials. Starts nothing."""
        for program in PROGRAMS:
            find(program)
        if any(daemon.pid for daemon in self._daemons()):
            raise ClusterError(f"a cluster is already up in {self.folder}")
        self.folder.mkdir(parents=True, exist_ok=True)
        for name in ("etcd-data", "kubectl-cache"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        for pattern in ("state.json", "tokens.csv", "audit*.log", "usher-*.log", "kube-*.log", "etcd.log"):
            for path in self.folder.glob(pattern):
                path.unlink()
        for name in ("state.json", "tokens.csv"):
            (self.folder / name).touch(mode=0o600)
        (self.folder / "state.json").write_text("{}")
        etcd_port, peer_port, api_port = free_ports(3)
        token = secrets.token_hex(16)
        self.remember(etcd_port=etcd_port, peer_port=peer_port, api_port=api_port, token=token,
                      api_server_flags=list(api_server_flags))
        curve = ("-pkeyopt", "ec_paramgen_curve:P-256")
        run("openssl", "genpkey", "-algorithm", "RSA", "-out", self.folder / "sa.key")
        for name, subject in (("tls", "kube-apiserver"), ("client-ca", "client-ca")):
            run("openssl", "req", "-x509", "-newkey", "ec", *curve, "-nodes", "-days", "30", "-subj", f"/CN={subject}",
                "-addext", f"subjectAltName=IP:{HOST},DNS:localhost",
                "-keyout", self.folder / f"{name}.key", "-out", self.folder / f"{name}.crt")
        (self.folder / "tokens.csv").write_text(f"{token},kubernetes-admin,admin,system:masters\n")
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        self.write_kubeconfig(self.kubeconfig, token)

    def start_etcd(self) -> None:
        client, peer = (f"http://{HOST}:{self.recall(port)}" for port in ("etcd_port", "peer_port"))
        Daemon(self.folder, "etcd").start(
            find("etcd"), f"--data-dir={self.folder}/etcd-data", f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}", f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}")

    def start_api_server(self) -> None:
        folder = self.folder
        self.api_server.start(
            find("kube-apiserver"), f"--etcd-servers=http://{HOST}:{self.recall('etcd_port')}",
            f"--bind-address={HOST}", f"--advertise-address={HOST}", f"--secure-port={self.recall('api_port')}",
            f"--tls-cert-file={folder}/tls.crt", f"--tls-private-key-file={folder}/tls.key",
            f"--token-auth-file={folder}/tokens.csv", "--authorization-mode=RBAC", "--allow-privileged=true",
            f"--service-account-key-file={folder}/sa.key", f"--service-account-signing-key-file={folder}/sa.key",
            "--service-account-issuer=https://kubernetes.default.svc", f"--service-cluster-ip-range={SERVICE_RANGE}",
            f"--client-ca-file={folder}/client-ca.crt", "--endpoint-reconciler-type=none",
            f"--audit-policy-file={folder}/audit-policy.json", f"--audit-log-path={self.audit_log}",
            "--audit-log-maxsize=200", "--audit-log-maxbackup=1", *self.recall("api_server_flags"))
        self.api_server.wait_until("the API server", lambda: self.api.request("GET", "/readyz"))

    def restart_api_server(self) -> None:
        """By SIGKILL. Returns when the new one is ready, on the same port."""
        self.api_server.end()
        self.start_api_server()

    def start_controllers(self) -> None:
        """The garbage collector looks for new kinds only every 30 s, so install CRDs first."""
        folder = self.folder
        manager = Daemon(folder, "kube-controller-manager")
        manager.start(
            find("kube-controller-manager"), f"--kubeconfig={self.kubeconfig}", "--leader-elect=false",
            "--secure-port=0", "--controllers=" + ",".join(f"{name}-controller" for name in CONTROLLERS),
            "--kube-api-qps=100", "--kube-api-burst=200",
            f"--flex-volume-plugin-dir={folder}/plugins", f"--service-account-private-key-file={folder}/sa.key",
            f"--cluster-signing-cert-file={folder}/client-ca.crt", f"--cluster-signing-key-file={folder}/client-ca.key")
        # Pods are refused until their namespace has a default account, and "view" starts empty.
        manager.wait_until("the default service account", lambda: self.api.get("ServiceAccount", "default"))
        manager.wait_until("ClusterRole aggregation", lambda: self.api.get("ClusterRole", "view")["rules"])

    def audit(self) -> list[Json]:
        """The audit events so far, oldest first."""
        return [json.loads(line) for line in self.audit_log.read_text().splitlines() if line.endswith("}")]

    def down(self) -> None:
        for daemon in self._daemons():
            daemon.end()

    def _daemons(self) -> list[Daemon]:
        """Latest first."""
        records = sorted(self.folder.glob("*.pid"), key=lambda record: record.stat().st_mtime, reverse=True)
        return [Daemon(self.folder, record.stem) for record in records]
