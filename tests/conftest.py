import os
import shutil
import sys

import pytest
from filelock import FileLock
from hypothesis import settings

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run side by side
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

pytest.register_assert_rewrite("helpers")

from helpers import Project  # noqa: E402 (after the thread count is set)


@pytest.fixture(autouse=True)
def _plain_arithmetic():
    """A stage that runs in this process leaves denormals flushed to zero."""
    yield
    if "torch" in sys.modules:
        sys.modules["torch"].set_flush_denormal(False)


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """One run of `demo`, shared by all workers. Only read it."""
    base = tmp_path_factory.getbasetemp()
    root = (base if worker_id == "master" else base.parent) / "finished"
    with FileLock(root.with_suffix(".lock")):
        if not (root / "output.txt").exists():
            shutil.rmtree(root, ignore_errors=True)
            output = Project.create(root).run("demo")
            (root / "output.txt").write_text(output)
    return Project(root)


@pytest.fixture
def project(finished, tmp_path):
    """A finished project to change."""
    return Project(shutil.copytree(finished.root, tmp_path / "project", symlinks=True))


@pytest.fixture
def empty(tmp_path):
    return Project.create(tmp_path / "an empty project")
