"""The content-addressed store: specs, keys, manifests and locks."""
