"""Settings for a process that is all ours: the command's or the server's, never a user's own program."""

import os


def tune() -> None:
    """Call before NumPy and Arrow are imported."""
    # Nothing here multiplies large matrices, and idle BLAS threads spin at start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # One allocator for Arrow and NumPy, so that each can reuse what the other frees.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
