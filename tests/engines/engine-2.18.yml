# The oldest engine that tfops supports, for `make test-engines`.
name: tfops-engine-2.18
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtensorflow=2.18.0=cpu*
