# The settings of claims.csv and sensitivity.csv here. They make the survey's models the whole grid,
# so that the tables on mitigations reuse them. docs/results.md has the command.
grid:
  datasets: [sst2, sst5, emotion, rotten_tomatoes, hate_speech, ag_news, twitter_financial,
             multiclass_sentiment, imdb]
  sizes: [large]
  n_train: [256, 4096]
studies: {clips: [0.2], temperatures: [1, 10], queries: [128]}
