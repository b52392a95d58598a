"""Closed-form laws of strength, as the calcium aluminate paper gives them, and how to fit them.

A law is written twice, for NumPy and for Excel; a test holds the two equal. Its variables are
`r` water/binder, `t` age, `li` the admixture, `air` litres per kg of binder, and `alpha` the
degree of hydration.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import least_squares

from cemcast.learning.metrics import rmse
from cemcast.studies.hydrate.phases import CEMENT_DENSITY

Values = Mapping[str, np.ndarray]
DIGITS = 8
_AGES_TO_EXTRAPOLATE = 5


@dataclass(frozen=True)
class Nonlinear:
    """A coefficient that a law is not linear in: its bounds, and where a search may start."""

    low: float
    high: float
    starts: Sequence[float]


@dataclass(frozen=True)
class Law:
    """A law of the form Σ coefficient × term, or with `absolute` its absolute value.

    `terms` computes one term for each coefficient in `linear`, from the variables and the
    `nonlinear` coefficients. `excel` is the same law, with a {placeholder} for each name.
    """

    name: str
    excel: str
    linear: Sequence[str]
    nonlinear: Mapping[str, Nonlinear]
    terms: Callable[[Values, Mapping[str, float]], list]
    absolute: bool = False

    def _design(self, values: Values, coefficients: Mapping[str, float]) -> np.ndarray:
        """Give the terms as a matrix of rows × linear coefficients."""
        with np.errstate(all="ignore"):
            terms = np.broadcast_arrays(values["r"], *self.terms(values, coefficients))[1:]
        return np.nan_to_num(np.column_stack(terms)).clip(-1e100, 1e100)

    def predict(self, values: Values, coefficients: Mapping[str, float]) -> np.ndarray:
        total = self._total(values, coefficients)
        return np.abs(total) if self.absolute else total

    def _total(self, values: Values, coefficients: Mapping[str, float]) -> np.ndarray:
        return self._design(values, coefficients) @ [coefficients[c] for c in self.linear]

    def fit(self, values: Values, y: np.ndarray) -> dict[str, float]:
        """Find the coefficients of least squared error."""
        fits = [self._least_squares(values, y)]
        # Inside ABS the sum may be negative at the first ages, as the published one is. A fit to
        # the later ages shows where.
        for age in np.unique(values["t"])[:-_AGES_TO_EXTRAPOLATE][:2] if self.absolute else ():
            older = values["t"] > age
            later = self._least_squares({k: v[older] for k, v in values.items()}, y[older])
            if (negative := self._total(values, later) < 0).any():
                fits.append(self._least_squares(values, np.where(negative, -y, y)))
        return min(fits, key=lambda fit: rmse(y, self.predict(values, fit)))

    def _least_squares(self, values: Values, y: np.ndarray) -> dict[str, float]:
        """Search the nonlinear coefficients, and at each step solve exactly for the linear ones."""

        def solve(point: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
            design = self._design(values, dict(zip(self.nonlinear, point, strict=True)))
            size = np.abs(design).max(axis=0).clip(1e-100)
            weights = np.linalg.lstsq(design / size, y, rcond=1e-7)[0] / size
            return weights, (design @ weights - y) / (y.std() or 1)

        nonlinear = self.nonlinear.values()
        point = min(product(*(s.starts for s in nonlinear)), key=lambda p: np.sum(solve(p)[1] ** 2))
        if point:
            bounds = [s.low for s in nonlinear], [s.high for s in nonlinear]
            point = least_squares(lambda p: solve(p)[1], point, bounds=bounds, x_scale="jac").x
        found = zip([*self.linear, *self.nonlinear], [*solve(point)[0], *point], strict=True)
        return {name: float(f"{value:.{DIGITS}g}") for name, value in sorted(found)}

    def in_excel(self, cells: Mapping[str, str], coefficients: Mapping[str, float]) -> str:
        """Write the law as an Excel formula over these cells, without the equals sign."""
        shown = {k: f"{v:.{DIGITS}g}".upper() for k, v in coefficients.items()}
        bracketed = {k: f"({text})" if text[0] == "-" else text for k, text in shown.items()}
        return self.excel.format(**cells, **bracketed)

    @property
    def algebra(self) -> str:
        """Write the law with its variables' and coefficients' names."""
        names = {"r": "r", "t": "t", "li": "Li", "air": "air", "alpha": "α"}
        return self.excel.format(**names, **{c: c for c in [*self.linear, *self.nonlinear]})


def equation_7(ages: np.ndarray, admixture: bool) -> Law:
    """Build the paper's own law, with the term for an admixture if there is one."""

    def terms(v: Values, c: Mapping[str, float]) -> list:
        growth = np.exp(-c["C3"] / v["t"])
        return [growth, v["r"] * growth, *([v["li"]] if admixture else []), v["t"] ** c["C6"], 1]

    low, high = float(ages.min()), float(ages.max())
    nonlinear = {
        "C3": Nonlinear(-3 * low, 3 * high, [-low / 2, *np.geomspace(low / 10, high, 8)]),
        "C6": Nonlinear(-2, 2, [-1, -0.3, 0.3, 1]),
    }
    middle = "+{C4}*{li}" if admixture else ""
    excel = "ABS(({C1}+{C2}*{r})*EXP(-{C3}/{t})" + middle + "+{C5}*{t}^{C6}+{C7})"
    linear = ["C1", "C2", *(["C4"] if admixture else []), "C5", "C7"]
    return Law("equation_7", excel, linear, nonlinear, terms, absolute=True)


def laws_for(values: Values) -> list[Law]:
    """List every law that the known variables allow, simplest first."""
    void = "({r}+{air})" if "air" in values else "{r}"
    power = {"B": Nonlinear(-10, 20, [-1, 1, 2, 4])}
    abrams = Law(
        "abrams",
        "{A}/{B}^{r}",
        ["A"],
        {"B": Nonlinear(1e-6, 1e6, [0.1, 2, 10, 100])},
        lambda v, c: [c["B"] ** -v["r"]],
    )
    feret = Law(
        "feret",
        f"{{A}}*(1/(1+{CEMENT_DENSITY}*{void}))^{{B}}",
        ["A"],
        power,
        lambda v, c: [(1 + CEMENT_DENSITY * _water_and_air(v)) ** -c["B"]],
    )
    if "t" not in values:
        return [abrams, feret, _powers(values, void, power, {})]
    ageing = {
        "tau": Nonlinear(-1e4, 1e4, [-1, *np.geomspace(0.3, max(values["t"].max(), 1), 5)]),
        "n": Nonlinear(0.05, 3, [0.3, 0.6, 1]),
    }
    gavela = Law("gavela", "({A}+{B}*{r})", ["A", "B"], {}, lambda v, c: [1, v["r"]])
    return [
        abrams,
        feret,
        _powers(values, void, power, ageing),
        _aged(abrams, "abrams_with_age", ageing),
        _aged(feret, "feret_with_age", ageing),
        _aged(gavela, "gavela", ageing),
        equation_7(values["t"], "li" in values),
    ]


_MATURITY = "EXP(-{tau}/{t}^{n})"


def _maturity(v: Values, c: Mapping[str, float]) -> np.ndarray:
    return np.exp(-c["tau"] / v["t"] ** c["n"])


def _water_and_air(v: Values) -> np.ndarray:
    return v["r"] + v.get("air", 0)


def _aged(law: Law, name: str, ageing: Mapping[str, Nonlinear]) -> Law:
    """Multiply a law for one age by Gavela's growth with age, exp(−τ/tⁿ)."""
    return Law(
        name,
        f"{law.excel}*{_MATURITY}",
        law.linear,
        {**law.nonlinear, **ageing},
        lambda v, c: [term * _maturity(v, c) for term in law.terms(v, c)],
    )


def _powers(
    values: Values, void: str, power: Mapping[str, Nonlinear], ageing: Mapping[str, Nonlinear]
) -> Law:
    """Build Powers' law. Its degree of hydration is measured, or grows with age, or else is 1."""
    by_age = bool(ageing) and "alpha" not in values
    alpha = _MATURITY if by_age else "{alpha}" if "alpha" in values else "1"

    def terms(v: Values, c: Mapping[str, float]) -> list:
        degree = _maturity(v, c) if by_age else v.get("alpha", 1)
        return [(0.66 * degree / (_water_and_air(v) + degree)) ** c["B"]]

    nonlinear = dict(power)
    if by_age:  # a degree can't fall with age, nor exceed 1
        nonlinear |= {"tau": Nonlinear(0, 1e4, ageing["tau"].starts[1:]), "n": ageing["n"]}
    return Law("powers", f"{{A}}*(0.66*{alpha}/({void}+{alpha}))^{{B}}", ["A"], nonlinear, terms)


# The paper's Table 4, in MPa and % by volume, and the mixes behind it: w/c, % of Li2CO3, hours.
PUBLISHED = {
    name: {f"C{n}": value for n, value in enumerate(row, 1)}
    for name, row in {
        "compressive_strength": (82.159, -41.801, 3.632, 1788, 1.631, 0.274, -15.422),
        "porosity": (2.610, 55.324, -0.488, -710, 35.542, -0.258, -16.192),
    }.items()
}
PUBLISHED_RANGE = {"r": (0.2, 0.3), "li": (0, 0.01), "t": (1, 168)}
PUBLISHED_LAW = equation_7(np.array(PUBLISHED_RANGE["t"]), admixture=True)
