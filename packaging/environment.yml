# What `make package` builds the conda package with.
name: tfops-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build
