"""The look that all figures and tables share."""
