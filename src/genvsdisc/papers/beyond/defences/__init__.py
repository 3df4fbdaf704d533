"""What defends a classifier against leakage and against shortcuts, and at what cost."""
