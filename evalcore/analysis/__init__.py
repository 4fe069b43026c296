"""Scores, comparisons, distributions and history, computed from `Results`."""
