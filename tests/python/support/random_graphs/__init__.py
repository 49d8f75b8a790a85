"""Random ONNX graphs with ragged inputs, and their results under unoptimised ONNX Runtime.

A long run, which saves each failure as a minimal model:

    cd tests/python/support && python -m random_graphs --seeds 1000:20000 --out failures
"""
