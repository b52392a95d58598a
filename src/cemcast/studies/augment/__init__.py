"""A network trained on real and virtual compositions.

Neighbours call `study.augment_study`.
"""
