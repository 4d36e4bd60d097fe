/* Loads the plug-in that it is given, calls it and unloads it, three times. It fails if a child
 * process would then start in another state than before. It does not link tfops. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEXT = 1 << 20 };

static char before[MOST_TEXT], after[MOST_TEXT];

static void describe_child(char *text) {
  FILE *child = popen(
      "env | sort; pwd; nice; ls /proc/self/fd; cat /proc/self/limits;"
      "grep -E '^(Umask|SigBlk|SigIgn|Cpus_allowed|NoNewPrivs|THP)' /proc/self/status",
      "r");
  if (!child) exit(1);
  text[fread(text, 1, MOST_TEXT - 1, child)] = '\0';
  if (pclose(child) != 0) exit(1);
}

static void compare_child(void) {
  describe_child(after);
  size_t same = 0;
  while (before[same] && before[same] == after[same]) same++;
  if (before[same] == after[same]) return;
  fprintf(stderr, "a child now has '%.60s' where it had '%.60s'\n", after + same, before + same);
  exit(1);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  describe_child(before);
  for (int round = 1; round <= 3; round++) {
    void *plugin = dlopen(argv[1], RTLD_NOW);
    void *address = plugin ? dlsym(plugin, "square") : NULL;
    if (!address) {
      fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    int (*square)(int, void (*)(void));
    memcpy((void *)&square, (const void *)&address, sizeof square);
    printf("%d ", square(round, compare_child));
    dlclose(plugin);
    if (dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD)) printf("(still loaded) ");
    compare_child();
  }
  return 0;
}
