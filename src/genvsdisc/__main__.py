"""`python -m genvsdisc`, or this file by its path where the package is not installed."""

import sys
from pathlib import Path

if not __package__:
    sys.path.append(str(Path(__file__).parents[1]))  # last, so the environment's libraries win

from genvsdisc.cli import main

sys.exit(main())
