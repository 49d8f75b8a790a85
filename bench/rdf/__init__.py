"""The parts of the RDataFrame benchmark that rdf_bench.py runs."""
