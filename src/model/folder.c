#include "model/folder.h"

#include "base/error.h"

TfoError *folder_with_prefix(const char *folder, PathUser use, void *user) {
  Path prefix;
  TRY(path_join(folder, VARIABLES_PREFIX, &prefix));
  return use(prefix.text, user);
}
