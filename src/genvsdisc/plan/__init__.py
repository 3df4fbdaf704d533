"""What to compute, under which key, and where it is kept. Imports no numerical library."""
