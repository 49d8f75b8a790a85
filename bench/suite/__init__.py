"""The benchmark: its cases, its peers, its targets and its report. bench/run.py is the entry point."""
