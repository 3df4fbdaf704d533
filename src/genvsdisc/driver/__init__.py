"""What the Snakefile calls. Like `plan`, it imports no numerical library."""
