# The search for the two recipes that `tables/beyond/question` compares. See defences.md.
scale: quick
datasets: [sst2, ag_news]
sizes: distilled
seeds: 0
recipes:
  by_loss: {disc: {keep: val_loss}}
  fast: {disc: {learning_rate: 1.0e-4, epochs: 4, decay: linear}}
  slow: {disc: {learning_rate: 3.0e-5, epochs: 8, validations: 8}}
  fast_lora: {disc: {lora: true, learning_rate: 2.0e-3}}
  hybrid_short: {mlm: {label_weight: 10, learning_rate: 3.0e-5, epochs: 3}}
defences:
  pretrained:
    recipes:
      disc: [default, by_loss, fast, slow, lora, fast_lora]
      ar: [prefix, lora]
      par: [hybrid]
      mlm: [hybrid, hybrid_lora, hybrid_short]
