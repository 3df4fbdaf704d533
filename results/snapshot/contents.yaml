# What `make snapshot` makes: for each study, its files, and the target that each is a copy of.
survey:
  files: {survey.csv: tables/survey.csv, survey.png: figures/survey.png}
pretrained:
  files: {pretrained.csv: tables/table21.csv}
progress:
  files: {progress.csv: figures/beyond/progress.csv, progress.png: figures/beyond/progress.png}
calibrated:
  files: {calibrated.csv: tables/beyond/calibrated.csv, roc.png: figures/beyond/roc.png}
  config: {datasets: [emotion, ag_news, rotten_tomatoes], paradigms: [disc, ar], n_train: 1024}
theory:
  files: {table8.csv: tables/table8.csv}
toys:
  files: {toys.csv: figures/shortcut/fig1.csv}
styled:
  files: {styled.csv: tables/shortcut/grid.csv}
  config: &styled
    rewriter: # model-written rewrites of 3,000 sentences of SST-2
      backend: file
      sha256: 7d8e9019ff3e96057a865f83719bc677df51f5d6dd03af54169f06989237b1b7
    shortcut: {grid: {datasets: [sst2], sizes: [distilled], n_train: [1024]}}
identities:
  files: {identities.csv: tables/shortcut/identities.csv}
remedies:
  files:
    debiasing.csv: tables/beyond/debiasing.csv
    group_prompt.csv: tables/beyond/group_prompt.csv
    remedies.png: figures/beyond/remedies.png
  config:
    <<: *styled
    defences:
      debiasing:
        grid: &remedied {datasets: [sst2], sizes: [distilled], n_train: [1024], seeds: [0, 1, 2]}
        recipes: {par: [], mlm: []}
wrong_groups:
  files: {wrong_groups.csv: tables/beyond/group_prompt.csv}
  config:
    <<: *styled
    shortcut: {training: {all: {wrong_groups: 0.2}}}
    defences:
      debiasing:
        grid: *remedied
        recipes: {ar: [default, group_prompt], par: [], mlm: []}
verdicts: # on whichever of the models above are there
  files:
    claims.csv: report/claims.csv
    sensitivity.csv: report/sensitivity.csv
    sensitivity.png: report/sensitivity.png
  config: # the survey's models are the whole grid, so that the tables on mitigations reuse them
    grid:
      datasets: [sst2, sst5, emotion, rotten_tomatoes, hate_speech, ag_news, twitter_financial,
                 multiclass_sentiment, imdb]
      sizes: [large]
      n_train: [256, 4096]
    studies: {clips: [0.2], temperatures: [1, 10], queries: [128]}
