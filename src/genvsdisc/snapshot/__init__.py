"""The snapshot: the scores behind the project's own results, and all that is made from them."""
