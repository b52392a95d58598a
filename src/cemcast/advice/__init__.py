"""What the mills should change, and what that saves: levers, set points, trials, the safe target.

Neighbours ask `guidance.Grounds` for all of it, or `advising.advise` for the set points alone.
`following` tells what became of advice that was kept, and `proposal` suggests levers.
"""
