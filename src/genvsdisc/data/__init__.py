"""From a data source to rows with roles, and from rows to token ids. No torch."""
