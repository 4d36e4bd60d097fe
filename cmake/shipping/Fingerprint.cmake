# Sets `result` to a hash of the names, sizes and times of some files, and of those in some folders.
# Unlike a build tool's comparison, it notices a file that is removed, or replaced by an older one.
function(tfops_fingerprint result)
  execute_process(COMMAND find -L ${ARGN} -type f -printf "%p %s %T@ %i\\n" COMMAND sort
                  OUTPUT_VARIABLE listing ERROR_QUIET)
  string(SHA1 hash "${listing}")
  set(${result} ${hash} PARENT_SCOPE)
endfunction()
