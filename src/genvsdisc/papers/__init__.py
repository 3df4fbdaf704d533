"""One folder for each paper: its grid, simulations, figures, tables, claims and published values.

`registry` lists the papers, and `records` says what a paper provides. The other modules here are
what the papers share.
"""
