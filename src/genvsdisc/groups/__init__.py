"""Accuracy by group. Arrays in, numbers out, no torch."""
