# The peers that the benchmarks measure tfops against, beside those in tests/interop/environment.yml.
name: tfops-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu
