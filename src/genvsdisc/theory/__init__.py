"""The LDA study, the paper's lemmas, and the tracing attack. No torch."""
