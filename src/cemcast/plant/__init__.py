"""One view of a plant on a day, and the `concerns/` and the verdict that follow from it.

The page, `status`, `forecast`, `fleet` and the notifications all show a `view.PlantView`.
"""
