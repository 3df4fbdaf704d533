"""Sentences rewritten in two styles, and data sets in which style foretells the label."""
