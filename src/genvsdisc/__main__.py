"""`python -m genvsdisc`."""

import sys

from genvsdisc.cli import main

sys.exit(main())
