"""Gradient boosting on scikit-learn's trees, kept as plain arrays so that a model saves without a pickle."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

DEPTH, RATE, LEAF_PENALTY = 6, 0.1, 3.0
PLACES = 2 ** (DEPTH + 1) - 1
# A tree is an array of PLACES rows with these columns. Both children of a leaf are the leaf itself.
COLUMN, THRESHOLD, LEFT, RIGHT, VALUES = 0, 1, 2, 3, slice(4, 6)
NO_TREES = np.zeros((0, PLACES, 6))


def boost(
    features: np.ndarray, targets: np.ndarray, count: int, random: np.random.Generator, classify: bool = False
) -> np.ndarray:
    """`count` trees whose sum fits two columns of targets: by least squares, or as logits if `classify`."""
    from sklearn.tree import DecisionTreeRegressor  # slow to import, and scoring does not need it

    trees, total = np.zeros((count, *NO_TREES.shape[1:])), np.zeros(targets.shape)
    by_column = np.asfortranarray(features)
    for tree in trees:
        fitted = softmax(total, 1) if classify else total
        errors, curvature = targets - fitted, 2 * fitted.prod(1) if classify else None
        grower = DecisionTreeRegressor(max_depth=DEPTH, max_features="sqrt", random_state=random.integers(2**31))
        grown = grower.fit(by_column, errors).tree_
        places, is_leaf = np.arange(grown.node_count), grown.children_left < 0
        tree[places, COLUMN], tree[places, THRESHOLD] = grown.feature.clip(0), grown.threshold
        tree[places, LEFT], tree[places, RIGHT] = np.where(is_leaf, places, [grown.children_left, grown.children_right])
        leaves = grower.apply(by_column)
        sums = np.column_stack([np.bincount(leaves, column, PLACES) for column in errors.T])
        tree[:, VALUES] = (
            RATE * sums / (np.bincount(leaves, curvature, PLACES)[:, None] + LEAF_PENALTY)
        )  # Newton's step
        total += tree[leaves, VALUES]
    return trees


def predict(trees: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The sum of the trees' values for each row."""
    total, flat = np.zeros((len(features), 2)), features.ravel()
    starts = np.arange(len(features)) * features.shape[1]
    for tree in trees:
        columns, children = tree[:, COLUMN].astype(int), tree[:, [LEFT, RIGHT]].astype(int).ravel()
        places = np.zeros(len(features), int)
        for _ in range(DEPTH):
            places = children[2 * places + (flat[starts + columns[places]] > tree[:, THRESHOLD][places])]
        total += tree[:, VALUES].take(places, 0)
    return total
