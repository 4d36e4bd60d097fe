# ONNX Runtime's C API, a peer of the benchmarks, and the Python package that writes its models.
name: tfops-onnx
channels:
  - conda-forge
  - nodefaults
dependencies:
  - onnxruntime-cpp=*=*cpu
  - onnx
