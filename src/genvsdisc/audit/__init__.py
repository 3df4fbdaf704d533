"""The report on a data set of the user's own."""
