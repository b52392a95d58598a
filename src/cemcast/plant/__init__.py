"""One view of a plant on a day, and the `concerns/` and the verdict that follow from it.

The page, the app, the commands and the notifications all show a `view.PlantView`. `inquiries/`
answers a person's questions on it, and `starting/` and `changing/` write to a workspace.
"""
