"""The membership paper's figures."""
