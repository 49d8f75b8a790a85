name: inloop
channels:
  - conda-forge
dependencies:
  # Building
  - gcc=14
  - gxx=14
  - cmake
  - ninja
  - ccache
  - pkg-config
  # The library
  - onnxruntime-cpp=1.24.2=*cpu*
  - libhwy
  - expat
  - flatbuffers
  - hdf5=1.14.*=nompi*
  - libmd
  - nlohmann_json
  - rapidjson
  - zlib
  # The command line
  - cli11
  - indicators
  - minizip
  # Python
  - python=3.12
  - nanobind
  - scikit-build-core
  - numpy
  - pip
  # Adapters
  - eigen
  - root_base=6.38
  # Tests, examples and benchmarks
  - gtest
  - tbb-devel
  - jsonschema
  - pytest
  - pytest-xdist
  - onnx
  - onnxruntime=1.24.2=*cpu*
  - matplotlib-base
  - ipykernel
  - nbclient
  # Checks
  - clangxx=22
  - clang-format=22
  - clang-tools=22
  - ruff
  - mypy
  - actionlint
  - mkdocs<2
  # What the tests feed to inloop and compare it with. dask-awkward sets the version of Dask.
  - pip:
      - awkward>=2.9
      - coffea
      - dask[distributed]
      - dask-awkward>=2026.2
      - lightgbm
      - numba
      - onnxmltools
      - pandas
      - polars
      - pyarrow
      - scikit-learn<1.10  # skl2onnx 1.20 cannot import a later one
      - skl2onnx
      - uproot
      - h5py
      - vector
      - xgboost-cpu
