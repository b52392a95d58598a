"""Forests of scikit-learn's trees, for studies that grow hundreds of forests on small tables.

scikit-learn's own forests clone and check each tree, which on fifty rows takes several times as
long as growing it. Inputs have no blanks.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from cemcast.learning.learners import as_matrix


@dataclass(frozen=True)
class Forest:
    trees: list[Any]

    def predict(self, inputs: ArrayLike) -> np.ndarray:
        matrix = as_matrix(inputs)
        return sum(tree.tree_.predict(matrix)[:, 0] for tree in self.trees) / len(self.trees)


@config_context(skip_parameter_validation=True)
def extra_trees(inputs: ArrayLike, y: np.ndarray, count: int, input_share: float) -> Forest:
    """Grow the trees that `ExtraTreesRegressor` grows with `random_state=0`."""
    matrix, random = as_matrix(inputs), np.random.RandomState()
    trees = []
    for seed in np.random.RandomState(0).randint(2**31 - 1, size=count):
        random.seed(seed)
        tree = ExtraTreeRegressor(max_features=input_share, random_state=random)
        trees.append(tree.fit(matrix, y, check_input=False))
    return Forest(trees)


@config_context(skip_parameter_validation=True)
def random_forest(
    inputs: ArrayLike, y: np.ndarray, count: int, seed: int, leaf: int = 1, weights: Any = 1.0
) -> Forest:
    """Grow each tree on rows drawn in proportion to `weights`, with `leaf` or more in a leaf."""
    matrix, random = as_matrix(inputs), np.random.RandomState(seed)
    chances = np.broadcast_to(weights, y.shape)
    drawn = random.multinomial(len(y), chances / chances.sum(), count).astype(float)
    trees = (DecisionTreeRegressor(min_samples_leaf=leaf, random_state=random) for _ in drawn)
    return Forest(
        [t.fit(matrix, y, w, check_input=False) for t, w in zip(trees, drawn, strict=True)]
    )
