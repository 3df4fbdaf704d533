"""Figures and tables. `registry` says what each needs and imports no drawing library."""
