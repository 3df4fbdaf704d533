"""Time and peak memory of the commands that read a user's file, within the limits and past them.

python benchmarks/files.py
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROWS = (100_000, 1_000_000)
TEXT = "the kettle that I ordered arrived a week late, and its lid does not close as it should"


def write_files(folder: Path) -> None:
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    from pyarrow import parquet

    rng = np.random.default_rng(0)

    def scores(rows: int, classes: int) -> pd.DataFrame:
        frame = pd.DataFrame(rng.normal(size=(rows, classes))).add_prefix("logit_")
        return frame.assign(member=np.arange(rows) % 2, label=rng.integers(classes, size=rows))

    for rows in ROWS:
        label, prediction, site = rng.integers(5, size=(3, rows))
        texts = pd.DataFrame({"text": [f"{TEXT} {n}" for n in range(rows)], "label": label})
        texts.to_csv(folder / f"data {rows} rows.csv", index=False)
        texts.to_json(folder / f"data {rows} rows.jsonl", orient="records", lines=True)
        texts.to_parquet(folder / f"data {rows} rows.parquet")
        scores(rows, 5).to_csv(folder / f"attack {rows} rows.csv", index=False)
        groups = pd.DataFrame({"label": label, "prediction": prediction, "site": site})
        groups.to_csv(folder / f"groups {rows} rows.csv", index=False)
    scores(2000, 77).to_csv(folder / "attack 2000 rows of 77 classes.csv", index=False)

    def repeated(name: str, start: str, part: str, count: int) -> None:
        packed = gzip.compress(start.encode()) + gzip.compress(part.encode()) * count
        (folder / f"data {name}.gz").write_bytes(packed)

    repeated("600 MB on one line.csv", "text,label\n", "word, " * 10**6, 100)
    repeated("10.1 million rows.csv", "text,label\n", f'"{TEXT}",1\n' * 10**5, 101)
    repeated("10.1 million rows.json", "[", f'{{"text": "{TEXT}", "label": 1}},' * 10**5, 101)
    repeated("3 GB.csv", "text,label\n", f'"{TEXT * 10}",1\n' * 10**4, 350)
    long = pa.DictionaryArray.from_arrays(pa.array([0] * 9000), pa.array([TEXT * 6000]))
    table = pa.table({"text": long, "label": [0] * 9000})
    parquet.write_table(table, folder / "data 4.6 GB of one text.parquet", store_schema=False)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as pool:  # a child's peak would count this process's memory
            pool.submit(write_files, Path(folder)).result()
        for path in sorted(Path(folder).iterdir()):
            command = [sys.executable, "-m", "genvsdisc", path.name.split()[0], path]
            started = time.perf_counter()
            run = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(run.pid, 0)
            outcome = {0: "read", 2: "refused"}[os.waitstatus_to_exitcode(status)]
            seconds, size = time.perf_counter() - started, path.stat().st_size / 1e6
            print(
                f"| {path.name} | {size:,.0f} MB | {outcome} | {seconds:.1f} s "
                f"| {usage.ru_maxrss / 1e6:.2f} GB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
