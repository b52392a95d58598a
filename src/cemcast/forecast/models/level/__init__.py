"""The recent level: what the neighbours' results say about a sample that its inputs don't.

The models call `posterior.recent_level`, and estimate the `covariance` that it works with.
"""
