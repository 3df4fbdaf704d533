"""The controlled experiments of the shortcut paper (its section 4)."""
