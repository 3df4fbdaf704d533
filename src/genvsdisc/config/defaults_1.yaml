# `defaults: 1` lays this file over config.yaml. It restores each value that the first release had
# and that has changed since, so that the models stored by that release are found again.
scales:
  paper:
    training:
      all: &first {patience_from: majority, validations: null, muon_rate: null, denoiser: bert}

  quick:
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
    training: {all: *first}
