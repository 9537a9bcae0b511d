"""What every pytest test shares: the binary under test, and loud skips for what is not installed."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def missing(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what}, and CI=true")
    pytest.skip(what)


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
