"""How scoring grows with the rows, and the memory that long texts take in training.

    python benchmarks/limits.py

It uses the installed reviews, and the papers' tokenizers if they can be had.
"""

from genvsdisc import config
from genvsdisc.bench.suite import in_subprocess
from genvsdisc.bench.texts import Texts
from genvsdisc.bench.trials import Setup, Trial, time_trial
from genvsdisc.config.project import project_dir


def line(task: str, size: str, dataset: str, count: int, *, longest: bool = False) -> None:
    values = {"scale": "paper", "source": "installed", "datasets": dataset}
    settings = config.load(project_dir(), values)
    rows, vocabulary = Texts.load(settings).rows(*settings.tokenizer_for("ar", size), 1000)
    if longest:
        rows.sort(key=lambda row: -len(row.tokens))
    rows, shape = rows[:count], settings.models[size].for_paradigm("ar")
    trial = Trial(
        task, "ar", shape, settings.training["ar"], vocabulary, rows, rows, settings.batch_tokens
    )
    found = in_subprocess(time_trial, trial, "ours", Setup("cpu", 1, 8))
    tokens = sum(len(row.tokens) + 3 for row in rows) / count
    print(
        f"| {task} `ar`, {size}: {count:,} texts of {tokens:.0f} tokens "
        f"| {count / found['rows_per_second']:.1f} s | {found['peak_mb'] / 1e3:.1f} GB |"
    )


if __name__ == "__main__":
    print("| what | time | peak memory |\n|---|---|---|")
    line("score", "small", "rotten_tomatoes", 100)
    line("score", "small", "rotten_tomatoes", 1000)
    line("train", "medium", "imdb", 32, longest=True)
