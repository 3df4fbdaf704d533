"""`genvsdisc doctor`: finds what would fail a run, before the run is paid for."""
