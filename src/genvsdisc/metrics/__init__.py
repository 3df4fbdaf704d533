"""Accuracy, F1, ROC curves, accuracy by group and the controls. Nothing here imports torch."""
