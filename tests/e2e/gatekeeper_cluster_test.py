"""Gatekeeper's kinds in a cluster where the chart has `gatekeeper.enabled`."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest
from harness import ROOT, ApiError, consistently, documents, eventually, run

GROUP = "constraints.gatekeeper.sh"
LABELS = """package labels
violation[{"msg": sprintf("needs %v", [key])}] {
  key := input.parameters.keys[_]
  not input.review.object.metadata.labels[key]
}"""
KEYS = {"type": "object", "properties": {"keys": {"type": "array", "items": {"type": "string"}, "default": ["team"]}}}
UNIQUE = """package unique
violation[{"msg": sprintf("%v is taken by %v", [host, name])}] {
  host := input.review.object.spec.rules[_].host
  other := data.inventory.namespace[_][_]["Ingress"][name]
  name != input.review.object.metadata.name
  other.spec.rules[_].host == host
}"""
GATEKEEPER = {
    "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
    "metadata": {"name": "gatekeeper-validating-webhook-configuration", "labels": {"gatekeeper.sh/system": "yes"}}}


def document(group, kind, name, version="v1beta1", **spec):
    return {"apiVersion": f"{group}.gatekeeper.sh/{version}", "kind": kind, "metadata": {"name": name}, "spec": spec}


def template(kind, rego=LABELS, schema=KEYS, version="v1"):
    return document("templates", "ConstraintTemplate", kind.lower(), version,
                    crd={"spec": {"names": {"kind": kind}, "validation": {"openAPIV3Schema": schema}}},
                    targets=[{"target": "admission.k8s.gatekeeper.sh", "rego": rego}])


def constraint(kind, name, namespace, matched="ConfigMap", **spec):
    match = {"kinds": [{"kinds": [matched]}], "namespaces": [namespace], "name": "app*"}
    return document("constraints", kind, name, **{"match": match, "parameters": {}, **spec})


def config_map(name="app", **labels):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": labels}}


def ingress(name, host):
    return {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name},
            "spec": {"rules": [{"host": host}]}}


@pytest.fixture(scope="module", name="running")
def running_fixture(new_cluster, program):
    program("helm")
    cluster = new_cluster(values=["gatekeeper.enabled=true"])
    yield cluster
    cluster.down()


@pytest.fixture(name="cluster")
def cluster_fixture(running):
    yield running
    running.api.delete(GATEKEEPER["kind"], GATEKEEPER["metadata"]["name"])
    running.start_replicas()
    for kind in ("ConstraintTemplate", "Assign", "AssignMetadata", "ExpansionTemplate"):
        running.api.request("DELETE", running.api.path(kind))
    eventually(lambda: not webhooks(running))


def webhooks(cluster):
    return {webhook["name"]: webhook for side in ("validating", "mutating") for webhook in cluster.api.get(
        f"{side.title()}WebhookConfiguration", f"usher-resource-{side}-webhook-cfg").get("webhooks", [])}


def status(cluster, item):
    group = item["apiVersion"].split("/")[0]
    return cluster.api.get(f"{item['kind']}.{group}", item["metadata"]["name"]).get("status", {})


def enforce(cluster, *items):
    """Writes them with no pause between, and waits until each is in force."""
    for stored in [cluster.apply(item) for item in items]:
        def is_current():
            [entry] = status(cluster, stored).get("byPod", [{}])
            return entry["observedGeneration"] == stored["metadata"]["generation"] and "errors" not in entry
        eventually(is_current)


def test_deny_warn_and_dryrun_hold_across_a_restart(cluster, namespace):
    enforce(cluster, template("Actions"), *(
        constraint("Actions", action, namespace, enforcementAction=action, parameters={"keys": [f"{action}-1", action]})
        for action in ("deny", "warn", "dryrun")))
    assert status(cluster, template("Actions"))["created"] is True
    assert {name: {(*rule["resources"], *rule["operations"]) for rule in webhook["rules"]}
            for name, webhook in webhooks(cluster).items()} == dict.fromkeys(
        ["validation.gatekeeper.sh", "ignore.validation.gatekeeper.sh"], {("configmaps", "CREATE", "UPDATE")})

    for _ in ("before", "after"):
        with pytest.raises(ApiError) as refused:
            cluster.api.create(config_map(), namespace)
        assert (refused.value.code, refused.value.message) == (403, (
            'admission webhook "validation.gatekeeper.sh" denied the request: [deny] needs deny\n[deny] needs deny-1'))
        _, warnings = cluster.api.dry_run(config_map(**{"deny": "a", "deny-1": "b"}), namespace)
        assert "[warn] needs warn" in warnings and "dryrun" not in warnings
        if _ == "before":
            cluster.replicas[0].kill()
            cluster.start_replicas()


def test_monitor_mode_holds_for_constraints_and_mutators(cluster, namespace):
    tried = [constraint("Tried", "tried", namespace),
             document("mutations", "AssignMetadata", "tried", "v1", match={"namespaces": [namespace], "name": "app*"},
                      location="metadata.labels.team", parameters={"assign": {"value": "shop"}})]
    for item in tried:
        item["metadata"]["annotations"] = {"usher/mode": "monitor"}
    enforce(cluster, template("Tried"), *tried)
    assert {webhook["failurePolicy"] for webhook in webhooks(cluster).values()} == {"Ignore"}
    assert "labels" not in cluster.api.create(config_map(), namespace)["metadata"]
    eventually(lambda: {row["message"] for report in cluster.api.items("PolicyReport", namespace)
                        for row in report["results"]} == {
        "would deny: needs team", 'would mutate: add /metadata/labels = {"team":"shop"}'})


def test_a_mistake_is_refused_when_it_is_written(cluster, namespace):
    assert "unsafe" in cluster.refusal(template("Broken", 'package a\nviolation[{"msg": x}] { true }'))
    assert "refuses the CRD" in cluster.refusal(template("Broken", schema={"type": "string", "default": 7}))
    assert cluster.refusal(template("Broken")) is None
    assert cluster.api.get("CustomResourceDefinition", f"broken.{GROUP}") is None
    cluster.apply([template("Strict"), template("Loose", schema={"properties": {"keys": {}}}, version="v1beta1")])
    assert 'did you mean "keys"' in cluster.refusal(constraint("Strict", "a", namespace, parameters={"kesy": []}))
    assert 'did you mean "kinds"' in cluster.refusal(constraint("Strict", "a", namespace, match={"kind": []}))
    assert 'did you mean "deny"' in cluster.refusal(constraint("Strict", "a", namespace, enforcementAction="denny"))
    assert cluster.refusal(constraint("Loose", "a", namespace, parameters={"any": 1})) is None


def test_a_replica_stays_ready_while_it_begins_to_watch_new_kinds(cluster, namespace):
    kinds = ["First", "Second", "Third"]
    with ThreadPoolExecutor() as pool:
        adding = pool.submit(enforce, cluster, *map(template, kinds),
                             *(constraint(kind, "new", namespace) for kind in kinds))
        with closing(HTTPConnection("127.0.0.1", cluster.replicas[0].metrics_port, timeout=30)) as probe:
            while not adding.done():
                probe.request("GET", "/readyz")
                assert probe.getresponse().read() == b"ok\n"
        adding.result()


def test_a_template_is_updated_and_deleted(cluster, namespace):
    enforce(cluster, template("Changing"), constraint("Changing", "c", namespace, parameters={"keys": ["old"]}))
    assert cluster.refusal(config_map(), namespace).endswith("[c] needs old")

    renamed = {"type": "object", "properties": {"names": {"type": "array", "items": {"type": "string"}}}}
    enforce(cluster, template("Changing", LABELS.replace(".keys", ".names"), renamed))
    assert cluster.refusal(config_map(), namespace) is None  # the dropped parameter breaks nothing
    enforce(cluster, constraint("Changing", "c", namespace, parameters={"names": ["new"]}))
    assert cluster.refusal(config_map(), namespace).endswith("[c] needs new")
    assert "of type array" in cluster.refusal(constraint("Changing", "d", namespace, parameters={"names": 1}))

    cluster.api.delete("CustomResourceDefinition", f"changing.{GROUP}")
    eventually(lambda: cluster.refusal(config_map(), namespace) is None)
    eventually(lambda: (made_again := cluster.api.get("CustomResourceDefinition", f"changing.{GROUP}"))
               and "deletionTimestamp" not in made_again["metadata"])
    eventually(lambda: cluster.apply(constraint("Changing", "c", namespace, parameters={"names": ["again"]})))
    eventually(lambda: cluster.refusal(config_map(), namespace))

    cluster.api.delete("ConstraintTemplate", "changing")
    eventually(lambda: not webhooks(cluster))
    eventually(lambda: cluster.api.get("CustomResourceDefinition", f"changing.{GROUP}") is None)


def test_a_host_is_unique_by_a_watched_inventory(cluster, namespace):
    for name in ("app-1", "app-2"):
        cluster.api.create(ingress(name, "twice.test"), namespace)
    unique = constraint("UniqueHost", "hosts", namespace, "Ingress")
    enforce(cluster, template("UniqueHost", UNIQUE), unique)
    cluster.api.create(ingress("app-3", "shop.test"), namespace)
    eventually(lambda: "[hosts] shop.test is taken by app-3" in (
        cluster.refusal(ingress("app-4", "shop.test"), namespace) or ""))
    eventually(lambda: status(cluster, unique)["totalViolations"] == 2)

    def lists():
        return sum(event["verb"] == "list" and event["objectRef"]["resource"] == "ingresses"
                   for event in cluster.audit() if event["user"]["username"] == cluster.user)
    before = lists()
    assert [cluster.refusal(ingress("app-4", "free.test"), namespace) for _ in range(10)] == [None] * 10
    assert lists() - before < 3

    cluster.api.delete("Ingress", "app-2", namespace)
    eventually(lambda: status(cluster, unique)["totalViolations"] == 0)


def test_a_constraint_says_what_it_cannot_read(cluster, namespace):
    secret = constraint("ReadsSecrets", "a", namespace)
    untold = constraint("ReadsAll", "a", namespace)
    unlisted = constraint("Plain", "a", namespace, "Secret")
    reads = 'package a\nviolation[{"msg": "found"}] { data.inventory.namespace[_][_][%s][_] }'
    cluster.apply([template("ReadsSecrets", reads % '"Secret"'), template("ReadsAll", reads % "_"), template("Plain")])
    assert "lacks the rights to list" in cluster.api.dry_run(secret)[1]
    cluster.apply([secret, untold, unlisted])
    eventually(lambda: "lacks the rights to list" in status(cluster, secret)["byPod"][0]["errors"][0]["message"])
    eventually(lambda: "cannot be told" in status(cluster, untold)["byPod"][0]["errors"][0]["message"])
    assert cluster.refusal(config_map(), namespace).count("[a] ") == 2
    assert eventually(lambda: status(cluster, unlisted)["notAudited"]) == ["secrets"]
    assert "totalViolations" not in status(cluster, unlisted)


def test_mutators_expansions_and_the_config_apply(cluster, namespace):
    match = {"namespaces": [namespace], "kinds": [{"kinds": ["ConfigMap"]}]}
    gvk = {"groups": [""], "versions": ["v1"], "kinds": ["ConfigMap"]}
    enforce(cluster,
            document("mutations", "AssignMetadata", "owner", "v1", match=match, location="metadata.labels.team",
                     parameters={"assign": {"value": "shop"}}),
            document("mutations", "Assign", "owner", "v1", match=match, applyTo=[gvk], location="data.tier",
                     parameters={"assign": {"value": "gold"}}),
            document("expansion", "ExpansionTemplate", "jobs", templateSource="spec.template",
                     applyTo=[{"groups": ["batch"], "versions": ["v1"], "kinds": ["Job"]}],
                     generatedGVK={"version": "v1", "kind": "Pod"}),
            template("Teams"), constraint("Teams", "pods", namespace, "Pod"))
    made = cluster.api.create(config_map(), namespace)
    assert (made["metadata"]["labels"], made["data"]) == ({"team": "shop"}, {"tier": "gold"})
    assert "neither runs" in cluster.refusal(document(
        "mutations", "ModifySet", "clash", "v1", applyTo=[gvk], location="data",
        parameters={"values": {"fromList": ["a"]}}))
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "app"},
           "spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}}}
    assert cluster.refusal(job, namespace).endswith("[pods] [Implied by jobs] needs team")

    config = document("config", "Config", "config", "v1alpha1",
                      match=[{"excludedNamespaces": [namespace], "processes": ["*"]}])
    assert "has no effect" in cluster.api.dry_run(config, namespace)[1]
    cluster.apply(config, namespace)
    consistently(lambda: cluster.refusal(job, namespace), 1)
    cluster.apply(config, cluster.name)
    eventually(lambda: cluster.refusal(job, namespace) is None)
    cluster.api.delete("Config", "config", cluster.name)


def test_audit_fills_the_status_and_the_reports(cluster, namespace, usher, tmp_path):
    for number in range(25):
        cluster.api.create(config_map(f"app-{number:02}"), namespace)
    audited = constraint("Audited", "teams", namespace, enforcementAction="scoped", scopedEnforcementActions=[
        {"action": "warn", "enforcementPoints": [{"name": "audit.gatekeeper.sh"}]}])
    clean = constraint("Other", "teams", namespace, parameters={"keys": []})
    enforce(cluster, template("Audited"), audited, template("Other"), clean)
    found = eventually(lambda: status(cluster, audited)["auditTimestamp"] and status(cluster, audited))
    assert found["totalViolations"] == 25
    assert found["violations"] == [
        {"group": "", "version": "v1", "kind": "ConfigMap", "namespace": namespace, "name": f"app-{number:02}",
         "message": "needs team", "enforcementAction": "scoped", "enforcementActions": ["warn"]}
        for number in range(20)]
    assert eventually(lambda: [status(cluster, clean)["totalViolations"]]) == [0]
    assert [(row["source"], row["policy"], row["rule"]) for report in cluster.api.items("PolicyReport", namespace)
            for row in report["results"] if row["result"] == "fail"] == [("gatekeeper", "teams", "Audited")] * 25
    settled = len(cluster.usher_writes())
    consistently(lambda: not any("gatekeeper" in event["requestURI"] for event in cluster.usher_writes()[settled:]), 3)

    scan = run(usher, "scan", "--kubeconfig", cluster.kubeconfig, "-n", namespace, "--format", "json", check=False)
    scanned = json.loads(scan.stdout)
    assert scanned["notChecked"] == [] and not scanned.get("drift")
    assert sum(row["result"] == "fail" for item in scanned["resources"] for row in item["results"]) == 25
    (tmp_path / "old.yaml").write_text(cluster.kubectl(
        "get", "constrainttemplates,constraints", "-o", "yaml", f"--cache-dir={tmp_path}/cache").stdout)
    assert "configmaps" in run(usher, "rbac", tmp_path / "old.yaml").stdout
    (tmp_path / "new.yaml").write_text(json.dumps(template("Audited")) + "\n---\n" + json.dumps(
        constraint("Audited", "teams", namespace)))
    impact = run(usher, "impact", tmp_path / "old.yaml", tmp_path / "new.yaml", "--kubeconfig", cluster.kubeconfig,
                 check=False)
    assert impact.returncode == 1 and "25 newly" in impact.stdout, impact.stdout + impact.stderr


def test_a_running_gatekeeper_is_not_taken_over(cluster, namespace, usher, tmp_path):
    held = constraint("Held", "c", namespace)
    enforce(cluster, template("Held"))
    cluster.apply(GATEKEEPER)
    cluster.api.patch("Namespace", namespace, {"metadata": {"labels": {"admission.gatekeeper.sh/ignore": "yes"}}})
    replica = cluster.replicas[0]
    replica.stop()
    replica.start("--audit-only")
    eventually(lambda: cluster.apply([held, template("Theirs"), template("Odd", "package a\nviolation[x] { f(x) }")]))
    eventually(lambda: webhooks(cluster)["validation.gatekeeper.sh"]["failurePolicy"] == "Ignore")
    eventually(lambda: cluster.refusal(config_map(), namespace) is None and any(
        "needs team" in str(record) for record in cluster.logs()[-5:]))
    preflight = run(usher, "preflight", "--kubeconfig", cluster.kubeconfig, check=False)
    assert preflight.returncode == 1 and "ConstraintTemplate odd\n  refused" in preflight.stdout
    assert "stay Gatekeeper's" in preflight.stdout and f"Namespace {namespace}\n  warning" in preflight.stdout

    replica.stop()
    replica.start()
    eventually(lambda: cluster.refusal(config_map(), namespace))
    consistently(lambda: not status(cluster, held) and not cluster.api.get(
        "CustomResourceDefinition", f"theirs.{GROUP}"), 3)
    cluster.api.delete(GATEKEEPER["kind"], GATEKEEPER["metadata"]["name"])
    eventually(lambda: status(cluster, held)["totalViolations"] == 0 and status(cluster, template("Theirs"))["created"])
    assert status(cluster, template("Odd"))["created"] is False

    # As after an upgrade that leaves the value alone.
    replica.stop()
    command = cluster.recall("command")
    cluster.remember(command=[word for word in command if word != "--gatekeeper"])
    replica.start()
    cluster.remember(command=command)
    eventually(lambda: not webhooks(cluster) and "gatekeeper" not in str(
        cluster.api.get("ValidatingWebhookConfiguration", "usher-policy-validating-webhook-cfg")))
    replica.stop()


def test_the_chart_adds_only_the_crds_that_are_missing(cluster):
    def rendered(*flags):
        return documents(run("helm", "template", "other", ROOT / "deploy/chart", "--kubeconfig", cluster.kubeconfig,
                             "--set=crds.install=false", *flags).stdout)

    def crds(*flags):
        return [item["spec"]["names"]["kind"] for item in rendered("--set=gatekeeper.enabled=true", *flags)
                if item["metadata"]["name"].endswith(".gatekeeper.sh")]

    assert "gatekeeper" not in str(rendered())
    assert len(crds()) == 9 and crds("--set=gatekeeper.crds=false") == []
    cluster.api.delete("CustomResourceDefinition", "syncsets.syncset.gatekeeper.sh")
    eventually(lambda: crds("--dry-run=server", "--take-ownership") == ["SyncSet"])
    wild = [rule["apiGroups"] for item in rendered("--set=gatekeeper.enabled=true")
            for rule in item.get("rules") or [] if "*" in str(rule)]
    assert wild == [[GROUP]] * 2
