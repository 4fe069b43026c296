"""Find, read, remember and follow result files."""
