"""The last line of a client, which libraries.py reads."""
import numpy as np


def report(got, expected, tolerance=0):
    """Takes an array or a tuple of arrays for each. No element may be off by more than the tolerance."""
    pairs = zip(got, expected, strict=True) if isinstance(expected, tuple) else [(got, expected)]
    worst = 0
    for ours, theirs in pairs:
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        if ours.shape != theirs.shape or not theirs.size:
            print(f"wrong: the shape {ours.shape} in place of {theirs.shape}")
            return
        # Python's own numbers neither wrap nor round.
        errors = np.abs(ours.astype(object) - theirs.astype(object))
        worst = np.max([worst, *map(float, np.ravel(errors))])
    print(f"{'right' if worst <= tolerance else 'wrong'}:", f"off by at most {worst:.3g}" if worst else "exact")
