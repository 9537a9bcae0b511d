"""scripts/cluster, as a user runs it."""

from pathlib import Path

from harness import PROGRAMS, ROOT, Cluster, eventually, run


def test_up_kill_start_and_down(program, usher, tmp_path, monkeypatch):
    for name in PROGRAMS:
        program(name)
    monkeypatch.setenv("USHER_BIN", str(usher))

    def script(action, *args, check=True):
        return run(str(ROOT / "scripts/cluster"), action, tmp_path, *args, check=check)

    assert "no cluster is up" in script("kill", check=False).stderr
    try:
        assert script("up", "--replicas=2").stdout == f"{tmp_path}/kubeconfig\n"
        cluster = Cluster(tmp_path)
        assert cluster.balanced() == 2
        assert any(event["objectRef"]["resource"] == "secrets" for event in cluster.usher_writes())
        assert not cluster.usher_may("get", "", "secrets", "default")
        assert "already up" in script("up", check=False).stderr
        assert "from 0 to 1" in script("kill", "2", check=False).stderr

        script("kill", "1")
        eventually(lambda: cluster.balanced() == 1)
        script("start")
        assert cluster.balanced() == 2
        pids = [record.read_text().split()[0] for record in tmp_path.glob("*.pid")]
    finally:
        script("down")
    assert len(pids) == 6
    for pid in pids:
        command = Path(f"/proc/{pid}/cmdline")
        assert not command.exists() or str(tmp_path) not in command.read_text()
