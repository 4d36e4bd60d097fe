# What tfops needs to build and to pass `make test`, beside a C compiler.
name: tfops
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtensorflow=2.19.1=cpu*
  - protobuf-c
  - jansson
  - zlib
  - isa-l
  - libzip
  - libmicrohttpd
  - cmocka
  - cmake
  - ninja
  - pkg-config
