"""Google's TensorFlow writes the models, and the build of tfops for each engine runs them.

TFOPS_BUILDS holds the build folders, with spaces between them."""

import os
import re
from pathlib import Path

import pytest
from interop.conftest import run

__all__ = ["run"]
BUILDS = [Path(folder).resolve() for folder in os.environ["TFOPS_BUILDS"].split()]


@pytest.fixture(scope="session", params=BUILDS, ids=lambda folder: folder.name)
def build(request):
    return request.param


@pytest.fixture(scope="session")
def version(build):
    """The version of the build's engine, as its configuration found it."""
    cache = (build / "CMakeCache.txt").read_text()
    return re.search(r"^TFOPS_ENGINE_VERSION:INTERNAL=(.*)$", cache, re.MULTILINE)[1]


@pytest.fixture(scope="session")
def is_newest(version):
    """Whether the engine is the one that writes the models."""
    return version.startswith("2.21.")


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """Calls write(path) the first time that a name is asked for, and gives the path."""
    folder = tmp_path_factory.mktemp("written")

    def path_of(name, write):
        if not (folder / name).exists():
            write(folder / name)
        return folder / name

    return path_of
