# Small models, for a laptop. The recipes were chosen on validation accuracy, on Emotion and Rotten
# Tomatoes alone.

extends: paper # this file is laid over that one, key by key, but for what it replaces
replaces: [models, training, rates_by_size, shortcut.training, defences.scratch.recipes]

grid:
  datasets: [rotten_tomatoes] # imdb is installed too
  n_train: [256, 1024, full]
  seeds: [0, 1, 2]
source: installed
roles: {nonmember: 1000, validation: 800, population: 400, tokenizer: 1000,
        max_nonmembers: 2000, max_validation: 800} # these two cut a published split as well
tokenizers: {bert: 2048, gpt2: 2048} # a number is the size of a BPE vocabulary to fit
max_length: 128

models:
  small: {layers: 1, width: 24, heads: 1}
  medium: {layers: 1, width: 48, heads: 2}
  large: {layers: 1, width: 96, heads: 4}
  two_layers: {layers: 2, width: 96, heads: 4} # these two are for `progress`
  four_layers: {layers: 4, width: 192, heads: 4}
  distilled: {layers: 6, width: 768, heads: 12, # and these two for `pretrained` and `defences`
              pretrained: {bert: distilbert/distilbert-base-uncased, gpt2: distilbert/distilgpt2}}
  base: {layers: 12, width: 768, heads: 12,
         pretrained: {bert: google-bert/bert-base-uncased, gpt2: openai-community/gpt2}}

training: # a budget is a number of steps, whatever the number of rows
  all: {batch_size: 32, warmup_steps: 20, decay: none, weight_decay: 0.01, clip_norm: 1.0,
        dropout: 0, init_std: 0.05, ema: 0.99, validation_growth: 0.3, patience: 5,
        patience_from: start}
  disc: {steps: 512, keep: val_loss, learning_rate: 2.0e-3, muon_rate: 2.0e-3, init_std: 0.03,
         patience: null}
  ar: {steps: 768, keep: val_f1, learning_rate: 5.0e-3, muon_rate: 5.0e-3, prompt: "A {} text:"}
  par: {steps: 640, keep: val_f1, learning_rate: 1.0e-2, muon_rate: 1.0e-2,
        prompt: "\nThis text is {}"}
  mlm: {steps: 896, keep: val_loss, learning_rate: 2.0e-2, muon_rate: 5.0e-3, init_std: 0.1,
        mask_rate: 0.15}
  diff: {steps: 1024, keep: last, learning_rate: 1.0e-2, muon_rate: 5.0e-3, warmup_steps: 50,
         denoiser: dit, label_init_std: 0.5,
         noise: {schedule: loglinear, sigma_min: 1.0e-4, sigma_max: 20}}
fine_tuning: # those rates would wreck a pretrained model
  all: {steps: 256, batch_size: 8, learning_rate: 5.0e-5, muon_rate: null, warmup_steps: 4,
        dropout: 0.1, init_std: 0.02, ema: 0, patience: 3, every_row: true}
  mlm: {label_start: name}
fine_tuning_rates: {dp8: 5.0e-4, dp1: 5.0e-4} # as at paper scale
search: {learning_rates: [2.0e-3, 5.0e-3, 2.0e-2], fine_tuning_rates: [2.0e-5, 5.0e-5, 1.0e-4],
         batch_sizes: [16, 32], n_train: 1024}
checkpoint_seconds: 20

noise_draws: 4
attack: {folds: 3}
studies: {latency: {texts: 64}}
pretrained:
  grids:
    paper: {sizes: [base], n_train: [128]}
    distilled: {datasets: [ag_news, sst2], paradigms: [disc, ar], sizes: [distilled],
                n_train: [128, 512]}
  roles: {population: 0, tokenizer: 0, max_nonmembers: 500, max_validation: 128}
  max_length: 64
  training:
    all: {steps: 128, batch_size: 8, learning_rate: 5.0e-5, muon_rate: null, warmup_steps: 4,
          dropout: 0.1, init_std: 0.02, ema: 0, patience: 3, every_row: false}

shortcut:
  grid: {datasets: [rotten_tomatoes], sizes: [small, large], n_train: [1024, full], seeds: [0, 1, 2]}
  correlations: [0.5, 0.7, 0.9]
  training: {all: {keep: val_f1}, ar: {prior: uniform}}
  toys:
    seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    mlp: {noise: [16, 64], core: [0.25, 1.25], ratio: [1, 9], n_train: [256, 4096], width: [16],
          depth: [1], crossed: []}
    transformer:
      recipe: {learning_rate: 3.0e-3, epochs: 150, patience: 25}
      base: {width: 16, depth: 1}
      noise: [8]
      core: [0.25, 1.25]
      ratio: [1, 9]
      n_train: [256]
      width: [16]
      depth: [1]
      crossed: []

identities:
  grid: {datasets: [hatexplain], sizes: [distilled], n_train: [1024], seeds: [0, 1, 2]}
  roles: {max_nonmembers: 600, max_validation: 400}

beyond: {epochs: [1, 2, 4, 8, 16], exposure_rows: 1024, references: 8, calibrated_rows: 1024}

progress:
  grids:
    sizes: {sizes: [medium, two_layers, four_layers], n_train: [1024]}
    rows: {sizes: [two_layers]}
  roles: {population: 0, max_nonmembers: 600, max_validation: 400}
  epochs: {disc: [1, 2, 4, 10, 20], ar: [1, 2, 4, 10, 20], diff: [2, 4, 10, 20, 40]}

alternatives:
  equal_exposure: {all: {epochs: null, steps: 640}}
  dp8:
    all: {batch_size: 512, epochs: 8, learning_rate: 2.0e-3, decay: linear, muon_rate: null}
    disc: {learning_rate: 2.0e-2, init_std: 0.1}
  dp1:
    all: {batch_size: 512, epochs: 8, learning_rate: 2.0e-3, decay: linear, muon_rate: null}
    disc: {learning_rate: 2.0e-2, init_std: 0.1}

defences:
  scratch:
    grid: {sizes: [large], seeds: [0, 1]}
    recipes: {disc: [default, one_epoch, dp8, dp1], ar: [default, one_epoch, dp8, dp1]}
  pretrained:
    grid: {sizes: [distilled], n_train: [64], seeds: [0, 1]}
    roles: {max_nonmembers: 400}
    max_length: 48
  question:
    grid: {sizes: [distilled]}
  debiasing:
    grid: {datasets: [rotten_tomatoes], sizes: [large], seeds: [0, 1]}
