# Python TensorFlow, the oracle of `make test-interop`, and the Python linters. It has an
# environment of its own because libtensorflow and libtensorflow_cc cannot share a process.
name: tfops-oracle
channels:
  - conda-forge
  - nodefaults
dependencies:
  - tensorflow-cpu=2.19.1
  - pytest
  - ruff
  - mypy
