"""The figures and tables of the shortcut paper."""
