"""Generative vs Discriminative? Revisiting the Shortcut Learning Debate in Text Classification.

A shortcut is a feature that predicts the label in the training data without causing it. Start at
`paper`, which lists every figure and table under its number in the paper.
"""
