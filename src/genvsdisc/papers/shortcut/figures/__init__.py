"""The shortcut paper's figures."""
