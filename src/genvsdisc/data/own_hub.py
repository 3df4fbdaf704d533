"""A hub data set that a user names under `own_datasets`, as one table."""

import pandas as pd

from genvsdisc.data.readers import limits
from genvsdisc.data.readers.tables import Table, from_frame
from genvsdisc.errors import UserError
from genvsdisc.store.specs.execution import OwnDataset


def read_hub(own: OwnDataset) -> Table:
    """Its splits are taken together, and classes go by their names. A withheld label is none."""
    import datasets  # it takes a second to import, and is needed only here

    try:
        loaded = datasets.load_dataset(own.hub, own.config, revision=own.revision)
    except Exception as error:  # the library and its HTTP client share no base class
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UserError(
            f"Cannot load {own.hub} from the hub: {cause}\nCheck the connection and its `hub`, "
            "`config` and `revision`, or save it as a file and give that as `path`."
        ) from None
    limits.require_rows(own.hub, sum(map(len, loaded.values())))
    limits.require_bytes(own.hub, sum(split.data.nbytes for split in loaded.values()))
    frames = []
    for name in sorted(loaded, key=lambda name: (name != "train", name)):
        frames.append(frame := loaded[name].to_pandas())
        for column, feature in loaded[name].features.items():
            if isinstance(feature, datasets.ClassLabel):
                frame[column] = frame[column].map(dict(enumerate(feature.names)))
    table = from_frame(own.name, pd.concat(frames))
    if len(frames) > 1:
        return table.remark(f"The rows of {', '.join(loaded)} are taken together.")
    return table
