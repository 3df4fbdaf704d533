"""The drawing code that all papers share: styles, curves, tables, and saving them to files."""
