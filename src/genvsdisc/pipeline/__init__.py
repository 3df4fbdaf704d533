"""From the targets that a user names to the jobs that build them.

`planning` decides what to compute. `running` is what the Snakefile and each job call.
Neither imports a numerical library, so that Snakemake starts quickly.
"""
