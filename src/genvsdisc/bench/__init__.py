"""`genvsdisc bench`: our training and scoring beside two recipes on stock models."""
