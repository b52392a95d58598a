"""A plant's first start with no terminal: a `draft` workspace around one file, which is tried out
before it becomes the plant's, and the `cements` in it whose class, target and levers are confirmed.
"""
