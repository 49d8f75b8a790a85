# rattler-build build --recipe packaging/conda --channel conda-forge
context:
  version: 0.1.0

package:
  name: inloop
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  script:
    - cmake ${CMAKE_ARGS} -G Ninja -S . -B build -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
      -DINLOOP_FETCH=OFF -DINLOOP_BUILD_PYTHON=ON -DPython_EXECUTABLE="$PYTHON"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
  host:
    - cli11
    - expat
    - flatbuffers
    - hdf5 1.14.* nompi*
    - indicators
    - libhwy
    - libmd
    - minizip
    - nanobind
    - nlohmann_json
    - onnxruntime-cpp * *cpu*
    - python
    - rapidjson
    - root_base
    - zlib
  run:
    - numpy
    - onnxruntime-cpp >=1.16
    - python
  # Only `inloop apply` opens ROOT, and it says so if ROOT is absent.
  run_constraints:
    - ${{ pin_compatible('root_base', upper_bound='x.x.x') }}
  ignore_run_exports:
    from_package:
      - onnxruntime-cpp
      - root_base
      # Headers, or linked statically.
      - expat
      - flatbuffers
      - libhwy
      - libmd
      - zlib
  run_exports:
    - ${{ pin_subpackage('inloop', upper_bound='x') }}

tests:
  - files:
      source:
        - examples/higgs/higgs.onnx
    script:
      - inloop doctor
      - inloop verify examples/higgs/higgs.onnx
      - python -c "import inloop; assert inloop.Model('examples/higgs/higgs.onnx').verify().agrees"

about:
  summary: Trained models, once per event, inside multithreaded event loops
  license: MIT
  license_file: LICENSE
