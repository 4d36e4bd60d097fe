/* Replacing a model: the other files in its folder, and those who load it meanwhile. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sample.h"

/* Version v gives y = variable v + constant 10 v, and has the asset note.txt, which holds v. */
typedef struct Version {
  TfoScope *scope;
  TfoSession *session;
  TfoOutput y, asset, note;
} Version;

static Version versions[3];

static int set_up_versions(void **state) {
  (void)state;
  for (int v = 1; v <= 2; v++) {
    Version *version = &versions[v];
    TfoScope *s = version->scope = tfo_scope_new();
    TfoOutput w = tfo_var_read(s, tfo_var_from(s, "w", tfo_f32(s, (float)v)));
    version->y = tfo_add_v2(s, w, tfo_f32(s, 10 * (float)v));
    assert_int_equal(mkdir(scratch_path("%d", v), 0777), 0);
    write_file(scratch_path("%d/note.txt", v), v == 1 ? "1" : "2", 1);
    version->asset = tfo_str(s, scratch_path("%d/note.txt", v));
    version->note = tfo_read_file(s, version->asset);
    assert_ok(tfo_session_new(s, NULL, &version->session));
    assert_ok(tfo_var_initialize(version->session));
  }
  return 0;
}

static int tear_down_versions(void **state) {
  (void)state;
  for (int v = 1; v <= 2; v++) {
    tfo_session_free(versions[v].session);
    tfo_scope_free(versions[v].scope);
  }
  return 0;
}

static TfoError *export_version(const char *path, int v) {
  const Version *version = &versions[v];
  TfoExportOptions options = TFO_EXPORT_DEFAULTS;
  options.assets = TFO_OUTPUTS(version->asset);
  TfoPorts outputs = TFO_PORTS({"y", version->y}, {"note", version->note});
  return tfo_model_export(version->session, path, TFO_SIGNATURES({"f", TFO_NO_PORTS, outputs}),
                          &options);
}

static TfoError *export_without_assets(const char *path) {
  TfoPorts outputs = TFO_PORTS({"y", versions[1].y});
  return tfo_model_export(versions[1].session, path, TFO_SIGNATURES({"f", TFO_NO_PORTS, outputs}),
                          NULL);
}

/* Checks that the model is of one version, and frees it. */
static int version_of(TfoModel *model) {
  TfoTensor *y = call_one(model, NULL, TFO_NO_ARGUMENTS, "y");
  TfoTensor *note = call_one(model, NULL, TFO_NO_ARGUMENTS, "note");
  int version = *(const char *)tfo_tensor_string(note, 0).data - '0';
  assert_int_equal(element(y, 0), 11 * version);
  tfo_tensor_free(y);
  tfo_tensor_free(note);
  tfo_model_free(model);
  return version;
}

static void assert_holds(const char *path, const char *text) {
  size_t size;
  char *found = read_whole(path, &size);
  assert_string_equal(found, text);
  free(found);
}

static bool is_link(const char *path) {
  struct stat info;
  return lstat(path, &info) == 0 && S_ISLNK(info.st_mode);
}

static void other_files_stay_at_any_depth(void **state) {
  (void)state;
  static const char *const folders[] = {"assets.extra", "debug", "assets/a", "assets/a/b",
                                        "variables/empty"};
  static const char *const files[] = {"assets/labels.txt",    "assets/a/b/note.txt",
                                      "assets.extra/warm_up", "debug/notes",
                                      "variables/best.index", "variables/variables.index.old"};
  const char *path = scratch_path("deep");
  assert_ok(export_version(path, 1));
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    assert_int_equal(mkdir(scratch_path("deep/%s", folders[i]), 0777), 0);
  for (size_t i = 0; i < sizeof files / sizeof *files; i++)
    write_file(scratch_path("deep/%s", files[i]), files[i], strlen(files[i]));
  assert_int_equal(symlink("nowhere", scratch_path("deep/debug/link")), 0);

  assert_ok(export_version(path, 2));
  TfoModel *model = load_model(path);
  assert_ok(tfo_model_save(model, path));
  assert_ok(tfo_model_save(model, path));
  assert_int_equal(version_of(model), 2);
  assert_ok(export_without_assets(path));

  for (size_t i = 0; i < sizeof files / sizeof *files; i++)
    assert_holds(scratch_path("deep/%s", files[i]), files[i]);
  assert_true(is_link(scratch_path("deep/debug/link")));
  assert_int_equal(access(scratch_path("deep/variables/empty"), F_OK), 0);
  assert_int_equal(access(scratch_path("deep/assets/note.txt"), F_OK), -1);
}

static void another_file_is_not_overwritten_by_an_asset(void **state) {
  (void)state;
  const char *path = scratch_path("clash");
  assert_ok(export_without_assets(path));
  assert_int_equal(mkdir(scratch_path("clash/assets"), 0777), 0);
  write_file(scratch_path("clash/assets/note.txt"), "2", 1);
  assert_fails(export_version(path, 1), TFO_ALREADY_EXISTS, "'assets/note.txt'");
  assert_holds(scratch_path("clash/assets/note.txt"), "2");
  assert_ok(export_version(path, 2));
}

static void a_link_inside_a_model_stays_or_the_model_does(void **state) {
  (void)state;
  const char *path = scratch_path("linked"), *assets = scratch_path("linked/assets");
  assert_ok(export_version(path, 1));
  assert_int_equal(rename(assets, scratch_path("shared")), 0);
  assert_int_equal(symlink("../shared", assets), 0);
  assert_ok(export_version(path, 1));
  assert_true(is_link(assets));
  assert_fails(export_version(path, 2), TFO_ALREADY_EXISTS, "symbolic link");
  assert_int_equal(version_of(load_model(path)), 1);
}

static void a_loaded_model_keeps_its_assets_when_its_folder_is_replaced(void **state) {
  (void)state;
  const char *path = scratch_path("moving");
  assert_ok(export_version(path, 1));
  TfoModel *model = load_model(path);
  assert_ok(export_version(path, 2));
  assert_ok(tfo_model_save(model, scratch_path("saved")));
  assert_ok(tfo_model_export(tfo_model_session(model), scratch_path("exported"),
                             tfo_model_signatures(model), NULL));
  assert_int_equal(version_of(model), 1);
  assert_int_equal(version_of(load_model(scratch_path("saved"))), 1);
  assert_int_equal(version_of(load_model(scratch_path("exported"))), 1);
}

/* A load asks for the index after it has read the graph. This program exports at that moment. */
static struct {
  const char *path;
  atomic_int exports_left;
  int version;
} intruder;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's name is reserved */
__attribute__((visibility("default"))) int access(const char *path, int mode) {
  static _Thread_local bool is_exporting;
  if (!is_exporting && intruder.exports_left > 0 && strstr(path, "variables.index")) {
    is_exporting = true;
    intruder.exports_left--;
    assert_ok(export_version(intruder.path, intruder.version = 3 - intruder.version));
    is_exporting = false;
  }
  return faccessat(AT_FDCWD, path, mode, 0);
}

static void a_load_that_an_export_interrupts_starts_again(void **state) {
  (void)state;
  intruder.path = scratch_path("interrupted");
  assert_ok(export_version(intruder.path, intruder.version = 1));
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  TfoModel *model;
  for (int frozen = 0; frozen <= 1; frozen++) {
    options.frozen = frozen;
    intruder.exports_left = 1;
    assert_ok(tfo_model_load(intruder.path, &options, &model));
    assert_int_equal(intruder.exports_left, 0);
    assert_int_equal(version_of(model), intruder.version);
  }
  intruder.exports_left = 1000;
  TfoError *error = tfo_model_load(intruder.path, NULL, &model);
  intruder.exports_left = 0;
  assert_fails(error, TFO_ABORTED, "replaced");
}

typedef struct Exporter {
  const char *path;
  int version;
  TfoError *error;
} Exporter;

static void *export_often(void *user) {
  Exporter *exporter = user;
  for (int i = 0; !exporter->error && i < 15; i++)
    exporter->error = export_version(exporter->path, exporter->version);
  return NULL;
}

static void two_exports_to_one_path_take_turns(void **state) {
  (void)state;
  const char *path = scratch_path("contested");
  assert_ok(export_version(path, 1));
  write_file(scratch_path("contested/assets/mine"), "mine", 4);
  Exporter first = {path, 1, NULL}, second = {path, 2, NULL};
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, export_often, &first), 0);
  export_often(&second);
  pthread_join(thread, NULL);
  assert_ok(first.error);
  assert_ok(second.error);
  assert_int_in_range(version_of(load_model(path)), 1, 2);
  assert_holds(scratch_path("contested/assets/mine"), "mine");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(other_files_stay_at_any_depth),
      cmocka_unit_test(another_file_is_not_overwritten_by_an_asset),
      cmocka_unit_test(a_link_inside_a_model_stays_or_the_model_does),
      cmocka_unit_test(a_loaded_model_keeps_its_assets_when_its_folder_is_replaced),
      cmocka_unit_test(a_load_that_an_export_interrupts_starts_again),
      cmocka_unit_test(two_exports_to_one_path_take_turns),
  };
  return cmocka_run_group_tests(tests, set_up_versions, tear_down_versions);
}
