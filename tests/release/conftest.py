"""The release, which is taken from git, and the build that is held to it."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SOURCE = HERE.parents[1]


@dataclass
class Tree:
    source: Path
    build: Path

    @property
    def includes(self):
        return [self.source / "include", self.build / "include"]


@pytest.fixture(scope="session")
def dependencies():
    """The prefix that holds the engine, CMake and Ninja."""
    return Path(os.environ["TFOPS_DEPENDENCIES"])


@pytest.fixture(scope="session")
def current():
    return Tree(SOURCE, Path(os.environ["TFOPS_BUILD"]))


def released_files():
    commit = (HERE / "commit").read_text().strip()
    archive = subprocess.run(["git", "archive", commit], cwd=SOURCE, capture_output=True)
    if archive.returncode:
        pytest.exit(
            f"These tests take the released commit {commit} from git, and this copy lacks it. "
            "In a shallow clone, run `git fetch --unshallow`. For a tarball, clone the repository.",
            returncode=1,
        )
    return archive.stdout


@pytest.fixture(scope="session")
def release(current, dependencies, tmp_path_factory):
    """The release with its headers generated, set up to link with the current library."""
    tree = Tree(tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("build"))
    subprocess.run(["tar", "-x"], input=released_files(), cwd=tree.source, check=True)
    shutil.copy(HERE / "examples.cmake", tree.source / "CMakeLists.txt")
    configure = ["cmake", "-G", "Ninja", "-S", tree.source, "-B", tree.build]
    library = current.build / "lib/libtfops.so"
    settings = [f"-DCMAKE_PREFIX_PATH={dependencies}", f"-DLIBRARY={library}"]
    subprocess.run([*configure, *settings], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", tree.build, "--target", "tfops_generated"], check=True)
    return tree
