"""The study of linear discriminant analysis (LDA), and the lemmas of section 3."""
