import sys
from pathlib import Path

if __name__ == "__main__":
    # `python -m` puts this folder first, where a user's statistics.py would hide Python's own.
    if sys.path[0] == str(Path.cwd()):
        sys.path.append(sys.path.pop(0))

    from scrim.cli import main

    main()
