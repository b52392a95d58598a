"""What the mills should change, and what that saves: levers, set points, trials, the safe target.

Neighbours call `advising.advise`, and read the `result.Advice` that it gives.
"""
