"""The one training loop, its checkpoints, and the extraction of logits."""
