"""What a run says when it ends: the results, or what failed."""

from pathlib import Path

from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.jobs import Job
from genvsdisc.pipeline.planning.schedule import WAIT, Schedule
from genvsdisc.pipeline.running.console import say
from genvsdisc.pipeline.running.publish import is_current
from genvsdisc.pipeline.running.targets import FILES, PAGES, Targets
from genvsdisc.store.folders import Store

SHOWN_FAILURES = 5
SHOWN_SUMMARIES = 4  # if a run has more artefacts than this, only the headline ones are shown


def show_results(targets: Targets) -> None:
    root = targets.store.root
    folders = {name: root / node.folder for name, node in targets.drawings.items()}
    # With --until or --omit-from, some were not built.
    built = [name for name, folder in folders.items() if is_current(folder, FILES[name])]

    def summarise(name: str) -> None:
        summary = folders[name] / "summary.txt"
        if summary.exists():
            say(f"\n{summary.read_text('utf-8')}  -> {', '.join(FILES[name])}")

    artefacts = [name for name in built if name in ARTEFACTS]
    many = len(artefacts) > SHOWN_SUMMARIES
    for name in artefacts:
        if ARTEFACTS[name].headline or not many:
            summarise(name)
    if many:
        say(f"\n{len(artefacts)} figures and tables are in figures/ and tables/.")
    for name, reason in targets.left_out.items():
        say(f"Left out: {name}. {reason}")
    say(f"\nEvery model, logit and attack is kept in {root}/")
    for name in built:
        if name in PAGES:
            summarise(name)


def show_failures(schedule: Schedule, logs: Path) -> None:
    jobs = (job for job in schedule.jobs.values() if job.rule != WAIT)
    failures = [_failure(job, schedule.store, logs / f"{job.name}.log") for job in jobs]
    for log in sorted(logs.glob("publish/**/*.log")):  # empty unless the copy failed
        if text := log.read_text("utf-8", "replace").strip():
            failures.append(f"publishing: {text.removeprefix('Error: ')}")
    reasons = [reason for reason in failures if reason]
    for reason in reasons[:SHOWN_FAILURES]:
        say(f"\nError in {reason}")
    if len(reasons) > SHOWN_FAILURES:
        say(f"\n{len(reasons) - SHOWN_FAILURES} more jobs failed: see `genvsdisc status`.")
    if schedule.machine.cluster:
        say("\nSlurm's own logs of failed jobs are in .snakemake/slurm_logs/.")
    say("\nFinished work is kept. The same command goes on from here.")


def _failure(job: Job, store: Store, log: Path) -> str | None:
    """None if the job succeeded or never started."""
    if not log.exists():
        return None
    for node in job.nodes:
        if failure := store.failure(node.folder):
            return f"{node.folder}: {failure}"
    unstored = [node.folder for node in job.nodes if not store.has(node.folder)]
    if not unstored and Path(store.marker(job.name)).exists():
        return None
    # It was killed, or the store could not take the note.
    name = unstored[0] if unstored else job.name
    last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
    return f"{name}, which did not finish. The last line of its log: {last or 'none'}\nLog: {log}"
