"""Each way of installing usher gives one that does the three jobs, away from the checkout."""

import os
import shutil

import pytest
from harness import ROOT, documents, eventually, run

USER = 65532
INGRESS = """
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: %s}
spec:
  rules:
    - host: %s.example
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
"""
DEPLOYMENT = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web, readinessProbe: {tcpSocket: {port: 80}}}]}
"""


@pytest.fixture
def serves_the_three_jobs(idle_cluster, tmp_path, monkeypatch):
    """Runs the replica with `launcher` in place of the binary, and checks the policies in `share`."""
    cluster = idle_cluster
    original = cluster.recall("command")
    monkeypatch.chdir(tmp_path)

    def check(launcher, share, without=()):
        arguments = [word for word in original[1:] if not word.startswith(without)]
        cluster.remember(command=[*map(str, launcher), *arguments])
        cluster.start_replicas()
        cluster.kubectl("apply", "--filename", share / "policies/golden-path")
        cluster.wait_for_policies()
        namespace = cluster.new_namespace()

        cluster.apply(INGRESS % ("holder", namespace), namespace)
        assert "holder" in eventually(lambda: cluster.refusal(INGRESS % ("rival", namespace)))
        [container] = cluster.apply(DEPLOYMENT, namespace)["spec"]["template"]["spec"]["containers"]
        assert container["readinessProbe"]["timeoutSeconds"] > 1
        [autoscaler] = eventually(lambda: cluster.api.items("VerticalPodAutoscaler", namespace))
        assert autoscaler["spec"]["targetRef"]["name"] == "web"
        cluster.reset()

    yield check
    cluster.replicas[0].stop()
    cluster.remember(command=original)


def test_the_deb(serves_the_three_jobs, usher, program, tmp_path):
    program("dpkg-shlibdeps")
    run("cpack", "--config", usher.parent / "CPackConfig.cmake", "-B", tmp_path)
    [package] = tmp_path.glob("usher_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert {"libssl3", "libc6"} <= {item.split()[0] for item in depends.split(",")}
    run("apt-get", "install", "--simulate", package)
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    share = tmp_path / "root/usr/share/usher"
    chart = documents(run(program("helm"), "template", "usher", share / "deploy/chart").stdout)
    assert "clusterpolicies.kyverno.io" in [item["metadata"]["name"] for item in chart]
    serves_the_three_jobs([tmp_path / "root/usr/bin/usher"], share)


def test_an_install_from_a_clone(serves_the_three_jobs, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy of the sources is not a git repository")
    run("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    run("make", "-C", tmp_path / "clone", "install", f"PREFIX={tmp_path}/prefix")
    shutil.rmtree(tmp_path / "clone")
    serves_the_three_jobs([tmp_path / "prefix/bin/usher"], tmp_path / "prefix/share/usher")


def test_the_images_tree_as_a_pod_would_run_it(serves_the_three_jobs, idle_cluster, usher, program, tmp_path):
    """Not as root, with no /proc, /dev or /tmp, and with only a service account's mounted credentials."""
    image = tmp_path / "image"
    run(str(ROOT / "deploy/stage-image"), usher, image)
    assert f"USER {USER}:{USER}" in (ROOT / "deploy/Dockerfile").read_text()
    account = image / "var/run/secrets/kubernetes.io/serviceaccount"
    account.mkdir(parents=True)
    [credentials] = documents(idle_cluster.folder / "usher.kubeconfig")
    (account / "token").write_text(credentials["users"][0]["user"]["token"])
    (account / "ca.crt").write_text((idle_cluster.folder / "tls.crt").read_text())
    (account / "namespace").write_text(idle_cluster.name)
    run("chmod", "-R", "a+rX", image)

    if os.geteuid() == 0:
        enter = [shutil.which("chroot", path="/usr/sbin:/usr/bin"), f"--userspec={USER}:{USER}", "--groups=", image]
    else:
        enter = [program("unshare"), f"--map-user={USER}", f"--map-group={USER}", f"--root={image}"]
    environment = ["KUBERNETES_SERVICE_HOST=127.0.0.1", f"KUBERNETES_SERVICE_PORT={idle_cluster.recall('api_port')}"]
    serves_the_three_jobs([program("env"), "-i", *environment, *enter, "/usr/bin/usher"], ROOT, without="--kubeconfig")
    with open(f"/proc/{idle_cluster.replicas[0].daemon.pid}/status") as status:
        assert next(line for line in status if line.startswith("Uid:")).split()[1] != "0"
