# The papers' data, models and budgets. See docs/configuration.md for the keys.

grid:
  datasets: [sst2, sst5, emotion, rotten_tomatoes, hate_speech, ag_news, twitter_financial,
             multiclass_sentiment, imdb]
  sizes: [small, medium, large]
  n_train: [128, 256, 512, 1024, 2048, 4096, full]
  seeds: [0, 1, 2, 3, 4]
survey: # for that target, in place of the grid's
  datasets: [sst2, sst5, emotion, rotten_tomatoes, hate_speech, ag_news, twitter_financial,
             multiclass_sentiment, imdb]
  n_train: [256, 4096]
# For that target. In the survey, these two paradigms' AUROCs differ by 0.30 there, with a deviation
# of 0.045 between seeds, so four seeds decide it. With 256 rows, ar does not learn.
demo: {datasets: [rotten_tomatoes], paradigms: [disc, ar], sizes: [large], n_train: [4096],
       seeds: [0, 1, 2, 3]}
source: hub
revisions:
  sst2: 00ea8ccb7a54b4e3780a3e51aa3f80361ff849c0
  sst5: e51bdcd8cd3a30da231967c1a249ba59361279a3
  ag_news: eb185aade064a813bc0b7f42de02595523103ca4
  imdb: e6281661ce1c48d982bc483cf8a173c1bbeb5d31
  rotten_tomatoes: aa13bc287fa6fcab6daf52f0dfb9994269ffea28
generated_rows: 400 # in each data set, with source: generated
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

training:
  all: {learning_rate: 5.0e-5, batch_size: 32, warmup_steps: 0, decay: none, weight_decay: 0.01,
        clip_norm: 1.0, dropout: 0.1, init_std: 0.02, ema: 0, patience_from: start}
  disc: {epochs: 30, keep: val_loss}
  # Only a pretrained model uses the prompt, in which it reads its label as words.
  ar: {epochs: 100, keep: val_f1, patience: 10, prompt: "A {} text:"}
  par: {epochs: 100, keep: val_f1, patience: 10, prompt: "\nThis text is {}"}
  mlm: {epochs: 200, keep: val_loss, mask_rate: 0.15}
  diff: {steps: 200000, keep: last, batch_size: 64, learning_rate: 3.0e-4, warmup_steps: 2500,
         ema: 0.9999, denoiser: dit, noise: {schedule: geometric, sigma_min: 1.0e-4, sigma_max: 20}}
rates_by_size: {large: {disc: 1.0e-5}} # at 5e-5, twelve new layers of BERT mostly learn nothing
search: # with tune: true
  learning_rates: [1.0e-5, 2.0e-5, 3.0e-5, 4.0e-5, 5.0e-5]
  batch_sizes: [32, 64, 128, 256]
  paradigms: [disc, ar, par, mlm]
  n_train: 4096
  seed: 0
checkpoint_seconds: 600

noise_draws: 32 # random maskings from which diff estimates a row's logits
attack: # all but `likelihood` set the gradient-boosting (GBM) attacks
  likelihood: mean # a generative logit is the mean log-likelihood per token, or the sum
  folds: 5
  trees: 100
  depth: 3
  learning_rate: 0.1
  max_rows: 20000 # a GBM is fitted on a sample of this size; every row is scored
studies:
  fixed_epochs: 20 # Table 16
  clips: [0.01, 0.025, 0.05, 0.1, 0.2] # Table 17
  temperatures: [0.1, 0.5, 1, 2, 10] # Table 18
  queries: [128, 256, 512, 1024, 2048, 4096] # Table 20
  divergence_bins: 50 # Table 3
  latency: {texts: 1024, tokens: 128} # Table 6
pretrained: # Table 21
  grids: {paper: {datasets: [ag_news], paradigms: [disc, ar], sizes: [pretrained]}}

theory:
  seeds: [0, 1, 2, 3, 4]
  lda: # logistic regression against linear discriminant analysis, on Gaussian data
    toy: {sigma: 0.15, sigma_noise: 1.0, outlier_scale: 10, n_test: 4000}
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
    paradigms: [disc, ar, par, mlm]
    sizes: [small, medium, large, pretrained]
    n_train: [128, 256, 512, 1024, 2048, 4096, full]
    seeds: [40]
  correlations: [0.5, 0.6, 0.7, 0.8, 0.9] # how often the style agrees with the label
  training: # overrides the `training` above
    all: {learning_rate: 2.0e-5, batch_size: 32, warmup_steps: 100, epochs: 200, keep: val_f1,
          patience: 10}
    ar: {prior: uniform}
  toys:
    seeds: [0, 1, 2, 3, 4]
    data: {correlation: 0.9, spurious_mean: 1, spurious_sigma: 0.1, noise_sigma: 1,
           n_validation: 1024, n_test: 4000}
    mlp:
      recipe: {learning_rate: 1.0e-4, batch_size: 256, epochs: 1000, patience: 50}
      base: {noise: 2, core: 0.75, ratio: 36, n_train: 1024, width: 128, depth: 2}
      noise: [2, 4, 6, 8, 16, 64]
      core: [0.25, 0.5, 0.75, 1.0, 1.25]
      ratio: [1, 4, 16, 36, 64] # the core feature's variance over the spurious one's
      n_train: [256, 1024, 4096]
      width: [4, 6, 8, 16, 32, 64, 128, 256]
      depth: [1, 2]
      crossed: [noise, core, n_train, width, depth] # the others vary one at a time
    transformer:
      recipe: {learning_rate: 1.0e-4, batch_size: 256, epochs: 1000, patience: 50}
      base: {noise: 2, core: 0.75, ratio: 36, n_train: 1024, width: 32, depth: 2}
      noise: [2, 4, 6, 8, 16, 64]
      core: [0.25, 0.5, 0.75, 1.0, 1.25]
      ratio: [1, 4, 16, 36, 64]
      n_train: [256, 1024, 4096]
      width: [8, 16, 32, 64]
      depth: [1, 2]
      crossed: [noise, core, n_train]

identities: # Table 4's comparison on any data set with identities
  grid: {datasets: [civil_comments], sizes: [pretrained], n_train: [full], seeds: [40]}
  roles: {population: 0, per_group: 100}

# The rest is for our own studies.

beyond:
  epochs: [1, 2, 4, 8, 16, 32, 64] # at which the study of equal exposure scores a run
  exposure_rows: 4096
  references: 16 # reference models for each model that LiRA and RMIA attack
  calibrated_rows: 2048

progress:
  grids:
    sizes: {datasets: [emotion, ag_news, rotten_tomatoes], sizes: [small, medium, large],
            n_train: [4096], seeds: [0, 1, 2]}
    rows: {datasets: [emotion, ag_news, rotten_tomatoes], sizes: [medium], n_train: [256],
           seeds: [0, 1, 2]}
  epochs: # after which a run is scored, even if it has stopped. 20 is that of Table 16
    disc: [1, 2, 4, 10, 20, 30]
    ar: [1, 2, 4, 10, 20, 50, 100]
    diff: [20, 50, 100, 300, 1000, 3000]

alternatives: # recipes that only those studies train, unless `recipe` names one
  label_weight: {par: {label_weight: 30}, mlm: {label_weight: 10}, diff: {label_weight: 100}}
  late_patience: {all: {patience_from: majority}}
  last_epoch: {disc: {keep: last, patience: null}, mlm: {keep: last, patience: null}}
  equal_exposure: {all: {keep: last, patience: null, epochs: 20, steps: null}}
  # The defences, and their baseline of stopping still earlier: see docs/defences.md.
  one_epoch: {all: {epochs: 1, steps: null}}
  dp8:
    all: {dp: {epsilon: 8, canaries: 2000}, keep: last, patience: null, batch_size: 256, epochs: 20,
          steps: null, learning_rate: 5.0e-4, warmup_steps: 0, ema: 0}
  dp1:
    all: {dp: {epsilon: 1, canaries: 2000}, keep: last, patience: null, batch_size: 256, epochs: 20,
          steps: null, learning_rate: 5.0e-4, warmup_steps: 0, ema: 0}
  prefix: {ar: {prefix: true, learning_rate: 3.0e-3, dropout: 0}}
  lora: {all: {lora: true, learning_rate: 5.0e-4}}
  hybrid: {mlm: {label_weight: 10}, par: {label_weight: 30}}
  hybrid_lora: {mlm: {label_weight: 10, lora: true, learning_rate: 1.0e-3}}
  balanced: {all: {balanced: true, keep: val_worst_group}}
  group_dro: {all: {group_dro: true, keep: val_worst_group}}
  last_layer: {disc: {last_layer: true}}
  weighted: {all: {weighted: true, keep: val_worst_group}}
  group_prompt: {ar: {group_prompt: true, keep: val_worst_group, prior: uniform}}

defences: # for each study, its grid, and the recipes that each paradigm is trained with
  scratch:
    grid: {datasets: [sst2, twitter_financial, multiclass_sentiment], sizes: [medium],
           n_train: [4096], seeds: [0, 1, 2, 3, 4]}
    recipes:
      disc: [default, one_epoch, dp8, dp1]
      ar: [default, one_epoch, dp8, dp1]
      par: [default, one_epoch, dp8, dp1]
      mlm: [default, one_epoch, dp8, dp1]
      diff: [default, one_epoch, dp8, dp1]
  pretrained:
    grid: {datasets: [sst2, twitter_financial, multiclass_sentiment], sizes: [pretrained],
           n_train: [64, 256], seeds: [0, 1, 2, 3, 4]}
    recipes:
      disc: [default, lora]
      ar: [default, one_epoch, prefix, lora]
      mlm: [default, one_epoch, hybrid, hybrid_lora]
    roles: {seed: 0, nonmember: 1000, validation: 800, population: 0, tokenizer: 0,
            max_validation: 64}
    max_length: 128
    training:
      all: {learning_rate: 5.0e-5, batch_size: 8, epochs: 6, warmup_steps: 4, decay: none,
            weight_decay: 0.01, clip_norm: 1.0, dropout: 0.1, init_std: 0.02, ema: 0, keep: val_f1,
            validations: 6, label_start: name}
      ar: {epochs: null, steps: 96, validations: 3, prompt: "A {} text:"}
      par: {epochs: null, steps: 96, validations: 3, prompt: "\nThis text is {}"}
      mlm: {mask_rate: 0.15}
  question:
    grid: {datasets: [emotion, multiclass_sentiment], sizes: [pretrained], n_train: [64, 256],
           seeds: [0, 1, 2, 3, 4]}
    searched_on: [sst2, ag_news]
    encoder: {paradigm: disc, recipe: lora}
    generative: {paradigm: mlm, recipe: hybrid_lora}
  debiasing:
    grid: {datasets: [sst2, civil_comments], sizes: [medium], n_train: [full], seeds: [0, 1, 2]}
    recipes:
      disc: [default, balanced, weighted, group_dro, last_layer]
      ar: [default, balanced, weighted, group_dro, group_prompt]
      par: [default, balanced, group_dro]
      mlm: [default, balanced, group_dro]
