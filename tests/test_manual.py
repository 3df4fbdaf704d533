"""The manual's links lead somewhere, and its commands are ones that exist."""

import re
import shlex

import pytest
from helpers import ROOT

from genvsdisc.cli import _parser
from genvsdisc.pipeline.running.targets import NAME_OF_FILE, is_target

FOLDERS = (".", "docs", "benchmarks", "results", "results/snapshot")
PAGES = [path for folder in FOLDERS for path in sorted((ROOT / folder).glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


@every_page
def test_links(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


@every_page
def test_commands(page):
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    for line in blocks.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line.partition(" > ")[0], comments=True) or [""]
        if program == "snakemake" or (program, words[:1]) == ("genvsdisc", ["run"]):
            targets = " ".join(words[program == "genvsdisc" :]).replace("--profile slurm", "")
            for target in targets.partition("--")[0].split():
                assert (
                    "{" in target
                    or target in NAME_OF_FILE
                    or (is_target(target) and "/" not in target)
                )
        elif program == "genvsdisc":
            assert _parser().parse_args(words).handler
