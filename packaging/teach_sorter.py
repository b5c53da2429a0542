"""Rebuilds the files in resources/triage. See docs/training.md."""

from training.sorter.command import main

if __name__ == "__main__":
    main()
