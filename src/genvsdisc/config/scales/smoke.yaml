# Generated text and toy models, for the tests.

extends: paper # this file is laid over that one, key by key
replaces: # these stand alone
  [models, training, rates_by_size, shortcut.training, alternatives.dp8, alternatives.dp1,
   defences.pretrained.roles]

grid: {datasets: [sst5], n_train: [32, full], seeds: [0]}
survey: {n_train: [32]}
demo: {datasets: [sst5], n_train: [full], seeds: [0]}
source: generated
roles: {nonmember: 50, validation: 32, population: 16, tokenizer: 50}
tokenizers: {bert: 384, gpt2: 384}
max_length: 32

models:
  small: {layers: 1, width: 8, heads: 1}
  medium: {layers: 1, width: 16, heads: 2}
  large: {layers: 2, width: 16, heads: 2}
  gpt2_large: {layers: 36, width: 4, heads: 1, causal: true}
  gpt2_xl: {layers: 48, width: 4, heads: 1, causal: true}
  pretrained: {layers: 1, width: 16, heads: 2} # a stand-in, trained from scratch

training:
  all: {learning_rate: 1.0e-2, batch_size: 16, epochs: 2, warmup_steps: 2, decay: linear,
        weight_decay: 0.01, clip_norm: 1.0, dropout: 0.1, init_std: 0.1, ema: 0, patience_from: start}
  disc: {keep: val_loss}
  ar: {keep: val_f1, patience: 2}
  par: {keep: val_f1, patience: 2}
  mlm: {keep: val_loss, mask_rate: 0.15}
  diff: {keep: last, ema: 0.9, denoiser: dit,
         noise: {schedule: geometric, sigma_min: 1.0e-4, sigma_max: 20}}
search: {learning_rates: [1.0e-3, 1.0e-2], batch_sizes: [16], n_train: full}
checkpoint_seconds: 20

noise_draws: 2
attack: {folds: 2, trees: 10}
studies: {fixed_epochs: 3, clips: [0.05, 0.2], temperatures: [1, 2], queries: [64, 256],
          divergence_bins: 8, latency: {texts: 4, tokens: 16}}
pretrained: {grids: {paper: {datasets: [sst5]}}}

theory:
  seeds: [0, 1]
  lda: {toy: {n_test: 100}, d: [4, 16], n_train: [20, 50], mu: [0.1, 0.4]}
  tracing: {base: {d: 100, n: 5}, d: [16, 64], n: [5, 20], alpha: [0, 1], trials: 50}

shortcut:
  grid: {sizes: [small], n_train: [32, full], seeds: [0]}
  correlations: [0.5, 0.9]
  training: {all: {keep: val_f1}, ar: {prior: uniform}}
  toys:
    seeds: [0, 1]
    data: {n_validation: 64, n_test: 200}
    mlp: {recipe: {learning_rate: 1.0e-2, batch_size: 64, epochs: 3, patience: 2},
          base: {n_train: 64},
          noise: [4], core: [1.25], ratio: [1], n_train: [32], width: [8], depth: [1], crossed: []}
    transformer: {recipe: {learning_rate: 1.0e-2, batch_size: 64, epochs: 3, patience: 2},
                  base: {n_train: 64, width: 8, depth: 1},
                  noise: [4], core: [1.25], ratio: [1], n_train: [32], width: [8], depth: [1],
                  crossed: []}

identities:
  grid: {datasets: [hatexplain], sizes: [small], seeds: [0]}
  roles: {per_group: 8}

beyond: {epochs: [1, 2], exposure_rows: 32, references: 4, calibrated_rows: 32}

progress:
  grids:
    sizes: {datasets: [sst5], sizes: [small, large], n_train: [64], seeds: [0]}
    rows: {datasets: [sst5], sizes: [small], n_train: [32], seeds: [0]}
  epochs: {disc: [1, 20], ar: [1, 20], diff: [1, 2]}

alternatives:
  equal_exposure: {all: {epochs: 3}}
  dp8: {all: {dp: {epsilon: 8, canaries: 256}}}
  dp1: {all: {dp: {epsilon: 1, canaries: 256}}}

defences:
  scratch:
    grid: {datasets: [sst5], sizes: [small], n_train: [32], seeds: [0]}
  pretrained:
    grid: {datasets: [sst5], n_train: [32], seeds: [0]}
    roles: {seed: 0, nonmember: 50, validation: 32, population: 16, tokenizer: 50}
    max_length: 32
  question:
    grid: {n_train: [32], seeds: [0, 1]}
  debiasing:
    grid: {sizes: [small], seeds: [0]}
