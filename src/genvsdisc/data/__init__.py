"""Loads data sets, gives each row a role and tokenises the texts, all without importing torch."""
