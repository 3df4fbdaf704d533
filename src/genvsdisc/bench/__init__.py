"""`genvsdisc bench`: times our training and scoring against three baselines on stock models.

A stock model is an unmodified `transformers` model. The four implementations are:

- `authors`: the papers' own recipe. It trains on texts padded to 512 and scores one at a time.
- `plain`: the same stock models, in batches of 32 that are padded to their longest text.
- `tuned`: the same again, as an expert would run them. The fastest of its variants counts.
- `ours`: the workflow's own training step and scoring.
"""
