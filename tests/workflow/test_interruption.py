import os
import signal

import pytest
from helpers import LONG_MODEL, Project, assert_as_if_uninterrupted, wait_for

from genvsdisc.cli import main


@pytest.mark.slow
@pytest.mark.parametrize(("number", "seconds"), [(signal.SIGKILL, 0), (signal.SIGTERM, 0.2)])
def test_after_a_kill_the_same_command_ends_with_the_same_logits(empty, tmp_path, number, seconds):
    values = LONG_MODEL | {"checkpoint_seconds": seconds}
    # With the real Python, which signals reach.
    process = Project(empty.root).start("tables/table1.csv", **values)
    try:
        wait_for(lambda: list(empty.root.glob("results/.work/train/*/checkpoint.safetensors")))
    finally:
        os.killpg(process.pid, number)
        process.communicate()
    assert empty.stored("train") == {}
    # Snakemake leaves the model's folder behind, empty. That is no damage.
    assert main(["verify", "--config", f"results={empty.root / 'results'}"]) == 0

    empty.run("tables/table1.csv", **values)
    details = assert_as_if_uninterrupted(empty, tmp_path)
    assert 0 < details["resumed_at_step"] < details["steps"]
