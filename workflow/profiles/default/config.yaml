# Snakemake reads this on every run, and lets it override --profile.
__use_yte__: true
__definitions__:
  - import os, re, sys, yaml
  - from genvsdisc.config.project import project_dir
__variables__:
  flags: ?{argument.split("=")[0] for argument in sys.argv}
  slurm: ?bool(re.search(r" (-e ?|--executor[ =])slurm( |$)", " ".join(sys.argv)))
  slurm_profile: ?(project_dir() / "profiles/slurm/config.yaml").read_bytes()

?if "--profile" not in flags and not os.environ.get("SNAKEMAKE_PROFILE"):
  ?if slurm: # --executor slurm alone stands for --profile slurm
    ?for key, value in yaml.safe_load(slurm_profile).items():
      ?key: ?value
  ?else:
    cores: all

# The store decides what is up to date, and has a lock for each key.
rerun-triggers: [mtime]
rerun-incomplete: true
nolock: true
scheduler: greedy

# The run reports its own progress. A dry run, or --verbose, shows Snakemake's.
?if not flags & {"-n", "-np", "-p", "--dry-run", "--dryrun", "--printshellcmds", "--verbose"}:
  quiet: [rules, progress, host]
