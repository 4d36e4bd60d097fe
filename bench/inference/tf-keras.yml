# tf-keras, and a transformers whose TensorFlow classes can load safetensors files. They export
# Hugging Face's models for `make bench` and `make test-models`.
name: tfops-tf-keras
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - tensorflow-cpu==2.19.1
      - tf-keras==2.19.0
      - transformers==4.49.0
