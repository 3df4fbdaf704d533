"""What a run says when it ends: the results, or what failed."""

import os
from pathlib import Path

from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.jobs import Job
from genvsdisc.pipeline.planning.schedule import WAIT, Schedule
from genvsdisc.pipeline.running.console import say
from genvsdisc.pipeline.running.publish import is_current
from genvsdisc.pipeline.running.targets import PAGES, Targets, folder_of
from genvsdisc.store.folders import NOT_TRIED, Store
from genvsdisc.store.keys import Node
from genvsdisc.system import TYPED_IN, as_typed

SHOWN_FAILURES = 5
SHOWN_SUMMARIES = 4  # if a run has more artefacts than this, only the headline ones are shown


def show_results(targets: Targets) -> None:
    root, out = targets.store.root, targets.out
    folders = {name: root / node.folder for name, node in targets.drawings.items()}
    # With --until or --omit-from, some were not built.
    built = [
        name for name, folder in folders.items() if is_current(folder, targets.published(name))
    ]

    def summarise(name: str) -> None:
        summary = targets.store.open(targets.drawings[name].folder) / "summary.txt"
        if summary.exists():
            files = f"  -> {', '.join(targets.published(name))}"
            # `genvsdisc audit` takes the files on to its own folder, and names them there.
            say(f"\n{summary.read_text('utf-8')}{'' if TYPED_IN in os.environ else files}")

    artefacts = [name for name in built if name in ARTEFACTS]
    many = len(artefacts) > SHOWN_SUMMARIES
    for name in artefacts:
        if ARTEFACTS[name].headline or not many:
            summarise(name)
    if many:
        say(f"\n{len(artefacts)} figures and tables are in {out}figures/ and {out}tables/.")
    for name, reason in targets.left_out.items():
        say(f"Left out: {name}. {reason}")
    say(f"\nEvery model, logit and attack is kept in {as_typed(root)}/")
    for name in built:
        if name in PAGES:
            summarise(name)


def give_up(schedule: Schedule, output: str, reason: str) -> None:
    """For a cluster's job that has used its last attempt. Snakemake is given the output that it
    waits for, so that the job's finished models are still attacked and drawn. A marker in an empty
    folder makes no result: only a manifest does."""
    store, job = schedule.store, schedule.jobs.get(folder_of(output) or "")
    for node in unfinished(schedule, job.nodes if job else []):
        if not store.failure(node.folder):
            store.note_failure(node.folder, reason)
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    Path(output).touch()


def unfinished(schedule: Schedule, nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if not schedule.store.has(node.folder)]


def remove_empty_markers(schedule: Schedule) -> None:
    """Those that `give_up` wrote, and the jobs that went on without an input."""
    store = schedule.store
    for name in schedule.jobs:
        if store.is_placeholder(name):
            Path(store.marker(name)).unlink(missing_ok=True)


def show_failures(schedule: Schedule, logs: Path) -> None:
    jobs = (job for job in schedule.jobs.values() if job.rule != WAIT)
    store = schedule.store
    reasons = [text for job in jobs for text in _failures(job, store, logs / f"{job.name}.log")]
    for log in sorted(logs.glob("publish/**/*.log")):  # empty unless the copy failed
        if text := log.read_text("utf-8", "replace").strip():
            reasons.append(f"publishing: {text.removeprefix('Error: ')}")
    for reason in reasons[:SHOWN_FAILURES]:
        say(f"\nError in {reason}")
    if len(reasons) > SHOWN_FAILURES:
        say(f"\n{len(reasons) - SHOWN_FAILURES} more failed: see `genvsdisc status`.")
    if schedule.machine.cluster:
        say(f"\nSlurm's own logs of failed jobs are in {as_typed('.snakemake/slurm_logs')}/.")
    say("\nFinished work is kept. The same command goes on from here.")


def _failures(job: Job, store: Store, log: Path) -> list[str]:
    """None if the job succeeded or never started, or if it only lacked an input."""
    if not log.exists():
        return []
    notes = {node.folder: note for node in job.nodes if (note := store.failure(node.folder))}
    if notes:
        return [f"{name}: {note}" for name, note in notes.items() if not note.startswith(NOT_TRIED)]
    unstored = [node.folder for node in job.nodes if not store.has(node.folder)]
    if not unstored and Path(store.marker(job.name)).exists():
        return []
    # It was killed, or the store could not take the note.
    name = unstored[0] if unstored else job.name
    last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
    ending = f"The last line of its log: {last or 'none'}\nLog: {as_typed(log)}"
    return [f"{name}, which did not finish. {ending}"]
