"""`08b6c62/audit.tar.xz` has that release's audit of generated rows at smoke scale: its store, its
folder, an export of each model, and their answers. Never rebuild it.

The export `untied` is of a GPT-2 that the release trained on the tuned path, and today's would not.
Beside it are the folder names of its quick models, and of its paper-scale ones on SST-2 and AG News
with the first seed.
"""

import json
import lzma
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers import settings, upgrade_step

from genvsdisc import api
from genvsdisc.cli import main
from genvsdisc.errors import Unavailable
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.keys import walk


@pytest.fixture
def released(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("08b6c62") / "audit.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_every_released_export_answers_as_it_did(released):
    answers = json.loads((released / "answers.json").read_text())
    texts = answers.pop("texts")
    assert len(answers) == 8
    for name, expected in answers.items():
        model = api.load(f"exports/{name}")
        assert model.predict(texts) == expected["predict"]
        np.testing.assert_allclose(model.predict_proba(texts), expected["predict_proba"], atol=1e-4)


def test_a_released_model_opens_from_the_store_as_its_export_answers(released):
    answers = json.loads((released / "answers.json").read_text())
    assert main(["gc", "--delete"]) == 0
    for name, stored in json.loads((released / "audit/audit.json").read_text())["stored"].items():
        model = api.load(released / "results" / stored["model"])
        assert model.predict(answers["texts"]) == answers[name]["predict"]
        with pytest.raises(api.UserError, match="rare words"):
            model.save("saved")


@pytest.mark.slow
def test_the_released_store_opens_and_its_audit_is_exported_once_it_is_run_again(
    released, warm_python, capsys
):
    assert main(["verify"]) == 0
    assert len(api.results("attacks")["paradigm"].unique()) == 8
    assert main(["export", "audit", "model"]) == 2  # its vocabulary has rare words
    assert "again" in capsys.readouterr().err
    models = set(released.glob("results/train/*"))
    command = [warm_python, "-m", "genvsdisc", "audit", "a.csv", "--config", "scale=smoke"]
    subprocess.run([*command, "paradigms=disc"], check=True)
    assert main(["export", "audit", "model"]) == main(["gc", "--delete"]) == 0
    assert models < set(released.glob("results/train/*"))


@pytest.mark.slow
@pytest.mark.parametrize("scale", ["quick", "paper"])
def test_the_upgrade_step_reaches_the_released_keys_and_paper_scale_hardly_needs_it(scale):
    def missed(**step):
        graph, nodes = Graph(settings(scale=scale, **step)), []
        for artefact in ARTEFACTS.values():
            with suppress(Unavailable):
                nodes.append(artefact.node(graph))
        return set(released) - {node.folder for node in walk(nodes)}

    path = Path(__file__).with_name("08b6c62") / f"{scale}_models.txt.xz"
    released = lzma.decompress(path.read_bytes()).decode().split()
    assert missed(**upgrade_step("second.yaml")) == set()
    if scale == "paper":
        assert {re.search(r"-(\w+-\w+)-n", name)[1] for name in missed()} == {
            "ar-gpt2",
            "par-gpt2",
            "disc-12x768",
        }
