# What `make snapshot` makes: for each study, its files, and the target that each is a copy of.
survey:
  files: {survey.csv: tables/survey.csv, survey.png: figures/survey.png}
pretrained:
  files: {pretrained.csv: tables/table21.csv}
progress:
  files: {progress.csv: figures/beyond/progress.csv, progress.png: figures/beyond/progress.png}
calibrated:
  files: {calibrated.csv: tables/beyond/calibrated.csv, roc.png: figures/beyond/roc.png}
  config: {datasets: "emotion,ag_news,rotten_tomatoes", paradigms: "disc,ar", n_train: 1024}
theory:
  files: {table8.csv: tables/table8.csv}
toys:
  files: {toys.csv: figures/shortcut/fig1.csv}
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
