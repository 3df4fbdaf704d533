"""Readers for users' tables: labelled texts, logits and predictions."""
