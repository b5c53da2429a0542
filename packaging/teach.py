"""Teaches an adapter: `python packaging/teach.py wording`. See docs/training.md."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Training has an environment of its own, in which Sayso is not installed.
    sys.path.append(str(Path(__file__).resolve().parents[1]))
    from training.command import main

    main()
