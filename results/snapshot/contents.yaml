# What `make snapshot` makes: for each study, its files, and the target that each is a copy of.
survey:
  files: {survey.csv: tables/survey.csv, survey.png: figures/survey.png}
pretrained:
  files: {pretrained.csv: tables/table21.csv}
progress:
  files: {progress.csv: figures/beyond/progress.csv, progress.png: figures/beyond/progress.png}
  only_quoted: [progress.csv]
calibrated:
  files: {calibrated.csv: tables/beyond/calibrated.csv, roc.png: figures/beyond/roc.png}
  config: {datasets: [emotion, ag_news, rotten_tomatoes], paradigms: [disc, ar], n_train: 1024}
paper_scale: # the cells of Tables 10 to 13, on a GPU
  files: {paper_scale.csv: tables/grid.csv}
  config:
    scale: paper
    datasets: [sst5, emotion, ag_news, hate_speech]
    paradigms: [disc, ar]
    n_train: 4096
    seeds: 0
    shortcut: {grid: {sizes: [small]}} # not used, but this scale has no size `distilled`
theory:
  files: {table8.csv: tables/table8.csv}
toys:
  files: {toys.csv: figures/shortcut/fig1.csv}
styled:
  files: {styled.csv: tables/shortcut/grid.csv}
  config: {shortcut: {correlations: [0.7, 0.9]}}
styled_control: # with no shortcut
  files: {styled_control.csv: tables/shortcut/grid.csv}
  config: {shortcut: {correlations: [0.5]}, seeds: 0}
identities:
  files: {identities.csv: tables/shortcut/identities.csv}
remedies:
  files:
    debiasing.csv: tables/beyond/debiasing.csv
    group_prompt.csv: tables/beyond/group_prompt.csv
    remedies.png: figures/beyond/remedies.png
  config:
    defences:
      debiasing:
        grid: &remedied {datasets: [sst2], sizes: [distilled], n_train: [1024], seeds: [0, 1, 2]}
        recipes: {par: [], mlm: []}
wrong_groups:
  files: {wrong_groups.csv: tables/beyond/group_prompt.csv}
  config:
    shortcut: {training: {all: {wrong_groups: 0.2}}}
    defences:
      debiasing:
        grid: *remedied
        recipes: {ar: [default, group_prompt], par: [], mlm: []}
remedies_identities: # once, after every choice was made on the styled reviews
  files:
    debiasing_identities.csv: tables/beyond/debiasing.csv
    group_prompt_identities.csv: tables/beyond/group_prompt.csv
  config:
    defences:
      debiasing:
        grid: {datasets: [hatexplain], sizes: [distilled], n_train: [1024], seeds: [0]}
        recipes: {ar: [default, weighted, group_prompt], par: [], mlm: []}
verdicts: # on whichever of the models above are there
  files:
    claims.csv: report/claims.csv
    headlines.png: report/headlines.png
    sensitivity.csv: report/sensitivity.csv
    sensitivity.png: report/sensitivity.png
  config: # the survey's models are the whole grid, so that the tables on mitigations reuse them
    grid:
      datasets: [sst2, sst5, emotion, rotten_tomatoes, hate_speech, ag_news, twitter_financial,
                 multiclass_sentiment, imdb]
      sizes: [large]
      n_train: [256, 4096]
    studies: {clips: [0.2], temperatures: [1, 10], queries: [128]}
