"""Changes in the process, the lab or the feed, from a test on one series to an alert.

Neighbours call `watch`, keep its `episodes` with `store`, and take `evidently_tests` as the judge.
An episode keeps the values that its charts show.
"""
