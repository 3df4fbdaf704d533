"""The ledger of claims, and the page that shows it with every figure and table."""
