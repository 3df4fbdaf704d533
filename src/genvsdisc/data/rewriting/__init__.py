"""Sentences rewritten in two styles, and data sets in which the style predicts the label."""
