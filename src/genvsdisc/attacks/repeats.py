"""Finds the rows of a user's file that are one example, given more than once.

A learned attack would meet one copy in training and recognise the others, which makes noise look
like leakage. So rows that are alike always share a fold, which costs little if they only met by
rounding. Where that cannot explain them, they are copies, and also count once in an interval.
No row is dropped, so nothing that a threshold finds is hidden.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from genvsdisc.attacks.files import LOG_OF_ZERO
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.rows import Bools, Floats, Ints

COMPARED = 4  # of a row's highest logits
RADII = 1e-7 * 3.0 ** np.arange(13)  # in units of the logits' spread, up to 0.05
SAMPLE = 5000
LEAST_TIED, LEAST_TIED_SHARE = 10, 0.05
LEAST_GROUPS = 5  # on each side, one for each fold
LEAST_Z = 3.5


def _numbered(*columns: Floats | Ints) -> Ints:
    """Equal rows get equal numbers, from 0."""
    rows = pd.DataFrame(np.column_stack(columns) + 0.0)  # -0.0 is 0.0
    numbers: Ints = pd.factorize(pd.util.hash_pandas_object(rows, index=False))[0]
    return numbers


def _is_tied(highest: Floats, member: Bools) -> Bools:
    """An answer that is common on both sides, such as a hard label, is no example's own."""
    answer = _numbered(highest.round(2))
    size, members = np.bincount(answer)[answer], np.bincount(answer, member)[answer]
    common = size >= max(LEAST_TIED, LEAST_TIED_SHARE * len(member))
    return common & (members > 0) & (members < size)


def _pairs(tree: KDTree, radii: Floats) -> Floats:
    """About how many pairs of the points lie within each radius."""
    sample = tree.data[:: 1 + tree.n // SAMPLE]
    found: Floats = KDTree(sample).count_neighbors(tree, radii, p=np.inf) - len(sample)
    return found * float(tree.n) / len(sample) / 2


def _near_copies(tree: KDTree) -> Ints | None:
    """A text scores a little differently in another batch. Such copies lie far closer together
    than other points do, so at some radius the count of pairs stops growing. By chance alone,
    three times the radius has at least three times the pairs."""
    pairs = _pairs(tree, RADII)
    level = np.flatnonzero((pairs[:-1] >= 10 + tree.n / 200) & (pairs[1:] <= 1.3 * pairs[:-1]))
    if not len(level):
        return None
    distance, other = tree.query(tree.data, 8, p=np.inf, distance_upper_bound=RADII[level[-1]])
    near = np.isfinite(distance)
    links = coo_array((near[near], (np.nonzero(near)[0], other[near])), (tree.n, tree.n))
    clusters: Ints = connected_components(links, directed=False)[1]
    return clusters


def _beyond_rounding(tree: KDTree, rows: Ints, members: Ints) -> bool:
    """Whether rounding fails to explain the points that have several `rows`."""
    repeated = rows > 1
    if repeated.sum() < 3:
        return False
    # Rounding that made equal rows would also have left as many one step apart.
    values = (np.unique(np.abs(column)) for column in tree.data[:, :-1].T)
    step = max((np.diff(v[len(v) // 2 :]).min() for v in values if len(v) > 3), default=np.inf)
    if repeated.sum() > 5 * (tree.count_neighbors(tree, 3 * step, p=np.inf) - tree.n) / 2:
        return True
    # Or equal rows are on one side more often, or less, than a row and its nearest neighbour.
    k, m = rows[repeated], members[repeated]
    beside = (members / rows)[tree.query(tree.data[repeated], 2)[1][:, 1]]
    within = (m * (m - 1) + (k - m) * (k - m - 1)) / (k * (k - 1))
    excess = within - (m / k * beside + (1 - m / k) * (1 - beside))
    return bool(abs(excess.mean()) > LEAST_Z * excess.std(ddof=1) / len(k) ** 0.5 and len(k) >= 20)


def with_repeats(outputs: Outputs) -> Outputs:
    """Fills in `alike` if some rows are, and `examples` if those are copies."""
    member, logits = outputs.member, outputs.logits
    finite = np.unique(logits[:: 1 + len(logits) // SAMPLE])
    low, high = np.quantile(finite, [0.25, 0.75])
    highest = np.sort(logits, axis=1)[:, -COMPARED:] / (high - low or 1)
    certain = (logits > LOG_OF_ZERO).sum(1) == 1
    free = np.flatnonzero(~(_is_tied(highest, member) | certain))
    # The last coordinate keeps rows with another label or answer far apart.
    kind = 1e3 * (outputs.label * logits.shape[1] + logits.argmax(1))
    points = np.column_stack([highest, kind])[free]
    # KDTree splits just above a column's least value, and above 0 that is a denormal. It crashes
    # if the caller's process flushes those to zero.
    points[points == 0] = 1e-100
    group = _numbered(points)
    distinct = points[np.unique(group, return_index=True)[1]]
    if len(np.unique(distinct[:, :-1])) < 4 * LEAST_GROUPS:
        return outputs
    tree = KDTree(distinct)
    if (clusters := _near_copies(tree)) is not None:
        group, copies = clusters[group], True
    else:
        copies = _beyond_rounding(tree, np.bincount(group), np.bincount(group, member[free]))
    alike = -1 - np.arange(len(member))
    alike[free] = group
    alike = _numbered(alike)
    few = min(len(np.unique(alike[side])) for side in (member, ~member)) < LEAST_GROUPS
    if few or alike.max() + 1 == len(member):
        return outputs
    return replace(outputs, alike=alike, examples=alike if copies else None)
