"""The published recipe as the benchmarks run it: 50 trials a learner on 5 TimeSeriesSplit folds."""

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from cemcast.forecast.models import published_training
from cemcast.learning import published


def tune_stages(training, stages, trials=published.TRIALS):
    """Each stage's best parameters, from its complete rows."""
    params = {}
    for stage in stages:
        columns = published_training.stage_columns(training, stages, stage)
        inputs, y = published_training.complete_rows(training, columns, stage)
        folds = list(TimeSeriesSplit(published.FOLDS).split(np.arange(len(y))))
        tuned = published.tune_published(inputs, y, folds, trials=trials)
        params[f"day_{stage}"] = {learner: found.params for learner, found in tuned.items()}
    return params
