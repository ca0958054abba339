"""Counting work, so that growth is guarded with no clock."""

import sys


def lines_run(work):
    """How many lines of Python `work()` runs, with its calls and returns."""
    total = 0

    def count(frame, event, argument):
        nonlocal total
        total += 1
        return count

    before = sys.gettrace()
    sys.settrace(count)
    try:
        work()
    finally:
        sys.settrace(before)
    return total
