"""What every pytest test shares: the binary under test, its sanitizers' reports, and loud skips."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SANITIZER_DEFAULTS = {"ASAN_OPTIONS": "detect_leaks=1", "UBSAN_OPTIONS": "print_stacktrace=1",
                      "TSAN_OPTIONS": f"second_deadlock_stack=1:suppressions='{ROOT}/tests/tsan.supp'"}


def missing(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what}, and CI=true")
    pytest.skip(what)


def fail_on_reports(folder):
    """Each report fails the run once."""
    reports = sorted(folder.glob("report.*"))
    texts = [path.rename(folder / f"shown-{path.name}").read_text(errors="replace") for path in reports]
    if texts:
        pytest.fail("a sanitizer reported:\n" + "\n".join(texts), pytrace=False)


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports(tmp_path_factory):
    """Where sanitizers write. On standard error a report would pass unseen in a process that is killed, or is meant
    to exit with 1."""
    folder = tmp_path_factory.mktemp("sanitizers")
    with pytest.MonkeyPatch.context() as patch:
        for name, default in SANITIZER_DEFAULTS.items():
            patch.setenv(name, f"{default}:{os.environ.get(name, '')}:log_path='{folder}/report'")
        yield folder
    fail_on_reports(folder)


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_reports):
    yield
    fail_on_reports(sanitizer_reports)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def usher():
    """The path of the binary: $USHER_BIN, or build/usher."""
    return Path(os.environ.get("USHER_BIN", ROOT / "build" / "usher")).resolve()


@pytest.fixture(scope="session")
def suites():
    """The public suites. Their runners are in ../tools beside them."""
    path = Path(os.environ.get("USHER_SUITES", ROOT.parent / "shared" / "suites")).resolve()
    if not path.is_dir():
        missing(f"the public suites are not at {path}; set USHER_SUITES")
    return path


@pytest.fixture(scope="session")
def program():
    """Finds a test program by name, in $KUBEBUILDER_ASSETS or on PATH."""
    def find(name):
        found = shutil.which(name, path=os.environ.get("KUBEBUILDER_ASSETS", "")) or shutil.which(name)
        return found or missing(f"{name} is not in $KUBEBUILDER_ASSETS or on PATH")
    return find
