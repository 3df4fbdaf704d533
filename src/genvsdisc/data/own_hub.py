"""A hub data set that a user names under `own_datasets`, as one table."""

import pandas as pd

from genvsdisc.data.hub import load_splits
from genvsdisc.data.readers import limits
from genvsdisc.data.readers.tables import Table, from_frame
from genvsdisc.store.specs.execution import OwnDataset


def read_hub(own: OwnDataset) -> Table:
    """Its splits are taken together, and classes go by their names. A withheld label is none."""
    from datasets import ClassLabel  # it takes a second to import

    assert own.hub is not None
    remedy = (
        "Check the connection and its `hub`, `config` and `revision`, or save it as a file and "
        "give that as `path`."
    )
    loaded = load_splits(own.hub, own.config, own.revision, remedy)
    limits.require_rows(own.hub, sum(map(len, loaded.values())))
    limits.require_bytes(own.hub, sum(split.data.nbytes for split in loaded.values()))
    frames = []
    for name in sorted(loaded, key=lambda name: (name != "train", name)):
        frames.append(frame := loaded[name].to_pandas())
        for column, feature in loaded[name].features.items():
            if isinstance(feature, ClassLabel):
                frame[column] = frame[column].map(dict(enumerate(feature.names)))
    table = from_frame(own.name, pd.concat(frames))
    if len(frames) > 1:
        return table.remark(f"The rows of {', '.join(loaded)} are taken together.")
    return table
