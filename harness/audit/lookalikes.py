"""Near duplicates, by perceptual hash, without comparing every pair."""

from itertools import combinations

import numpy as np

DISTANCE = 4
"""The most bits of 64 in which two hashes of one picture may differ."""
# Hashes that are this close agree wholly on two of DISTANCE + 2 blocks.
BLOCKS = [sum(1 << bit for bit in range(start, 64, DISTANCE + 2)) for start in range(DISTANCE + 2)]


def lookalike_groups(hashes: np.ndarray) -> np.ndarray:
    """A number for each image, shared by images that a chain of near duplicates joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    distinct, positions = np.unique(hashes, return_inverse=True)
    pairs = [np.empty((2, 0), int)]
    for first, second in combinations(BLOCKS, 2):
        keys = distinct & np.uint64(first | second)
        order = np.argsort(keys)
        keys, starts, gap = keys[order], np.arange(len(keys)), 0
        while starts.size:
            gap += 1
            starts = starts[starts + gap < len(keys)]
            starts = starts[keys[starts] == keys[starts + gap]]
            pair = np.stack([order[starts], order[starts + gap]])
            close = np.bitwise_count(distinct[pair[0]] ^ distinct[pair[1]]) <= DISTANCE
            pairs.append(pair[:, close])
    edges = np.concatenate(pairs, axis=1)
    graph = coo_array((np.ones(edges.shape[1], bool), tuple(edges)), (len(distinct),) * 2)
    return connected_components(graph, directed=False)[1][positions]
