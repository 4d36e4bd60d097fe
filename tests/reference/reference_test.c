/* What `tfops doc` and the site know: the reader of headers, the two tables, and the search. */
#include <ctype.h>
#include <glob.h>

#include "generator/manifest.h"
#include "generator/tool.h"
#include "reference/header_reader.h"
#include "reference/pages.h"
#include "reference/search.h"
#include "reference/words.h"
#include "support/process.h"
#include "support/support.h"

static Reference reference;

static const char sample[] =
    "/* Boxes.\n"
    " *\n"
    " *   an example */\n"
    "#ifndef TFOPS_BOX_H\n"
    "#define TFOPS_BOX_H\n"
    "\n"
    "TFO_BEGIN_\n"
    "\n"
    "typedef enum TfoLid {\n"
    "  TFO_OPEN, /* not TFO_AJAR, TFO_WIDE; { */\n"
    "  TFO_SHUT = 2\n"
    "} TfoLid;\n"
    "typedef void (*TfoPacker)(TfoLid lid);\n"
    "\n"
    "typedef struct TfoBoxOptions {\n"
    "  int field_count TFO_INIT_(2); /* two */\n"
    "  bool tied TFO_INIT_();        /* with string */\n"
    "} TFO_NAMED_ TfoBoxOptions;\n"
    "\n"
    "#define TFO_BOX_FIELDS_ \\\n"
    "  (.field_count = 2)\n"
    "#define TFO_BOX_DEFAULTS TFO_DEFAULTS_(TFO_BOX_FIELDS_)\n"
    "\n"
    "#define TFO_BOX_SIDES 6\n"
    "\n"
    "/* Makes one,\n"
    " * of a size. */\n"
    "TFO_API TfoBox *tfo_box_with(int size,\n"
    "                             const TfoBoxOptions *options);\n"
    "#define tfo_box(...) TFO_BOX_(__VA_ARGS__, )\n"
    "/* The same, but empty. */\n"
    "TFO_API TfoBox *tfo_box_empty(void);\n"
    "\n"
    "/* For the macro. */\n"
    "static inline int tfo_box_count_(void) {\n"
    "  return 1;\n"
    "}\n"
    "TFO_API void tfo_box_free(TfoBox *box);\n"
    "#endif";

static const json_t *section_of(const json_t *declared, const char *name) {
  return json_object_get(json_object_get(declared, name), "section");
}

static void a_header_is_read_without_its_machinery(void **state) {
  (void)state;
  json_t *declared = tool_keep(json_object());
  const json_t *header = tool_keep(header_read("box.h", sample, declared));
  assert_string_equal(entry_text(header, "about"), "Boxes.\n\n  an example");

  const char *names = "", *name;
  json_t *entry;
  json_object_foreach(declared, name, entry) {
    names = tool_text("%s%s %s, ", names, entry_text(entry, "kind"), name);
  }
  assert_string_equal(names,
                      "type TfoLid, constant TFO_OPEN, constant TFO_SHUT, type TfoPacker, "
                      "type TfoBoxOptions, macro TFO_BOX_DEFAULTS, macro TFO_BOX_SIDES, "
                      "call tfo_box, call tfo_box_with, call tfo_box_empty, call tfo_box_free, ");

  const json_t *box = section_of(declared, "tfo_box");
  assert_string_equal(entry_text(box, "comment"), "Makes one,\nof a size.");
  assert_string_equal(entry_text(box, "declaration"),
                      "TfoBox *tfo_box(int size, ...);\n"
                      "TfoBox *tfo_box_with(int size, const TfoBoxOptions *options);");
  assert_ptr_equal(json_object_get(section_of(declared, "tfo_box_empty"), "follows"), box);
  assert_string_equal(entry_text(section_of(declared, "TfoBoxOptions"), "declaration"),
                      "typedef struct TfoBoxOptions {\n"
                      "  int field_count = 2; /* two */\n"
                      "  bool tied;           /* with string */\n"
                      "} TfoBoxOptions;\n"
                      "#define TFO_BOX_DEFAULTS");
  assert_string_equal(entry_text(section_of(declared, "TFO_BOX_SIDES"), "declaration"),
                      "#define TFO_BOX_SIDES 6");
}

static void assert_exists(const char *name, const char *where) {
  if (json_object_get(reference.declared, name)) return;
  for (size_t i = 0; i < reference.api.count; i++) {
    if (!strcmp(reference.api.ops[i].function, name)) return;
  }
  fail_msg("%s has %s, which the reference lacks", where, name);
}

static void assert_names_exist(const char *text, const char *where) {
  while (*text) {
    size_t length = strspn(text, WORD_CHARACTERS);
    const char *word = tool_text("%.*s", (int)length, text);
    bool is_public = starts_with(word, "tfo_") || starts_with(word, "TFO_") ||
                     (starts_with(word, "Tfo") && isupper((unsigned char)word[3]));
    if (is_public && !ends_with(word, "_")) assert_exists(word, where);
    text += length ? length : 1;
  }
}

/* This catches a declaration of a form that the reader does not know. */
static void each_name_in_the_code_of_the_headers_is_known(void **state) {
  (void)state;
  glob_t paths;
  assert_int_equal(glob(SOURCE_DIR "/include/tfops/*.h", 0, NULL, &paths), 0);
  assert_int_equal(paths.gl_pathc, json_array_size(reference.headers));
  for (size_t i = 0; i < paths.gl_pathc; i++) {
    for (char *text = tool_read(paths.gl_pathv[i]); text;) {
      char *comment = strstr(text, "/*");
      if (comment) *comment = '\0';
      if (!ends_with(paths.gl_pathv[i], "/macros.h") && !strstr(text, "TFO_NO_SOURCE_LINES"))
        assert_names_exist(text, paths.gl_pathv[i]);
      text = comment ? strstr(comment + 1, "*/") : NULL;
    }
  }
  globfree(&paths);
}

/* tests/interop/python_names_test.py checks the other side. */
static void each_c_name_in_the_tables_exists(void **state) {
  (void)state;
  for (size_t i = 0; i < json_array_size(reference.python); i++) {
    const json_t *row = json_array_get(reference.python, i);
    assert_exists(entry_text(row, "c_name"), "python_names.txt");
    assert_names_exist(entry_text(row, "note"), "python_names.txt");
  }
  size_t described = 0;
  for (size_t i = 0; i < reference.api.count; i++) {
    const char *line = entry_text(reference.summaries, reference.api.ops[i].type);
    if (line) assert_names_exist(line, "op_summaries.txt");
    described += line != NULL;
  }
  assert_int_equal(described, json_object_size(reference.summaries));
  assert_true(described >= 400);
}

/* In a line, .name is an optional attr of that op. */
static void each_attr_in_an_ops_line_exists(void **state) {
  (void)state;
  for (const ApiOp *op = reference.api.ops; op < reference.api.ops + reference.api.count; op++) {
    const char *line = entry_text(reference.summaries, op->type);
    if (!line) continue;
    const char *fields = manifest_spell(tool_keep(page_field_rows(op)));
    for (const char *at = line; (at = strstr(at, " .")); at++) {
      int length = (int)strspn(at + 2, WORD_CHARACTERS);
      if (length && !strstr(fields, tool_text("\"%.*s\"", length, at + 2)))
        fail_msg("%s has no optional attr %.*s", op->type, length, at + 2);
    }
  }
}

static void a_name_is_found_in_each_spelling(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"tf.image.resize", "tfo_image_resize"},
      {"tensorflow.image.resize()", "tfo_image_resize"},
      {"image.resize", "tfo_image_resize"},
      {"bucket_by_sequence_length", "tfo_data_bucket_by_sequence_length"},
      {"tf.nn.softmax", "tfo_nn_softmax"},
      {"keras.layers.Dense", "tfo_nn_dense"},
      {"tf.keras.layers.dense", "tfo_nn_dense"},
      {"tf.data.Dataset.map", "tfo_data_map"},
      {"tf.reduce_mean", "tfo_mean"},
      {"tf.linalg.lu", "tfo_lu"},
      {"keras.optimizers.Adam", "TFO_ADAM"},
      {"tf.raw_ops.TopKV2", "tfo_top_k_v2"},
      {"softmax", "tfo_softmax"},
      {"tfo_sparse", "tfo_sparse"},
      {"nn_dense", "tfo_nn_dense"},
      {"TfoOutputs", "TfoOutputs"},
      {"TfoTopKV2Outputs", "tfo_top_k_v2"},
      {"TFO_MAT_MUL_DEFAULTS", "tfo_mat_mul"},
      {"tfo_mat_mul_inst", "tfo_mat_mul"},
      /* Ops have these in their names, so they give lists. */
      {"sparse", ""},
      {"interleave", ""},
      {"Dense", ""},
      {"tfo_unique_with", ""},
      {"", ""},
      {".", ""},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Found found = search_one(&reference, cases[i][0]);
    const char *name = found.op ? found.op->function : found.declared;
    assert_string_equal(name ? name : "", cases[i][1]);
  }
}

static void a_header_lists_what_it_declares(void **state) {
  (void)state;
  const char *names = manifest_spell(search_all(&reference, "error.h"));
  assert_has(names, "tfo_error_free");
  assert_has(names, "TFO_NOT_FOUND");
  assert_null(strstr(names, "tfo_scope_error"));
}

static void a_near_miss_gets_suggestions(void **state) {
  (void)state;
  assert_string_equal(search_near(&reference, "tf.imag.resize"), "tf.image.resize");
  assert_string_equal(search_near(&reference, "tfo_nn_dnese"), "tfo_nn_dense");
  assert_has(search_near(&reference, "bucket_by_sequense_length"), "Dataset.bucket_by_sequence");
  assert_has(search_near(&reference, "tf.compat.v1.reduce_mean"), "tf.reduce_mean");
  assert_string_equal(search_near(&reference, "<b>\xff%s%n</b>"), "");
}

static void the_command_shows_a_call_with_its_options(void **state) {
  (void)state;
  const char *page = process_run(ARGS(TOOL, "doc", "keras.layers.Dense"), 0);
  assert_has(page, "<tfops/nn.h>");
  assert_has(page,
             "tfo_nn_dense(TfoScope *scope, const char *name, TfoOutput x, int64_t units, ...");
  assert_has(page, "x kernel + bias");
  assert_has(page, "bool use_bias = true;");
  assert_has(process_run(ARGS(TOOL, "doc", "tf.reduce_mean"), 0), "The average along");
}

/* Release 1.0 listed ops for both. */
static void the_command_keeps_only_ops_among_its_matches(void **state) {
  (void)state;
  for (const char *const *query = ARGS("ragged", "tfo_ragged"); *query; query++) {
    const char *text = process_run(ARGS(TOOL, "doc", *query, "--json"), 0);
    const json_t *matches = json_object_get(tool_keep(json_loads(text, 0, NULL)), "matches");
    assert_true(json_array_size(matches) > 0);
    for (size_t i = 0; i < json_array_size(matches); i++)
      assert_has(entry_text(json_array_get(matches, i), "op"), "Ragged");
    assert_has(text, "tf.RaggedTensor");
  }
}

int main(void) {
  reference = reference_builtin();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_header_is_read_without_its_machinery),
      cmocka_unit_test(each_name_in_the_code_of_the_headers_is_known),
      cmocka_unit_test(each_c_name_in_the_tables_exists),
      cmocka_unit_test(each_attr_in_an_ops_line_exists),
      cmocka_unit_test(a_name_is_found_in_each_spelling),
      cmocka_unit_test(a_header_lists_what_it_declares),
      cmocka_unit_test(a_near_miss_gets_suggestions),
      cmocka_unit_test(the_command_shows_a_call_with_its_options),
      cmocka_unit_test(the_command_keeps_only_ops_among_its_matches),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
