"""Fast forms of plain operations: batches without padding, the fused head, matrix products."""
