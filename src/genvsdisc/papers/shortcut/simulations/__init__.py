"""The toy experiments of section 4, on Gaussian features, and the counts of parameters."""
