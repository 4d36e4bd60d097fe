# The peers of frozen and compiled models, as their makers build them, and what converts models
# for them.
name: tfops-runtimes
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - ai-edge-litert
      - onnxruntime
      - openvino
      - sympy
      - tensorflow-cpu==2.19.1
      - tf2onnx
