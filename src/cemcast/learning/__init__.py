"""Statistics and learners that know nothing of cement: boosters, tuning, folds, metrics and SHAP.

The forecaster and the studies may call any module here.
"""
