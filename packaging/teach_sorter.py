"""Rebuilds resources/triage/sorter.safetensors. See docs/sorting.md."""

from training.sorter.command import main

if __name__ == "__main__":
    main()
