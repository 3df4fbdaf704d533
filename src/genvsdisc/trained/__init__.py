"""The audit of one model that the user has trained, from the model itself or from its scores."""
