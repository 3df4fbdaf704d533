"""The content-addressed store: specs, keys, manifests, locks, checking and cleaning."""
