# Run as a script. Writes OUTPUT, which defines native_files (src/compile/write/native_text.h) from
# FILES, whose paths are relative to the working folder.
set(arrays "")
set(rows "")
foreach(path ${FILES})
  string(MAKE_C_IDENTIFIER "${path}" name)
  file(READ "${path}" text)
  string(REPLACE "\r" "" text "${text}")
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}0};\n")
  string(APPEND rows "  {\"${path}\", (const char *)${name}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"compile/write/native_text.h\"\n${arrays}"
     "const NativeFile native_files[] = {\n${rows}  {0, 0}};\n")
