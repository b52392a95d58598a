"""The page of `study formula`."""

from cemcast.reports import plots
from cemcast.reports.page import Block, Bullets, Heading, Note, Table, render_page
from cemcast.reports.studies.fit import score_table
from cemcast.studies.formula.study import LEAST_R2, PUBLISHED_SCOPE, Formulas
from cemcast.studies.tables.headers import short


def render_formulas(study: Formulas) -> str:
    """Show the best formula, its errors, the other laws, and the published coefficients."""
    metrics, published = study.tables["metrics"], study.tables["published"]
    unit = study.units.of(study.target)
    blocks: list[Block] = [
        Bullets([line for line in study.summary[:-1] if line != study.check]),
        Note(study.summary[-1]),
        *([study.check] if study.best else []),
        score_table(
            metrics, "Errors on unseen mixes; in a near tie the simpler law wins", study.best, unit
        ),
    ]
    if study.best:
        actual, predicted = (study.tables["predictions"][name] for name in ("actual", study.best))
        blocks += [
            [
                plots.predicted_against_true(
                    actual, predicted, f"{study.best}, on unseen mixes", unit
                ),
                plots.residuals(actual, predicted, "Its errors", unit),
            ],
            Heading("Every law that fits"),
            "r is water/binder, t the age, Li the admixture and α the degree of hydration. The "
            "coefficients hold in this table's units only.",
        ]
    for law in metrics[metrics["r2"] >= LEAST_R2].itertuples() if study.best else ():
        value = f"Its first value: {study.units.amount(f'{law.first_value:.6g}', study.target)}"
        blocks += [Heading(law.model, 3), Bullets([law.law, f"={law.formula}", value])]
    coefficients = published.drop(columns=["formula", "valid_for"])
    blocks += [
        Heading("Equation 7 as published"),
        'From "Predicting Compressive Strength and Hydration Products of Calcium Aluminate Cement '
        'Using Data-Driven Approach", which reports an RMSE of 9.7 MPa and of 5.1% porosity.',
        PUBLISHED_SCOPE,
        Table(coefficients, formats=dict.fromkeys(coefficients.columns[1:], "g")),
        Bullets([f"{row.target}: ={row.formula}" for row in published.itertuples()]),
    ]
    return render_page("Study: formulas", blocks, short(study.target))
