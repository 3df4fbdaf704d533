"""An audit's reference models, on a real Slurm."""

import json
import subprocess
import sys
from types import SimpleNamespace

from slurm_site import needs_slurm, submitted
from tuned_models import tokenizer, tuned, untrained

from genvsdisc.pipeline.running.audit_folder import WORKFLOW

pytestmark = needs_slurm


def test_references_train_in_jobs_and_give_a_local_runs_figures(tmp_path):
    for part in (untrained("bert", initializer_range=0.2).bert, tokenizer()):
        part.save_pretrained(tmp_path / "base")
    model = tuned(tmp_path, "bert", model=untrained("bert", initializer_range=0.2))

    def audit(store, *more):
        command = [sys.executable, "-m", "genvsdisc", *model.arguments, "--base", "base"]
        command += ["--references", "2", *more, "--config", "device=cpu", f"results={store}"]
        done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)["attacks"]["rmia_conditional"]

    on_slurm = audit("far", "--profile", "slurm")
    jobs = submitted(SimpleNamespace(root=tmp_path / "o" / WORKFLOW), "train")
    assert {job["state"] for job in jobs} == {"COMPLETED"}
    assert on_slurm == audit("near")
