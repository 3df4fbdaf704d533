"""The graph of results, what each will cost, and the jobs that are still to run."""
