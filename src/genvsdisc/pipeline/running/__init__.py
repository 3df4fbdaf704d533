"""What the Snakefile calls, and what each job runs."""
