# Snakemake reads this on every run, and lets it override --profile.
__use_yte__: true
__definitions__:
  - import os, sys
__variables__:
  flags: ?{argument.split("=")[0] for argument in sys.argv}

?if "--profile" not in flags and not os.environ.get("SNAKEMAKE_PROFILE"):
  cores: all
  resources: [gpu=1] # one model at a time on a local GPU

# The store decides what is up to date, and has a lock for each key.
rerun-triggers: [mtime]
rerun-incomplete: true
nolock: true
scheduler: greedy

# The run reports its own progress. A dry run, or --verbose, shows Snakemake's.
?if not flags & {"-n", "-np", "-p", "--dry-run", "--dryrun", "--printshellcmds", "--verbose"}:
  quiet: [rules, progress, host]
