"""The shortcut paper's tables."""
