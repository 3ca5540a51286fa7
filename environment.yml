# All that smalti's build needs, without root. For the CUDA back end, add cuda-toolkit or use the system's.
name: smalti
channels:
  - conda-forge
dependencies:
  - gcc>=16
  - gxx>=16
  - gfortran>=16
  - cmake>=4.4
  - make
  - ninja
  - libhwy
  - openblas
  - zlib
  - nlohmann_json
  - cli11
  - gtest
  # For `pip install .`
  - python>=3.10
  - pip
  - numpy
