"""The text classifiers. `registry` lists them without importing torch."""
