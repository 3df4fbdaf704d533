"""Trained classifiers that answer on raw texts: baselines, exports, and users' own models."""
