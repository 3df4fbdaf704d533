# docs/configuration.md explains every key, and docs/terms.md defines the terms.
# Each key can also be given on the command line:
#   snakemake figures/fig2.pdf --config scale=paper datasets=sst5 seeds=0,1
# A key at this level overrides the same key in the chosen scale's block below.

defaults: 2 # 1 gives the first release's recipes, and so finds the models that it stored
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
audit: {encoder: auto} # the pretrained encoder that an audit adds: MiniLM, another id, or null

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
models_per_gpu: 1 # how many small models train at once on one GPU
batch_tokens: 4096 # the most tokens in one pass; a larger batch is split into several
gradient_checkpointing: auto # true or false; auto turns it on above 500M parameters
keep_weights: true # false drops a model's weights once its logits are stored
retrain: false # true trains a model again if its dropped weights are needed
confirm: false # true allows a local run of more than a day
gflops: null # for estimates: the rate of a GPU or a thread; null measures it from the store
prune: true # false gives every step a job of its own, and shows stored ones, as for --dag

# Changing anything below gives new results, which are stored beside the old. The exceptions are
# checkpoint_seconds and the settings for the two APIs.
tune: false # true runs `search` for each data set, paradigm and size
precision: fp32 # TF32 on a GPU; or bf16
revisions: {} # hub revisions by data set, laid over the scale's; main if neither names one
generated_rows: 400 # in each generated data set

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

scales:
  paper:
    grid:
      datasets: &nine [sst2, sst5, emotion, rotten_tomatoes, hate_speech, ag_news,
                       twitter_financial, multiclass_sentiment, imdb]
      sizes: &sizes [small, medium, large]
      n_train: [128, 256, 512, 1024, 2048, 4096, full]
      seeds: [0, 1, 2, 3, 4]
    source: hub
    revisions: &pinned
      sst2: 00ea8ccb7a54b4e3780a3e51aa3f80361ff849c0
      sst5: e51bdcd8cd3a30da231967c1a249ba59361279a3
      ag_news: eb185aade064a813bc0b7f42de02595523103ca4
      imdb: e6281661ce1c48d982bc483cf8a173c1bbeb5d31
      rotten_tomatoes: aa13bc287fa6fcab6daf52f0dfb9994269ffea28
    # The most rows set aside for each role, where the published splits do not supply it.
    roles: {seed: 0, nonmember: 2000, validation: 1000, population: 1000, tokenizer: 0}
    tokenizers: {bert: google-bert/bert-base-uncased, gpt2: openai-community/gpt2}
    max_length: 512
    models:
      small: {layers: 1, width: 64, heads: 1}
      medium: {layers: 6, width: 384, heads: 6}
      large: {layers: 12, width: 768, heads: 12}
      gpt2_large: {layers: 36, width: 1280, heads: 20, causal: true} # causal: disc is GPT-2 too
      gpt2_xl: {layers: 48, width: 1600, heads: 25, causal: true}
      pretrained: {layers: 12, width: 768, heads: 12,
                   pretrained: {bert: google-bert/bert-base-uncased, gpt2: openai-community/gpt2}}
    noise_draws: 32 # random maskings from which diff estimates a row's logits
    attack: &attack # all but `likelihood` set the gradient-boosting (GBM) attacks
      likelihood: mean # a generative logit is the mean log-likelihood per token, or the sum
      folds: 5
      trees: 100
      depth: 3
      learning_rate: 0.1
      max_rows: 20000 # a GBM is fitted on a sample of this size; every row is scored
    training:
      all: {learning_rate: 5.0e-5, batch_size: 32, warmup_steps: 0, decay: none,
            weight_decay: 0.01, clip_norm: 1.0, dropout: 0.1, init_std: 0.02, ema: 0,
            patience_from: start}
      disc: {epochs: 30, keep: val_loss}
      ar: {epochs: 100, keep: val_f1, patience: 10}
      par: {epochs: 100, keep: val_f1, patience: 10}
      mlm: {epochs: 200, keep: val_loss, mask_rate: 0.15}
      diff: {steps: 200000, keep: last, batch_size: 64, learning_rate: 3.0e-4,
             warmup_steps: 2500, ema: 0.9999, denoiser: dit,
             noise: &geometric {schedule: geometric, sigma_min: 1.0e-4, sigma_max: 20}}
    alternatives: &alternatives # recipes that only our own studies train, unless `recipe` names one
      label_weight: {par: {label_weight: 30}, mlm: {label_weight: 10}, diff: {label_weight: 100}}
      late_patience: {all: {patience_from: majority}}
      last_epoch: {disc: &last {keep: last, patience: null}, mlm: *last}
      equal_exposure: {all: &fixed {<<: *last, epochs: 20, steps: null}}
      # The defences, and their baseline of stopping still earlier: see docs/defences.md.
      one_epoch: {all: {epochs: 1, steps: null}}
      dp8: {all: &private {<<: *last, dp: &dp8 {epsilon: 8, canaries: 2000}, batch_size: 256,
                           epochs: 20, steps: null, learning_rate: 5.0e-4, warmup_steps: 0, ema: 0}}
      dp1: {all: {<<: *private, dp: &dp1 {<<: *dp8, epsilon: 1}}}
      prefix: {ar: {prefix: true, learning_rate: 3.0e-3, dropout: 0}}
      lora: {all: {lora: true, learning_rate: 5.0e-4}}
      hybrid: {mlm: {label_weight: 10}, par: {label_weight: 30}}
      hybrid_lora: {mlm: {label_weight: 10, lora: true, learning_rate: 1.0e-3}}
      balanced: {all: {balanced: true, keep: val_worst_group}}
      group_dro: {all: {group_dro: true, keep: val_worst_group}}
      last_layer: {disc: {last_layer: true}}
    defences: # for each study, its grid, and the recipes that each paradigm is trained with
      scratch: &scratch
        grid: {datasets: &three [sst2, twitter_financial, multiclass_sentiment], sizes: [medium],
               n_train: [4096], seeds: [0, 1, 2, 3, 4]}
        recipes: {disc: &with_dp [default, one_epoch, dp8, dp1], ar: *with_dp, par: *with_dp,
                  mlm: *with_dp, diff: *with_dp}
      pretrained: &few_rows
        grid: {datasets: *three, sizes: [pretrained], n_train: [64, 256], seeds: [0, 1, 2, 3, 4]}
        recipes: {disc: [default, lora], ar: [default, one_epoch, prefix, lora],
                  mlm: [default, one_epoch, hybrid, hybrid_lora]}
        roles: &few_roles {seed: 0, nonmember: 1000, validation: 800, population: 0, tokenizer: 0,
                           max_validation: 64}
        max_length: 128
        training:
          all: {learning_rate: 5.0e-5, batch_size: 8, epochs: 6, warmup_steps: 4, decay: none,
                weight_decay: 0.01, clip_norm: 1.0, dropout: 0.1, init_std: 0.02, ema: 0,
                keep: val_f1, validations: 6, label_start: name}
          ar: {epochs: 3, validations: 3}
          mlm: {mask_rate: 0.15}
      question: &question
        grid: {datasets: &unseen [emotion, multiclass_sentiment], sizes: [pretrained],
               n_train: [64, 256], seeds: [0, 1, 2, 3, 4]}
        searched_on: [sst2, ag_news]
        encoder: {paradigm: disc, recipe: lora}
        generative: {paradigm: mlm, recipe: hybrid_lora}
      debiasing: &debiasing
        grid: {datasets: [sst2, civil_comments], sizes: [medium], n_train: [full], seeds: [0, 1, 2]}
        recipes: {disc: [default, balanced, group_dro, last_layer],
                  ar: &remedies [default, balanced, group_dro], par: *remedies, mlm: *remedies}
    search: &search
      learning_rates: [1.0e-5, 2.0e-5, 3.0e-5, 4.0e-5, 5.0e-5]
      batch_sizes: [32, 64, 128, 256]
      paradigms: [disc, ar, par, mlm]
      n_train: 4096
      seed: 0
    checkpoint_seconds: 600
    studies: &studies
      fixed_epochs: 20 # Table 16
      clips: [0.01, 0.025, 0.05, 0.1, 0.2] # Table 17
      temperatures: [0.1, 0.5, 1, 2, 10] # Table 18
      queries: [128, 256, 512, 1024, 2048, 4096] # Table 20
      divergence_bins: 50 # Table 3
      latency: {texts: 1024, tokens: 128} # Table 6
    beyond:
      epochs: [1, 2, 4, 8, 16, 32, 64] # at which the study of equal exposure scores a run
      exposure_rows: 4096
      references: 16 # reference models for each model that LiRA and RMIA attack
      calibrated_rows: 2048
    theory: &theory
      seeds: [0, 1, 2, 3, 4]
      lda: &lda # logistic regression against linear discriminant analysis, on Gaussian data
        toy: &toy {sigma: 0.15, sigma_noise: 1.0, outlier_scale: 10, n_test: 4000}
        d: [16, 64, 256]
        n_train: [50, 200, 2000]
        mu: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5]
        priors: [0.5, 0.3, 0.1]
        contamination: 0.02
        example: {d: 64, n_train: 50, mu: 0.3} # Figure 4
      tracing:
        base: {d: 2000, n: 20, alpha: 0.5}
        d: [16, 64, 256, 1024, 4096]
        n: [5, 10, 20, 40, 80, 160, 320]
        alpha: [0, 0.25, 0.5, 0.75, 1]
        trials: 1000
    shortcut: # the shortcut paper's section 3.3
      grid:
        datasets: [sst2]
        paradigms: &four [disc, ar, par, mlm]
        sizes: [small, medium, large, pretrained]
        n_train: [128, 256, 512, 1024, 2048, 4096, full]
        seeds: [40]
      correlations: [0.5, 0.6, 0.7, 0.8, 0.9] # how often the style agrees with the label
      training: # overrides the `training` above
        all: {learning_rate: 2.0e-5, batch_size: 32, warmup_steps: 100, epochs: 200, keep: val_f1,
              patience: 10}
        ar: &uniform {prior: uniform}
      toys:
        seeds: [0, 1, 2, 3, 4]
        data: &toy_data {correlation: 0.9, spurious_mean: 1, spurious_sigma: 0.1, noise_sigma: 1,
                         n_validation: 1024, n_test: 4000}
        mlp: &sweep
          recipe: &adam {learning_rate: 1.0e-4, batch_size: 256, epochs: 1000, patience: 50}
          base: &base {noise: 2, core: 0.75, ratio: 36, n_train: 1024, width: 128, depth: 2}
          noise: [2, 4, 6, 8, 16, 64]
          core: [0.25, 0.5, 0.75, 1.0, 1.25]
          ratio: [1, 4, 16, 36, 64] # the core feature's variance over the spurious one's
          n_train: [256, 1024, 4096]
          width: [4, 6, 8, 16, 32, 64, 128, 256]
          depth: [1, 2]
          crossed: [noise, core, n_train, width, depth] # the others vary one at a time
        transformer: {<<: *sweep, base: {<<: *base, width: 32}, width: [8, 16, 32, 64],
                      crossed: [noise, core, n_train]}

  quick: # the recipes were chosen on validation accuracy, on Emotion and Rotten Tomatoes alone
    grid:
      datasets: [rotten_tomatoes] # imdb is installed too
      sizes: *sizes
      n_train: [256, 1024, full]
      seeds: [0, 1]
    survey: {n_train: [256, 4096], datasets: *nine} # for that target, in place of the grid's
    source: installed
    revisions: *pinned
    roles: {seed: 0, nonmember: 1000, validation: 800, population: 400, tokenizer: 1000,
            max_nonmembers: 2000, max_validation: 800} # these two cut a published split as well
    tokenizers: {bert: 2048, gpt2: 2048} # a number is the size of a BPE vocabulary to fit
    max_length: 128
    models:
      small: {layers: 1, width: 24, heads: 1}
      medium: {layers: 1, width: 48, heads: 2}
      large: {layers: 1, width: 96, heads: 4}
      distilled: {layers: 6, width: 768, heads: 12, # for the studies of defences
                  pretrained: {bert: distilbert/distilbert-base-uncased, gpt2: distilbert/distilgpt2}}
    noise_draws: 4
    attack: {<<: *attack, folds: 3}
    training: # whichever of epochs and steps comes first ends a run
      all: {epochs: 16, batch_size: 32, warmup_steps: 20, decay: none, weight_decay: 0.01,
            clip_norm: 1.0, dropout: 0, init_std: 0.05, ema: 0.99, validations: 8,
            patience_from: start}
      disc: {steps: 512, keep: val_loss, learning_rate: 2.0e-3, muon_rate: 2.0e-3, init_std: 0.03}
      ar: {steps: 768, keep: val_f1, learning_rate: 5.0e-3, muon_rate: 5.0e-3, validations: 4}
      par: {steps: 640, keep: val_f1, learning_rate: 1.0e-2, muon_rate: 1.0e-2}
      mlm: {steps: 896, keep: val_loss, learning_rate: 2.0e-2, muon_rate: 5.0e-3, init_std: 0.1,
            mask_rate: 0.15}
      diff: {steps: 2048, keep: last, learning_rate: 2.0e-2, muon_rate: 5.0e-3, warmup_steps: 100,
             denoiser: dit, noise: {<<: *geometric, schedule: loglinear}}
    alternatives:
      <<: *alternatives
      equal_exposure: {all: {<<: *fixed, epochs: 4}}
      dp8:
        all: &quick_private {<<: *private, batch_size: 512, epochs: 8, learning_rate: 2.0e-3,
                             decay: linear, muon_rate: null}
        disc: &private_disc {learning_rate: 2.0e-2, init_std: 0.1}
      dp1: {all: {<<: *quick_private, dp: *dp1}, disc: *private_disc}
    defences:
      scratch: {grid: {datasets: *three, sizes: [large], n_train: [4096], seeds: [0, 1]},
                recipes: {disc: *with_dp, ar: *with_dp}}
      pretrained:
        <<: *few_rows
        grid: {datasets: *three, sizes: [distilled], n_train: [64], seeds: [0, 1]}
        roles: {<<: *few_roles, max_nonmembers: 400}
        max_length: 48
      question:
        <<: *question
        grid: {datasets: *unseen, sizes: [distilled], n_train: [64, 256], seeds: [0, 1, 2, 3, 4]}
      debiasing:
        <<: *debiasing
        grid: {datasets: [rotten_tomatoes], sizes: [large], n_train: [full], seeds: [0, 1]}
    search: {<<: *search, learning_rates: [2.0e-3, 5.0e-3, 2.0e-2], batch_sizes: [16, 32],
             n_train: 1024}
    checkpoint_seconds: 20
    studies: {<<: *studies, latency: {texts: 64, tokens: 128}}
    beyond: {epochs: [1, 2, 4, 8, 16], exposure_rows: 1024, references: 8, calibrated_rows: 256}
    theory: *theory
    shortcut:
      grid: {datasets: [rotten_tomatoes], paradigms: *four, sizes: [small, large],
             n_train: [1024, full], seeds: [0, 1]}
      correlations: [0.5, 0.7, 0.9]
      training: {all: {keep: val_f1}, ar: *uniform}
      toys:
        seeds: [0, 1, 2]
        data: *toy_data
        mlp: &few {recipe: *adam, base: *base, noise: [16, 64], core: [0.25, 1.25], ratio: [1, 9],
                   n_train: [256, 4096], width: [16], depth: [1], crossed: []}
        transformer: {<<: *few, base: {<<: *base, width: 16, depth: 1}, noise: [8], n_train: [256],
                      recipe: {<<: *adam, learning_rate: 3.0e-3, epochs: 150, patience: 25}}

  smoke:
    grid:
      datasets: [sst5]
      sizes: *sizes
      n_train: [32, full]
      seeds: [0]
    survey: {n_train: [32], datasets: *nine}
    source: generated
    revisions: *pinned
    roles: {seed: 0, nonmember: 50, validation: 32, population: 16, tokenizer: 50}
    tokenizers: {bert: 384, gpt2: 384}
    max_length: 32
    models:
      small: {layers: 1, width: 8, heads: 1}
      medium: {layers: 1, width: 16, heads: 2}
      large: {layers: 2, width: 16, heads: 2}
      gpt2_large: {layers: 36, width: 4, heads: 1, causal: true}
      gpt2_xl: {layers: 48, width: 4, heads: 1, causal: true}
      pretrained: {layers: 1, width: 16, heads: 2} # a stand-in, trained from scratch
    noise_draws: 2
    attack: {<<: *attack, folds: 2, trees: 10}
    training:
      all: {learning_rate: 1.0e-2, batch_size: 16, epochs: 2, warmup_steps: 2, decay: linear,
            weight_decay: 0.01, clip_norm: 1.0, dropout: 0.1, init_std: 0.1, ema: 0,
            patience_from: start}
      disc: {keep: val_loss}
      ar: {keep: val_f1, patience: 2}
      par: {keep: val_f1, patience: 2}
      mlm: {keep: val_loss, mask_rate: 0.15}
      diff: {keep: last, ema: 0.9, denoiser: dit, noise: *geometric}
    alternatives:
      <<: *alternatives
      equal_exposure: {all: {<<: *fixed, epochs: 3}}
      dp8: {all: {dp: {epsilon: 8, canaries: 256}}}
      dp1: {all: {dp: {epsilon: 1, canaries: 256}}}
    defences:
      scratch: {<<: *scratch, grid: &one {datasets: [sst5], sizes: [small], n_train: [32], seeds: [0]}}
      pretrained: {<<: *few_rows, grid: &stand_in {<<: *one, sizes: [pretrained]}, max_length: 32,
                   roles: {seed: 0, nonmember: 50, validation: 32, population: 16, tokenizer: 50}}
      question: {<<: *question, grid: {<<: *stand_in, datasets: *unseen, seeds: [0, 1]}}
      debiasing: {<<: *debiasing, grid: {<<: *one, datasets: [sst2, civil_comments], n_train: [full]}}
    search: {<<: *search, learning_rates: [1.0e-3, 1.0e-2], batch_sizes: [16], n_train: full}
    checkpoint_seconds: 20
    studies: {fixed_epochs: 3, clips: [0.05, 0.2], temperatures: [1, 2], queries: [64, 256],
              divergence_bins: 8, latency: {texts: 4, tokens: 16}}
    beyond: {epochs: [1, 2], exposure_rows: 32, references: 4, calibrated_rows: 32}
    theory:
      seeds: [0, 1]
      lda: {<<: *lda, toy: {<<: *toy, n_test: 100}, d: [4, 16], n_train: [20, 50], mu: [0.1, 0.4]}
      tracing: {base: {d: 100, n: 5, alpha: 0.5}, d: [16, 64], n: [5, 20], alpha: [0, 1], trials: 50}
    shortcut:
      grid: {datasets: [sst2], paradigms: *four, sizes: [small], n_train: [32, full], seeds: [0]}
      correlations: [0.5, 0.9]
      training: {all: {keep: val_f1}, ar: *uniform}
      toys:
        seeds: [0, 1]
        data: {<<: *toy_data, n_validation: 64, n_test: 200}
        mlp: &tiny {recipe: {learning_rate: 1.0e-2, batch_size: 64, epochs: 3, patience: 2},
                    base: {<<: *base, n_train: 64}, noise: [4], core: [1.25], ratio: [1],
                    n_train: [32], width: [8], depth: [1], crossed: []}
        transformer: {<<: *tiny, base: {<<: *base, n_train: 64, width: 8, depth: 1}}

# `defaults: 1` lays this over `scales`. It restores each value that the first release had and that
# has changed since, so that the models stored by that release are found again.
defaults_1:
  paper:
    revisions: &main {sst2: main, sst5: main, ag_news: main, imdb: main, rotten_tomatoes: main}
    training:
      all: &first {patience_from: majority, validations: null, muon_rate: null, denoiser: bert}

  quick:
    revisions: *main
    grid: {n_train: [512, 2048, full]}
    roles: {max_nonmembers: null, max_validation: null}
    training:
      all: {<<: *first, warmup_steps: 20}
      disc: {epochs: 6, steps: 501, learning_rate: 5.0e-4, init_std: 0.03}
      ar: {epochs: 9, steps: 1100, learning_rate: 3.0e-3, init_std: 0.05}
      par: {epochs: 6, steps: 501, learning_rate: 3.0e-3, init_std: 0.05, label_weight: 30}
      mlm: {epochs: 6, steps: 835, learning_rate: 1.0e-3, init_std: 0.1, label_weight: 10}
      diff: {epochs: 16, steps: 2000, learning_rate: 5.0e-4, init_std: 0.1, label_weight: 100,
             ema: 0.995}
    search: {learning_rates: [5.0e-4, 1.0e-3, 3.0e-3], n_train: 2048}
    beyond: {exposure_rows: 2048, calibrated_rows: 512}

  smoke:
    revisions: *main
    training: {all: *first}
