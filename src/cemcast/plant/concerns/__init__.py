"""What needs attention at a plant: a module for each family of rules, and the one verdict.

Neighbours call `assessing.assess`, and read the past in `record`.
"""
