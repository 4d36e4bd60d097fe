"""The releases, which are taken from git, and the build that is held to them."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SOURCE = HERE.parents[1]
COMMITS = dict(line.split() for line in (HERE / "commits").read_text().splitlines())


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


def released_files(commit):
    archive = subprocess.run(["git", "archive", commit], cwd=SOURCE, capture_output=True)
    if archive.returncode:
        pytest.exit(
            f"These tests take the released commit {commit} from git, and this copy lacks it. "
            "In a shallow clone, run `git fetch --unshallow`. For a tarball, clone the repository.",
            returncode=1,
        )
    return archive.stdout


@pytest.fixture(scope="session")
def check_out(dependencies, tmp_path_factory):
    """Gives a release with its headers generated."""

    def tree_of(version, *settings):
        tree = Tree(tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("build"))
        files = released_files(COMMITS[version])
        subprocess.run(["tar", "-x"], input=files, cwd=tree.source, check=True)
        shutil.copy(HERE / "examples.cmake", tree.source / "CMakeLists.txt")
        configure = ["cmake", "-G", "Ninja", "-S", tree.source, "-B", tree.build, *settings]
        prefix = f"-DCMAKE_PREFIX_PATH={dependencies}"
        subprocess.run([*configure, prefix], check=True, stdout=subprocess.DEVNULL)
        subprocess.run(["cmake", "--build", tree.build, "--target", "tfops_generated"], check=True)
        return tree

    return tree_of


@pytest.fixture(scope="session")
def release(check_out, current):
    """The first release, with its examples set up to link with the current library."""
    return check_out("1.0.0", f"-DLIBRARY={current.build}/lib/libtfops.so")


@pytest.fixture(params=COMMITS)
def each_release(request, check_out, release):
    return release if request.param == "1.0.0" else check_out(request.param)
