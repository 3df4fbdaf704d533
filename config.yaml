# docs/configuration.md has the other keys, and docs/terms.md defines the terms.
# Each key can also be given on the command line:
#   snakemake figures/fig2.pdf --config scale=paper datasets=sst5 seeds=0,1
# The data, models and recipes of each scale are in src/genvsdisc/config/scales/. Any key there can
# be given here too, and then overrides the scale's:
#   training: {ar: {epochs: 3}}

scale: auto # a preset: smoke, quick or paper; auto is paper on a cluster and quick elsewhere

# These choose a subset of the models. Each takes one value, a comma list or a YAML list, and
# replaces the scale's values in every figure and table.
datasets: null
paradigms: null # kinds of classifier, such as disc,ar; a grid that names none has them all
sizes: null # small, medium, large
n_train: null # numbers of training rows, or full for all of them
seeds: null
recipe: null # names from `recipes` and `alternatives`, or default

# Named overlays on `training`. Each is trained beside the default one, and shown beside it:
#   recipes: {short: {all: {epochs: 2}}, no_dropout: {ar: {dropout: 0}}}
recipes: {}

# Files of your own, to name under `datasets`. For example:
#   own_datasets: {tickets: {path: tickets.csv, text: body, label: topic, groups: [region]}}
own_datasets: {}
show_text: false # true lets an audit quote its most exposed rows
audit: {encoder: auto} # an audit's pretrained encoder: a MiniLM, another id, or null

# For --profile slurm: the one place for your site's names. null is Slurm's default.
cluster:
  account: null
  partition: null # for jobs with a GPU
  cpu_partition: null # for the others, if it differs
  gpu_type: null # such as a100-80gb
  gres: null # such as gpu:1 or gpu:a100:1, at a site that wants --gres and not --gpus
  constraint: null # node features, for jobs with a GPU
  qos: null
  max_jobs: null # the most that are queued or running at once; null is the profile's 200
  max_hours: 24 # the partition's time limit; a longer training goes on from its checkpoint

# Where and how to run. Changing these trains nothing.
results: results # the store: the folder that keeps everything computed
out: . # the folder that gets figures/, tables/ and report/
private: true # only you can read your own texts in the store, and the models trained on them
data_dir: null # read DIR/<dataset>/<split>.* in place of the Hugging Face Hub
device: auto # cpu or cuda
threads: auto # for each model; auto is from 1 to 8, by its size
models_per_gpu: 1 # how many models train at once on one GPU; 4 suits one of 40 GB
batch_tokens: 4096 # the most tokens in one pass; a larger batch is split into several
gradient_checkpointing: auto # true or false; auto turns it on above 500M parameters
keep_weights: true # false drops a model's weights once its logits are stored
retrain: false # true trains a model again if its dropped weights are needed
confirm: false # true allows a local run of more than a day
gflops: null # for estimates: the rate of a GPU or a thread; null measures it from the store
prune: true # false gives every step a job of its own, and shows stored ones, as for --dag

# Changing anything below gives new results, which are stored beside the old. The settings for the
# two APIs are the exception.
tune: false # true runs `search` for each data set, paradigm and size
precision: fp32 # TF32 on a GPU; or bf16
revisions: {} # hub revisions by data set, laid over the scale's; main if neither names one

# What rewrites sentences in two styles, for the shortcut paper. See docs/shortcuts.md.
rewriter:
  backend: rules # or file, transformers, openai, anthropic. The last two may cost money
  model: null # for transformers, openai and anthropic
  path: null # for file: a table with the columns text, shakespearean and genz
  prompts:
    shakespearean: the English of Shakespeare's plays, with its vocabulary and grammar
    genz: the casual slang that Gen Z writes online
  # The rest are for the two APIs, and changing them computes nothing again.
  # API keys come from ANTHROPIC_API_KEY or OPENAI_API_KEY.
  base_url: null # another server, such as http://localhost:8000/v1
  concurrency: 4
  retries: 8 # of a request that meets a rate limit or an overloaded server
  max_requests: 20000 # a data set that needs more is refused before the first
  max_tokens: 4000000 # in the replies for one data set, reasoning included
