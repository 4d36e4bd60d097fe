/* What every writer does to the files that it replaces, and which paths it takes. */
#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "writers.h"

enum { OPEN_FOLDERS = 8, FILE_MODE = 0604, FOLDER_MODE = 0705 };

static const char *new_folder(const char *kind, const Writer *writer) {
  const char *folder = scratch_path("%s %s", kind, writer->name);
  assert_int_equal(mkdir(folder, 0777), 0);
  return folder;
}

static int set_mode(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)kind, (void)walk;
  return chmod(path, S_ISDIR(info->st_mode) ? FOLDER_MODE : FILE_MODE);
}

static int check_mode(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)kind, (void)walk;
  if ((info->st_mode & ACCESSPERMS) != (S_ISDIR(info->st_mode) ? FOLDER_MODE : FILE_MODE))
    fail_msg("%s has the mode %o", path, info->st_mode & ACCESSPERMS);
  return 0;
}

static void what_is_replaced_keeps_its_permissions(void **state) {
  (void)state;
  for (const Writer *writer = writers; writer->name; writer++) {
    const char *folder = new_folder("modes", writer);
    const char *path = scratch_path("modes %s/out", writer->name);
    assert_ok(writer->write(path, 1));
    assert_int_equal(nftw(folder, set_mode, OPEN_FOLDERS, FTW_PHYS), 0);
    assert_ok(writer->write(path, 1));
    assert_int_equal(nftw(folder, check_mode, OPEN_FOLDERS, FTW_PHYS), 0);
  }
}

/* Links each entry of the writer's "real" folder into its "links" folder, or checks those links. */
static void visit_links(const Writer *writer, bool makes) {
  DIR *folder = opendir(scratch_path("real %s", writer->name));
  assert_non_null(folder);
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (*entry->d_name == '.') continue;
    char target[PATH_MAX];
    snprintf(target, sizeof target, "../real %s/%s", writer->name, entry->d_name);
    const char *link = scratch_path("links %s/%s", writer->name, entry->d_name);
    if (makes) assert_int_equal(symlink(target, link), 0);
    if (readlink(link, target, sizeof target) <= 0) fail_msg("%s is no link", link);
  }
  closedir(folder);
}

static void a_link_stays_and_what_it_leads_to_is_replaced(void **state) {
  (void)state;
  for (const Writer *writer = writers; writer->name; writer++) {
    new_folder("real", writer);
    new_folder("links", writer);
    const char *real = scratch_path("real %s/out", writer->name);
    const char *link = scratch_path("links %s/out", writer->name);
    assert_ok(writer->write(real, 1));
    visit_links(writer, true);
    assert_ok(writer->write(link, 2));
    visit_links(writer, false);
    assert_int_equal(writer->read(link), 2);
    assert_int_equal(writer->read(real), 2);
  }
}

static void a_link_to_nothing_gets_its_file_or_model(void **state) {
  (void)state;
  for (const Writer *writer = writers; writer->name; writer++) {
    if (strcmp(writer->name, "npy") != 0 && strcmp(writer->name, "export") != 0) continue;
    new_folder("dangling", writer);
    const char *link = scratch_path("dangling %s/link", writer->name);
    assert_int_equal(symlink("out", link), 0);
    assert_ok(writer->write(link, 1));
    assert_int_equal(writer->read(scratch_path("dangling %s/out", writer->name)), 1);
  }
}

static void any_legal_path_works(void **state) {
  (void)state;
  /* A checkpoint's longest ending has 20 bytes. */
  char longest[NAME_MAX - 20 + 1] = {0};
  memset(longest, 'n', sizeof longest - 1);
  const char *const names[] = {"a[1,2] *?\\x {%s}\"'\n\xff", longest};
  for (const Writer *writer = writers; writer->name; writer++) {
    new_folder("[odd]\\*", writer);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
      const char *path = scratch_path("[odd]\\* %s/%s", writer->name, names[i]);
      assert_ok(writer->write(path, 1));
      assert_ok(writer->write(path, 2));
      assert_int_equal(writer->read(path), 2);
    }
  }
}

static void the_parent_of_a_link_is_that_of_its_target(void **state) {
  (void)state;
  assert_int_equal(mkdir(scratch_path("far"), 0777), 0);
  assert_int_equal(mkdir(scratch_path("far/inner"), 0777), 0);
  assert_int_equal(symlink("far/inner", scratch_path("near")), 0);
  for (const Writer *writer = writers; writer->name; writer++) {
    const char *path = scratch_path("near/../%s", writer->name);
    assert_ok(writer->write(path, 2));
    assert_int_equal(writer->read(path), 2);
    assert_int_equal(writer->read(scratch_path("far/%s", writer->name)), 2);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_is_replaced_keeps_its_permissions),
      cmocka_unit_test(a_link_stays_and_what_it_leads_to_is_replaced),
      cmocka_unit_test(a_link_to_nothing_gets_its_file_or_model),
      cmocka_unit_test(any_legal_path_works),
      cmocka_unit_test(the_parent_of_a_link_is_that_of_its_target),
  };
  return cmocka_run_group_tests(tests, set_up_writers, tear_down_writers);
}
