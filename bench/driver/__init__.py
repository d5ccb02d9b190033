"""The benchmark behind scripts/bench: what runs, how it is launched, and the report."""
