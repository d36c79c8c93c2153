"""Questions that take many runs: which model is best, with which settings, and whether the graph helped."""
