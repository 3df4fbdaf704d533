"""The Hidden Cost of Modeling P(x): membership inference on generative text classifiers.

Start at `paper`, which lists every figure and table under its number in the paper.
"""
