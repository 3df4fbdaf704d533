"""Studies that the papers lack."""
