"""Scripts that each run as a process of their own, and import nothing of evalcore."""
