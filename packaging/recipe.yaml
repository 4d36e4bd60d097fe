package:
  name: tfops
  version: 1.1.0

source:
  path: ..

build:
  number: 0
  script:
    - cmake -B out -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX="${PREFIX}"
        -DTensorFlow_ROOT="${PREFIX}" -DTFOPS_BUILD_TESTS=OFF -DTFOPS_BUILD_EXAMPLES=OFF
    - cmake --build out --target product
    - cmake --install out

requirements:
  build:
    - ${{ compiler('c') }}
    - sysroot_linux-64 2.28.*
    - cmake
    - ninja
  host:
    - libtensorflow 2.19.* cpu*
    - protobuf-c
    - jansson
    - zlib
    - isa-l
    - libzip
  run:
    - libtensorflow 2.19.*
    - protobuf-c
    - jansson
    - isa-l
    - libzip
    - __glibc >=2.28
  run_exports:
    - ${{ pin_subpackage('tfops', upper_bound='x') }}

tests:
  - script:
      - tfops --version
      - tfops doc MatMul
      - tfops compile tests/stored/model-v1 --output-dir compiled
      - test -f compiled/net.c
      - test -e "${PREFIX}/lib/tfops/newer/libstdc++.so.6"
    files:
      source:
        - tests/stored/model-v1/

about:
  summary: TensorFlow for C programmers
  license: Apache-2.0
  license_file: LICENSE
