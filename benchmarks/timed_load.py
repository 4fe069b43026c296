"""`python -m benchmarks.timed_load SMALL DIR` prints the seconds to load and score DIR, and its trials."""

import sys
import time

import evalcore


def main(small: str, folder: str) -> None:
    # Imports and validators cost the same at every size, and would hide the growth.
    evalcore.score_arms(evalcore.load(small))
    began = time.perf_counter()
    results = evalcore.load(folder)
    evalcore.score_arms(results)
    print(time.perf_counter() - began, len(results.trials))


if __name__ == "__main__":
    main(*sys.argv[1:])
