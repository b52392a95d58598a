"""Which of many inputs matter: how large each one's slopes are, and whether it acts at all.

One ridge penalty for all inputs must either shrink the few that act or leave the noise in the many
that don't. Here each input has a prior size s of its own. Given all the other inputs, the data
about its slopes amount to a precision S and a pull q. In the units of the prior's covariance, and
along S's eigenvectors with eigenvalues λ, a size s then has

    2 log likelihood = Σ q² / (λ + 1/s²) − log(1 + s² λ)

How common each size is, is learned from all the inputs together. So a plant where every input acts
a little gets an ordinary ridge back.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

_SIZES = np.array([0.003, 0.03, 0.06, 0.12, 0.24, 0.48])  # in standard deviations
_ROUNDS = 12
_DAMPING = 0.5  # or two inputs that say the same would drop out together, and return together

# The χ² that a line, a bend, a wave and a pair must reach. About one of 60 idle inputs passes.
_LEAST_ALONE, _LEAST_PAIRED = np.array([8.0, 10.0, 10.0]), 15.0
_LEAST_NEW_PAIR = 22.0  # of two inputs that have shown nothing yet, since such pairs are so many
_MOST_TERMS = 0.25  # of the rows


def slope_sizes(gram: np.ndarray, across: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Each term's prior size, of which the first is the intercept's and stays as in `start`.

    `gram` is [X y]ᵀ [X y] for whitened results, with X's columns by output and then by term.
    `across` (outputs, outputs) is the prior precision of one term's slopes at size 1.
    """
    sizes, variance = start.copy(), _SIZES[:, None] ** 2
    for _ in range(_ROUNDS):
        told, pull = _evidence(gram, across, sizes)
        fit = (pull**2 / (told + 1 / variance) - np.log1p(variance * told)).sum(axis=2) / 2
        # Take the one size that keeps as much of a slope as the possible sizes do on average.
        noise = 1 / told.mean(axis=(1, 2))
        kept = (_chances(fit) * _SIZES**2 / (_SIZES**2 + noise[:, None])).sum(axis=1)
        kept = (1 - _DAMPING) * kept + _DAMPING * sizes[1:] ** 2 / (sizes[1:] ** 2 + noise)
        sizes[1:] = np.sqrt(noise * kept / (1 - kept))
    return sizes


def _evidence(
    gram: np.ndarray, across: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """λ and q, both (inputs, 1, outputs): each input's posterior with its own prior taken out."""
    outputs, terms = len(across), len(sizes)
    factor = cho_factor(gram[:-1, :-1] + np.kron(across, np.diag(sizes**-2.0)))
    covariance, inputs = cho_solve(factor, np.eye(outputs * terms)), np.arange(1, terms)
    slopes = (covariance @ gram[:-1, -1]).reshape(outputs, terms).T[inputs, :, None]
    own = covariance.reshape(outputs, terms, outputs, terms)[:, inputs, :, inputs]
    root, precision = np.linalg.cholesky(np.linalg.inv(across)), np.linalg.inv(own)
    values, axes = np.linalg.eigh(root.T @ precision @ root)
    told = (values - sizes[inputs, None] ** -2.0).clip(1e-6)
    return told[:, None], (axes.mT @ root.T @ precision @ slopes).mT


def _chances(fit: np.ndarray) -> np.ndarray:
    """Each input's chance of each size, from their log likelihoods (inputs, sizes)."""
    common = np.ones(fit.shape[1])
    for _ in range(30):
        chances = softmax(fit + np.log(common), axis=1)
        common = chances.sum(axis=0) + 0.1
    return chances


def acting_inputs(inputs: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Mark the standardised inputs that act on a target: straight, curved, or with another.

    Terms are chosen one at a time, each on what the earlier ones leave, so a weak input shows once
    the strong ones are out of the way.
    """
    held = inputs.clip(-2, 2)  # so that no single far sample makes a curve
    shapes, sizes = np.linalg.qr(held.T[:, :, None] ** np.arange(4))
    real = np.abs(sizes.diagonal(axis1=1, axis2=2)) > 1e-6  # two values make no curve
    shapes = (shapes * real[:, None])[:, :, 1:]  # (inputs, rows, line bend wave), each of length 1
    soft = np.tanh(inputs)
    lengths = (soft**2).T @ soft**2 + 1e-9
    acting, terms = np.zeros(inputs.shape[1], dtype=bool), np.ones((len(target), 1))
    while terms.shape[1] < _MOST_TERMS * len(target):
        left = target - terms @ np.linalg.lstsq(terms, target)[0]
        noise = left @ left / (len(target) - terms.shape[1]) + 1e-12
        alone = (left @ shapes) ** 2 / noise - _LEAST_ALONE
        paired = np.triu((soft.T * left) @ soft, 1) ** 2 / lengths / noise
        paired -= np.where(acting | acting[:, None], _LEAST_PAIRED, _LEAST_NEW_PAIR)
        if max(alone.max(), paired.max()) <= 0:
            break
        if alone.max() > paired.max():
            one, shape = np.unravel_index(alone.argmax(), alone.shape)
            acting[one], terms = True, np.c_[terms, shapes[one, :, shape]]
        else:
            pair = list(np.unravel_index(paired.argmax(), paired.shape))
            acting[pair], terms = True, np.c_[terms, soft[:, pair].prod(axis=1)]
    return acting
