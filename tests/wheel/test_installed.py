"""The package as a user installs it. Building it needs the package index: `make test-wheel`."""

import os
import site
import subprocess
import sys
import venv

import pytest
from helpers import ROOT

from genvsdisc.data.generated import generate

pytestmark = pytest.mark.skipif("GENVSDISC_WHEEL" not in os.environ, reason="run make test-wheel")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_builds_a_figure_and_an_audit_outside_the_checkout(tmp_path, source):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path / "work", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    (tmp_path / "work").mkdir()
    venv.create(tmp_path / "env")
    python, pip = tmp_path / "env/bin/python", [sys.executable, "-m", "pip"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    run(*pip, "--python", python, "install", "--no-deps", package)
    # Its dependencies are borrowed from this environment. The checkout's own link is not followed.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    assert str(tmp_path) in run(python, "-c", "import genvsdisc; print(genvsdisc.__file__)")

    command, small = tmp_path / "env/bin/genvsdisc", ["scale=smoke", "paradigms=disc"]
    run(command, "run", "figures/fig2.pdf", "--config", *small, "--config", "n_train=32")
    assert (tmp_path / "work/figures/fig2.pdf").read_bytes().startswith(b"%PDF")
    assert "Scale: paper" in run(command, "run", "-n", "--profile", "slurm", "tables/table22.md")
    generate("own", 2, 200).to_csv(tmp_path / "work/a.csv")
    run(command, "audit", "a.csv", "--config", *small)
    assert "Leakage" in (tmp_path / "work/audit/index.html").read_text()
