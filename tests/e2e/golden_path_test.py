"""The three policies of policies/golden-path, through kubectl."""

import json

import pytest
from harness import ROOT, consistently, eventually

GOLDEN_PATH = ROOT / "policies" / "golden-path"
VPA = "VerticalPodAutoscaler"
APPLY, SERVER_SIDE, CREATE = ("apply",), ("apply", "--server-side"), ("create",)
PROBES = ("readinessProbe", "livenessProbe", "startupProbe")


class Shop:
    """One namespace of a cluster where the policies are in force."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.name = cluster.new_namespace()
        self.host = f"{self.name}.example"

    def kubectl(self, *args, stdin="", check=True):
        return self.cluster.kubectl(f"--namespace={self.name}", *args, stdin=stdin, check=check)

    def send(self, item, verb=APPLY):
        return json.loads(self.kubectl(*verb, "--filename=-", "--output=json", stdin=json.dumps(item)).stdout)

    def refusal(self, item, verb=APPLY):
        done = self.kubectl(*verb, "--filename=-", stdin=json.dumps(item), check=False)
        assert done.returncode != 0, done.stdout
        return done.stderr

    def get(self, kind, name):
        return self.cluster.api.get(kind, name, self.name)

    def items(self, kind):
        return self.cluster.api.items(kind, self.name)


@pytest.fixture(scope="module")
def golden(session_cluster):
    applied = session_cluster.kubectl("apply", "--filename", GOLDEN_PATH, "--output=name").stdout.split()
    assert sorted(name.partition("/")[2] for name in applied) == ["generate-vpa", "probe-timeouts", "unique-ingress"]
    session_cluster.wait_for_policies()
    yield session_cluster
    session_cluster.reset()


@pytest.fixture
def shop(golden):
    return Shop(golden)


def ingress(name, *routes):
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    rules = [{**({"host": host} if host else {}),
              "http": {"paths": [{"path": path, "pathType": "ImplementationSpecific", "backend": backend}]}}
             for host, path in routes]
    return {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name},
            "spec": {"rules": rules} if rules else {"defaultBackend": backend}}


def container(name="web", *timeouts):
    """Takes a timeout for each of PROBES in turn: None leaves the field out, and a shorter list the probe."""
    probes = {probe: {"tcpSocket": {"port": 80}, **({"timeoutSeconds": seconds} if seconds else {})}
              for probe, seconds in zip(PROBES, timeouts)}
    return {"name": name, "image": "registry.example/web:1", **probes}


def workload(kind="Deployment", *containers, name="web", **pod):
    spec = {"containers": list(containers) or [container()], **pod}
    if kind in ("Job", "CronJob"):
        spec["restartPolicy"] = "Never"
    if kind != "Pod":
        spec = {"template": {"metadata": {"labels": {"app": name}}, "spec": spec}}
    if kind in ("Deployment", "StatefulSet", "DaemonSet"):
        spec["selector"] = {"matchLabels": {"app": name}}
    if kind == "CronJob":
        spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": spec}}
    version = "v1" if kind == "Pod" else "batch/v1" if "Job" in kind else "apps/v1"
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def timeouts(item):
    spec = item["spec"].get("jobTemplate", item)["spec"]
    spec = spec.get("template", {"spec": spec})["spec"]
    return {one["name"]: [one[probe]["timeoutSeconds"] for probe in PROBES if probe in one]
            for one in spec.get("initContainers", []) + spec["containers"]}


@pytest.mark.parametrize("verb", [APPLY, SERVER_SIDE, CREATE, ("create", "--dry-run=server")], ids=" ".join)
def test_a_taken_route_is_denied_and_the_holder_named(shop, golden, verb):
    other = Shop(golden)
    shop.send(ingress("cart", (shop.host, "/cart")))
    for where, name in ((shop, "basket"), (other, "cart")):
        message = where.refusal(ingress(name, (shop.host, "/free"), (shop.host, "/cart")), verb)
        assert f"host {shop.host} and path /cart are already used by Ingress {shop.name}/cart" in message
        assert where.get("Ingress", name) is None
    other.send(ingress("near", (shop.host, "/cart/v2"), (other.host, "/cart")), verb)


def test_an_ingress_keeps_its_routes_on_update_and_takes_no_others(shop):
    shop.send(ingress("cart", (shop.host, "/cart")))
    shop.send(ingress("blog", (shop.host, "/blog")))
    shop.kubectl("label", "ingress", "cart", "team=shop")
    shop.send(ingress("cart", (shop.host, "/cart"), (shop.host, "/pay")))
    for verb in (APPLY, ("replace",)):
        assert f"{shop.name}/cart" in shop.refusal(ingress("blog", (shop.host, "/blog"), (shop.host, "/pay")), verb)
    assert len(shop.get("Ingress", "blog")["spec"]["rules"]) == 1


def test_a_route_is_free_once_it_is_given_up(shop):
    shop.send(ingress("first", (shop.host, "/a"), (shop.host, "/b")))
    shop.send(ingress("first", (shop.host, "/a")))
    shop.send(ingress("second", (shop.host, "/b")))
    shop.kubectl("delete", "ingress", "first")
    assert shop.send(ingress("third", (shop.host, "/a")))["metadata"]["uid"]


def test_rules_without_a_host_and_odd_paths_work(shop):
    path = f"/{shop.name}/it's/{{{{ x }}}}/.*"
    shop.send(ingress("no-rules"))
    shop.send(ingress("any-host", (None, path)))
    shop.send(ingress("one-host", (shop.host, path)))
    shop.send(ingress("other-path", (None, f"/{shop.name}/*")))
    assert f"{shop.name}/any-host" in shop.refusal(ingress("again", (None, path)))


@pytest.mark.parametrize("verb", [APPLY, SERVER_SIDE], ids=" ".join)
@pytest.mark.parametrize("kind", ["Pod", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"])
def test_only_omitted_timeouts_are_raised_and_a_second_apply_changes_nothing(shop, kind, verb):
    sidecar = {**container("sidecar", 1, None), "restartPolicy": "Always"}
    item = workload(kind, container("bare"), container("omitted", None, None, None), container("mixed", None, 1, 30),
                    initContainers=[container("migrate"), sidecar])
    first = shop.send(item, verb)
    assert timeouts(first) == {"migrate": [], "sidecar": [1, 5], "bare": [], "omitted": [5, 5, 5], "mixed": [5, 1, 30]}
    second = shop.send(item, verb)
    assert second["spec"] == first["spec"]
    assert second["metadata"].get("generation") == first["metadata"].get("generation")


def test_create_cannot_show_an_explicit_one(shop):
    assert timeouts(shop.send(workload("Deployment", container("web", None, 1, 2)), CREATE)) == {"web": [5, 5, 2]}


@pytest.mark.parametrize("verb", [APPLY, SERVER_SIDE], ids=" ".join)
def test_timeouts_follow_the_manifest_through_updates(shop, verb):
    for written, stored in (([None], [5]), ([1, None], [1, 5]), ([None, 1], [5, 1])):
        assert timeouts(shop.send(workload("Deployment", container("web", *written)), verb)) == {"web": stored}
    shop.kubectl("set", "image", "deployment/web", "web=registry.example/web:2")
    assert timeouts(shop.get("Deployment", "web")) == {"web": [5, 1]}


def test_the_pods_of_a_deployment_keep_what_its_template_says(shop):
    shop.send(workload("Deployment", container("web", None, 1)))
    pods = eventually(lambda: shop.items("Pod"))
    assert [timeouts(item) for item in pods + shop.items("ReplicaSet")] == [{"web": [5, 1]}] * 2


def mode(shop):
    return (shop.get(VPA, "web") or {"spec": {}})["spec"].get("updatePolicy", {}).get("updateMode")


@pytest.mark.parametrize("verb", [APPLY, SERVER_SIDE, CREATE], ids=" ".join)
def test_a_deployment_gets_an_autoscaler_that_recommends(shop, verb):
    stored = shop.send(workload(), verb)
    autoscaler = eventually(lambda: shop.get(VPA, "web"))
    assert autoscaler["spec"] == {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
                                  "updatePolicy": {"updateMode": "Off"}}
    assert [owner["uid"] for owner in autoscaler["metadata"]["ownerReferences"]] == [stored["metadata"]["uid"]]


def test_a_generated_name_gets_its_autoscaler(shop):
    name = shop.send({**workload(), "metadata": {"generateName": "web-"}}, CREATE)["metadata"]["name"]
    assert eventually(lambda: shop.get(VPA, name))["spec"]["targetRef"]["name"] == name


def test_a_label_switches_to_auto_and_back(shop):
    shop.send(workload())
    eventually(lambda: mode(shop) == "Off")
    shop.kubectl("label", "deployment", "web", "usher/vpa-mode=auto")
    eventually(lambda: mode(shop) == "Auto")
    shop.kubectl("label", "deployment", "web", "usher/vpa-mode-")
    eventually(lambda: mode(shop) == "Off")


def test_the_autoscaler_comes_back_and_goes_with_its_deployment(shop):
    shop.send(workload())
    first = eventually(lambda: shop.get(VPA, "web"))["metadata"]["uid"]
    shop.kubectl("delete", "vpa", "web", "--wait=false")
    eventually(lambda: (shop.get(VPA, "web") or {})["metadata"]["uid"] != first)
    shop.kubectl("patch", "vpa", "web", "--type=merge", '--patch={"spec":{"updatePolicy":{"updateMode":"Auto"}}}')
    eventually(lambda: mode(shop) == "Off")
    shop.kubectl("delete", "deployment", "web")
    eventually(lambda: not shop.items(VPA))
    consistently(lambda: not shop.items(VPA))


def test_a_dry_run_or_a_refused_deployment_makes_no_autoscaler(shop):
    shop.cluster.apply_policies({
        "apiVersion": "kyverno.io/v1", "kind": "Policy", "metadata": {"name": "refuse"},
        "spec": {"rules": [{"name": "refuse", "validate": {"failureAction": "Enforce", "message": "no", "deny": {}},
                            "match": {"any": [{"resources": {"kinds": ["Deployment"], "names": ["denied"]}}]}}]},
    }, shop.name)
    shop.send(workload(name="dry"), ("apply", "--dry-run=server"))
    assert "denied the request" in shop.refusal(workload(name="denied"))
    assert "Required value" in shop.refusal(workload("Deployment", {"name": "no-image"}, name="invalid"))
    shop.send(workload())
    eventually(lambda: mode(shop) == "Off")

    # A second create of the name passes admission, and is refused only by the store.
    labelled = {**workload(), "metadata": {"name": "web", "labels": {"usher/vpa-mode": "auto"}}}
    assert "already exists" in shop.refusal(labelled, CREATE)
    shop.kubectl("delete", "deployment", "web", "--dry-run=server")
    consistently(lambda: [item["metadata"]["name"] for item in shop.items(VPA)] == ["web"] and mode(shop) == "Off")


def test_the_examples_do_what_they_say(shop):
    examples = GOLDEN_PATH / "examples"
    shop.kubectl("apply", "--filename", examples / "deployment.yaml", "--filename", examples / "ingress.yaml")
    denied = shop.kubectl("apply", "--filename", examples / "ingress-duplicate.yaml", check=False)
    assert f"{shop.name}/cart" in denied.stderr
    assert timeouts(shop.get("Deployment", "web")) == {"web": [5, 1]}
    eventually(lambda: mode(shop) == "Off")
