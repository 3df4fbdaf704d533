"""Membership inference on stored logits. Arrays in, numbers out, no torch."""
