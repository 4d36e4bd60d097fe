# Google's own build of TensorFlow, for `make test-engines` and `make manifest`.
name: tfops-google-2.21
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - tensorflow==2.21.0
      - tensorflow-text==2.21.1
      - keras
      - pytest
