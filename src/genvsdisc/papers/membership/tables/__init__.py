"""The membership paper's tables."""
