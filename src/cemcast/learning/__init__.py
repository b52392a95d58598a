"""Learners, tuning, folds, metrics and SHAP."""
