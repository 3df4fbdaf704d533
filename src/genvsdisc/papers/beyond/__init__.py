"""Our own studies of questions that the papers leave open."""
