#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <tfops/engine.h>

#include "generator/builtin.h"
#include "generator/emit.h"
#include "generator/manifest.h"
#include "generator/names.h"
#include "generator/refresh.h"
#include "generator/registry.h"
#include "generator/tool.h"
#include "support/support.h"

/* Manifests are written here with ' for ". */
#define OP(type, name, inputs, attrs) \
  "{'op':'" type "','c_name':'" name "','inputs':[" inputs "],'outputs':[],'attrs':[" attrs "]}\n"
#define FOO(attrs) OP("Foo", "foo", "", attrs)
#define AXIS "{'name':'axis','type':'int','default':-1}"
#define FAST "{'name':'fast','type':'bool','default':false}"
#define SIZE "{'name':'size','type':'int'}"
#define RATE "{'name':'rate','type':'float'}"

static json_t *parse(const char *text) {
  char *json = tool_text("%s", text);
  for (char *at = json; (at = strchr(at, '\''));) *at = '"';
  return manifest_parse(json, "test");
}

static json_t *names_in(const char *header) {
  char *path = (char *)scratch_path("hand.h");
  write_file(path, header, strlen(header));
  return names_in_headers(&path, 1);
}

static json_t *refreshed(const char *manifest, const char *registry, const char *header) {
  json_t *result = parse(manifest);
  refresh_manifest(result, parse(registry), "tfo", names_in(header));
  return result;
}

static void refresh(const void *texts) {
  const char *const *text = (const char *const *)texts;
  refreshed(text[0], text[1], text[2]);
}

static void assert_stops(const char *manifest, const char *registry, const char *header,
                         const char *part) {
  const char *message =
      tool_try(refresh, (const void *)(const char *[]){manifest, registry, header});
  if (!message || !strstr(message, part))
    fail_msg("no \"%s\" in: %s", part, message ? message : "success");
}

static const char *header_of(json_t *manifest) {
  Draft draft;
  emit_header(draft_open(&draft), api_of(manifest, "tfo"), "a test", "GUARD");
  draft_commit(&draft, scratch_path("ops.h"));
  return tool_read(scratch_path("ops.h"));
}

static void names_are_snake_case_as_people_write_it(void **state) {
  (void)state;
  const char *const names[][2] = {{"Conv2D", "conv2d"},
                                  {"MaxPool3DGrad", "max_pool3d_grad"},
                                  {"TopKV2", "top_k_v2"},
                                  {"BlockLSTMV2", "block_lstm_v2"},
                                  {"HSVToRGB", "hsv_to_rgb"},
                                  {"L2Loss", "l2_loss"},
                                  {"Log1p", "log1p"},
                                  {"MergeV2Checkpoints", "merge_v2_checkpoints"},
                                  {"Addons>Gelu", "addons_gelu"},
                                  {"EnqueueTPUEmbeddingBatch", "enqueue_tpu_embedding_batch"}};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    assert_string_equal(name_snake(names[i][0]), names[i][1]);
}

static json_t *engine_registry(void) {
  TF_Buffer *list = TF_GetAllOpList();
  json_t *registry = registry_read(list->data, list->length);
  TF_DeleteBuffer(list);
  return registry;
}

static void the_manifest_has_every_op_of_the_engine(void **state) {
  (void)state;
  json_t *manifest = builtin_manifest(), *registry = engine_registry(), *entry;
  const char *type;
  assert_int_equal(json_object_size(manifest), 1625);
  json_object_foreach(registry, type, entry) {
    if (!json_object_get(manifest, type)) fail_msg("%s has no builder", type);
  }
  json_object_foreach(manifest, type, entry) {
    if (!json_object_get(registry, type)) assert_non_null(entry_text(entry, "since"));
  }
}

static void a_refresh_from_its_source_leaves_the_manifest_as_it_is(void **state) {
  (void)state;
  if (strncmp(TF_Version(), "2.21.", 5) != 0) skip();
  json_t *manifest = builtin_manifest();
  refresh_manifest(manifest, engine_registry(), "tfo", names_in(""));
  manifest_save(manifest, scratch_path("manifest"));
  assert_true(
      !strcmp(tool_read(scratch_path("manifest")), tool_read(SOURCE_DIR "/ops/manifest.jsonl")));
}

static void a_refresh_adds_ops_and_drops_nothing(void **state) {
  (void)state;
  const char *bar = OP("Bar", "bar", "", "");
  assert_true(json_equal(refreshed(FOO(AXIS), bar, ""), parse(tool_text("%s%s", bar, FOO(AXIS)))));
  assert_true(json_equal(refreshed(FOO(AXIS "," FAST), FOO(FAST), ""), parse(FOO(AXIS "," FAST))));
  assert_true(
      json_equal(refreshed(FOO(AXIS "," FAST), FOO(FAST "," AXIS), ""), parse(FOO(AXIS "," FAST))));
}

static void a_new_attr_goes_after_the_fields_that_exist(void **state) {
  (void)state;
  const char *header = header_of(refreshed(FOO(AXIS), FOO(FAST "," AXIS), ""));
  assert_non_null(strstr(header, "control_inputs TFO_ZERO_;\n  bool fast TFO_ZERO_;\n}"));
  assert_non_null(strstr(header, "(.field_count = 5, .axis = -1, .fast = 0)"));
}

static void a_fixed_dtype_may_become_an_attr_with_that_default(void **state) {
  (void)state;
#define TYPED(more) \
  OP("Foo", "foo", "{'name':'x','type_attr':'T'}", "{'name':'T','type':'type'" more "}")
  const char *fixed = OP("Foo", "foo", "{'name':'x','type':'float'}", "");
  assert_true(json_equal(refreshed(fixed, TYPED(",'default':'float'"), ""),
                         parse(TYPED(",'default':'float','added':true"))));
  assert_stops(fixed, TYPED(",'default':'int32'"), "", "the inputs would change");
  assert_stops(fixed, TYPED(""), "", "the inputs would change");
  assert_stops(TYPED(",'default':'float'"), fixed, "", "the inputs would change");
#undef TYPED
}

static void a_refresh_stops_at_what_would_break_callers(void **state) {
  (void)state;
  const char *const changes[][3] = {
      {FOO(""), OP("Foo", "foo", "{'name':'x','type':'float'}", ""),
       "Foo: the inputs would change"},
      {FOO(""),
       "{'op':'Foo','c_name':'foo','inputs':[],'outputs':[{'name':'y','type':'bool'}],'attrs':[]}",
       "the outputs"},
      {FOO(""), FOO(SIZE), "the required attrs"},
      {FOO(SIZE), FOO(""), "the required attrs"},
      {FOO(SIZE "," RATE), FOO(RATE "," SIZE), "the required attrs"},
      {FOO(SIZE), FOO("{'name':'size','type':'float'}"), "the type of 'size'"},
      {FOO(AXIS), FOO("{'name':'axis','type':'int','default':0}"),
       "of 'axis' would change from -1 to 0"},
  };
  for (size_t i = 0; i < COUNT_OF(changes); i++)
    assert_stops(changes[i][0], changes[i][1], "", changes[i][2]);
}

static void a_hand_written_name_stops_an_old_op_and_renames_a_new_one(void **state) {
  (void)state;
  const char *const headers[] = {"TFO_API int tfo_foo(void);", "#define TFO_FOO_DEFAULTS {0}",
                                 "typedef struct {\n  int x;\n} TfoFooAttrs;",
                                 "typedef void (*TfoFooInst)(void);", "enum { TFO_FOO_DEFAULTS };"};
  for (size_t i = 0; i < COUNT_OF(headers); i++) {
    assert_stops(FOO(""), "", headers[i], "is taken by hand.h");
    assert_non_null(
        strstr(header_of(refreshed("", FOO(""), headers[i])), "TfoFooOpInst tfo_foo_op_inst("));
  }
  assert_stops(FOO("") OP("FooWith", "foo_with", "", ""), "", "", "tfo_foo_with is taken by Foo");
}

static void using_a_generated_name_is_no_clash(void **state) {
  (void)state;
  json_t *taken = names_in(
      "/* tfo_foo(s); */\n#define BAR(s) \\\n  tfo_foo(s)\n"
      "static void bar(const TfoFooAttrs *a) { tfo_foo_with(0, a); }");
  ApiOp op = api_of(parse(FOO("")), "tfo").ops[0];
  assert_null(api_take_names(&op, taken));
}

static void generation_stops_on_what_it_does_not_know(void **state) {
  (void)state;
  const char *const manifests[][2] = {
      {"\n{'op':", "test:2:"},
      {"[]", "no \"op\""},
      {FOO("") FOO(""), "Foo comes twice"},
      {"{'op':'Foo','c_name':'foo','inputs':[],'outputs':[],'attrs':[],'colour':1}", "colour"},
      {"{'op':'Foo','c_name':'foo','inputs':0,'outputs':[],'attrs':[]}", "must be arrays"},
      {OP("Foo", "foo()", "", ""), "cannot be a name in C"},
      {FOO("{'name':'a','type':'map'}"), "unknown type 'map'"},
      {FOO("{'name':'a','type':'int','binary':true}"), "unknown type 'binary int'"},
      {FOO("{'name':'a','type':'int','default':'1'}"), "no int"},
      {FOO("{'name':'a','type':'float','default':1e39}"), "no float"},
      {FOO("{'name':'a','type':'type','allowed':['int3']}"), "no type"},
      {FOO(AXIS "," AXIS), "two attrs"},
      {OP("Foo", "foo", "{'name':'x','type':'int3'}", ""), "unknown dtype 'int3'"},
      {OP("Foo", "foo", "{'name':'x'}", ""), "needs one of"},
      {OP("Foo", "foo", "{'name':'x','type_attr':'T'}", ""), "needs the type attr 'T'"},
  };
  for (size_t i = 0; i < COUNT_OF(manifests); i++)
    assert_stops(manifests[i][0], "", "", manifests[i][1]);
}

static void a_manifest_may_come_from_any_editor(void **state) {
  (void)state;
  const char text[] = "\xEF\xBB\xBF\r\n{\"op\":\"B\"}\r\n \r\n{\"op\":\"A\"}";
  const char *path = scratch_path("edited");
  write_file(path, text, strlen(text));
  manifest_save(manifest_load(path), path);
  assert_string_equal(tool_read(path), "{\"op\":\"A\"}\n{\"op\":\"B\"}\n");
}

static void an_unchanged_output_is_not_touched(void **state) {
  (void)state;
  const char *path = scratch_path("ops.h");
  struct stat status;
  header_of(parse(FOO(AXIS)));
  utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}, 0);
  header_of(parse(FOO(AXIS)));
  assert_true(!stat(path, &status) && status.st_mtime == 1);
  header_of(parse(FOO(FAST)));
  assert_true(!stat(path, &status) && status.st_mtime > 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_are_snake_case_as_people_write_it),
      cmocka_unit_test(the_manifest_has_every_op_of_the_engine),
      cmocka_unit_test(a_refresh_from_its_source_leaves_the_manifest_as_it_is),
      cmocka_unit_test(a_fixed_dtype_may_become_an_attr_with_that_default),
      cmocka_unit_test(a_refresh_adds_ops_and_drops_nothing),
      cmocka_unit_test(a_new_attr_goes_after_the_fields_that_exist),
      cmocka_unit_test(a_refresh_stops_at_what_would_break_callers),
      cmocka_unit_test(a_hand_written_name_stops_an_old_op_and_renames_a_new_one),
      cmocka_unit_test(using_a_generated_name_is_no_clash),
      cmocka_unit_test(generation_stops_on_what_it_does_not_know),
      cmocka_unit_test(a_manifest_may_come_from_any_editor),
      cmocka_unit_test(an_unchanged_output_is_not_touched),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
