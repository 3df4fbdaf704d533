# Account, partition and GPU type are under `cluster` in the project's config.yaml.
# Put no `config` here: --config on the command line would discard it.
executor: slurm
jobs: 200 # queued or running at once; override with cluster.max_jobs or --jobs
cores: 64 # the most for one job
local-cores: 2 # for downloads, tables and figures on the login node
keep-going: true
retries: 4 # each goes on from the checkpoint, with more time and memory
latency-wait: 60

slurm-status-command: squeue # sacct would need accounting
slurm-init-seconds-before-status-checks: 10
