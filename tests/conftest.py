import gc
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run side by side
gc.set_threshold(200_000)  # importing the libraries makes millions of objects, and no garbage
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

pytest.register_assert_rewrite("helpers")

from helpers import Project, wait_for  # noqa: E402 (after the thread count is set)


@pytest.fixture(autouse=True)
def _denormals_are_kept():
    """No code of ours may leave them flushed to zero, which crashes SciPy."""
    yield
    assert sys.float_info.min / 2 > 0


@pytest.fixture(scope="session")
def warm_python():
    """The path of a Python that has imported the large libraries: see warm_python.py."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        python = Path(folder, "python")
        command = [sys.executable, Path(__file__).with_name("warm_python.py"), python]
        with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as server:
            wait_for(python.exists)
            yield python
            server.terminate()


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id, warm_python):
    """One run of `highlights`, shared by all of pytest's workers. Only read it."""
    base = tmp_path_factory.getbasetemp()
    root = (base if worker_id == "master" else base.parent) / "finished"
    with FileLock(root.with_suffix(".lock")):
        if not (root / "output.txt").exists():
            shutil.rmtree(root, ignore_errors=True)
            output = Project.create(root, warm_python).run("highlights")
            (root / "output.txt").write_text(output)
    return Project(root)


@pytest.fixture
def project(finished, tmp_path, warm_python):
    """A finished project to change."""
    return Project(shutil.copytree(finished.root, tmp_path / "project", symlinks=True), warm_python)


@pytest.fixture
def empty(tmp_path, warm_python):
    return Project.create(tmp_path / "an empty project", warm_python)
