"""Everything that touches MLflow: runs, model versions, verdicts and the store itself.

Neighbours work through `versions.Registry`, and studies through `studies.log_study`.
"""
