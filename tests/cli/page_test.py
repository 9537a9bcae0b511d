"""The HTML format, in headless Chromium."""

import json

import pytest
from browser import headless
from cli_harness import folder_fixture, pod, policy, shows  # noqa: F401

SCRIPT = "</script><script>window.ran = true</script><img src=x onerror='window.ran = true'><!-- <script>"


@pytest.fixture(scope="module", name="page")
def page_fixture(program, tmp_path_factory):
    with headless(program("chromium"), tmp_path_factory.mktemp("profile")) as page:
        yield page


def show(folder, page):
    done = folder.apply("--format=html")
    assert done.returncode == 1, done.stderr
    folder.write("report.html", done.stdout)
    page.open(folder.path / "report.html")


def assert_no_trouble(page):
    assert page.heard("Runtime.exceptionThrown") == page.heard("Log.entryAdded") == []
    assert [each["request"]["url"].rpartition("/")[2] for each in page.heard("Network.requestWillBeSent")] == [
        "report.html"]


def test_a_script_in_an_annotation_stays_text(folder, page):
    hostile = pod(SCRIPT, SCRIPT)
    hostile["metadata"]["annotations"] = {"note": SCRIPT}
    folder.write("resources.yaml", hostile)
    folder.write("policy.yaml", policy(shows("request.object.metadata.annotations.note")))
    show(folder, page)
    assert page.texts("#results td:last-child") == [f"<{SCRIPT}>"]
    assert page.texts("#namespace option") == ["All", SCRIPT]
    assert page.evaluate("[window.ran ?? false, document.images.length, document.scripts.length]") == [False, 0, 2]
    assert_no_trouble(page)

    # Were markup ever to get in, the page's own policy would stop it.
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = true'}))")
    assert page.evaluate("window.ran ?? false") is False


def test_20000_resources_are_filtered_and_paged_in_a_small_document(folder, page):
    def with_severity(document, severity):
        document["metadata"]["annotations"] = {"policies.kyverno.io/severity": severity}
        return document
    needs_tier = {"validate": {"message": "needs a tier", "pattern": {"metadata": {"labels": {"tier": "?*"}}}}}
    folder.write("policy.yaml", with_severity(policy(name="team"), "high"),
                 with_severity(policy(needs_tier, name="tier"), "low"))
    pods = [pod(f"pod-{index}", f"ns-{index % 100}", **({"team": "a"} if index % 4 else {})) for index in range(20000)]
    folder.write("resources.yaml", json.dumps({"apiVersion": "v1", "kind": "List", "items": pods}))
    show(folder, page)

    def position():
        assert page.evaluate("document.querySelectorAll('*').length") < 2000
        return page.texts("#position")[0]
    assert page.texts("#totals b") == ["20,000", "15,000", "25,000", "0", "0", "0"]
    assert page.texts("#by-policy .bar") == ["tier20,000", "team5,000"]
    assert page.texts("#by-severity .bar") == ["high5,000", "low20,000"]
    assert position() == "1–50 of 25,000"
    page.click("#next")
    assert position() == "51–100 of 25,000"

    page.choose("cluster", "manifests")
    page.choose("severity", "high")
    assert position() == "1–50 of 5,000"
    page.choose("namespace", "ns-4")
    assert position() == "1–50 of 200"
    page.choose("policy", "tier")
    assert position() == "Nothing to list"
    page.click("button[type=reset]")
    page.click("#by-policy .bar")
    assert position() == "1–50 of 20,000"
    page.choose("search", "POD-19999")
    assert position() == "1–1 of 1"
    page.choose("policy", "")
    page.choose("show", "0")
    assert page.texts("#results .tag") == ["pass"]
    assert_no_trouble(page)
