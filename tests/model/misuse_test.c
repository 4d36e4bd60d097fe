/* Calls every function of model.h, listing.h and npy.h with a seeded mix of good and bad arguments.
 */
#include "sample.h"

#define PICK(array) ((array)[next_random(&seed) % (sizeof(array) / sizeof *(array))])

static uint64_t seed = 6;
static size_t failures, successes;

static void tally(TfoError *error) {
  if (error) assert_true(*tfo_error_message(error));
  ++*(error ? &failures : &successes);
  tfo_error_free(error);
}

static const char *const signature_keys[] = {NULL, NULL, "", "scale", "serving_default", "\xff"};
static const char *const keys[] = {NULL, "", "x", "x", "y", "y", "factor"};

static void calling_survives_anything(void **state) {
  (void)state;
  TfoModel *model = load_model(STORED_MODEL);
  TfoModel *const models[] = {NULL, model, model, model};
  const TfoTensor *const tensors[] = {NULL, FLOATS(TFO_SHAPE(1, 2), 1, 2), FLOATS(TFO_SHAPE(1), 1),
                                      TEXTS(TFO_SCALAR, "a")};
  for (int round = 0; round < 5000; round++) {
    TfoArgument arguments[] = {{PICK(keys), PICK(tensors)}, {PICK(keys), PICK(tensors)}};
    const char *wanted[] = {PICK(keys), PICK(keys)};
    const TfoArguments inputs[] = {{arguments, 1}, {arguments, 1}, {arguments, 2},
                                   {NULL, 0},      {NULL, 1},      {arguments, SIZE_MAX}};
    const TfoStrings outputs[] = {{wanted, 1}, {wanted, 1}, {wanted, 2},
                                  {NULL, 0},   {NULL, 2},   {wanted, SIZE_MAX}};
    TfoTensor *results[2] = {NULL}, **const places[] = {results, results, NULL};
    tally(tfo_model_call(PICK(models), PICK(signature_keys), PICK(inputs), PICK(outputs),
                         PICK(places)));
    tfo_tensor_free(results[0]);
    tfo_tensor_free(results[1]);
    const TfoSignature *signature;
    tally(tfo_model_signature(PICK(models), PICK(signature_keys), round % 2 ? &signature : NULL));
    tfo_model_input(PICK(models), PICK(signature_keys), PICK(keys));
    tfo_model_output(PICK(models), PICK(signature_keys), PICK(keys));
    tally(tfo_scope_take_error(tfo_model_scope(model)));
  }
  assert_true(failures && successes);
  assert_sample(model);
  tfo_model_free(model);
}

static void building_and_exporting_survive_anything(void **state) {
  TfoScope *other = *state, *eager = tfo_eager_new(NULL);
  TfoModel *model = load_model(STORED_MODEL);
  TfoScope *s = tfo_model_scope(model);
  TfoOutput x = tfo_model_input(model, NULL, "x"), y = tfo_model_output(model, NULL, "y");
  const TfoOutput values[] = {x,
                              x,
                              x,
                              y,
                              y,
                              {NULL, 0},
                              {x.op, 9},
                              {x.op, -1},
                              tfo_f32(other, 1),
                              tfo_f32(eager, 1),
                              tfo_str(s, "absent")};
  TfoScope *const scopes[] = {s, s, s, NULL, other, eager};
  TfoModel *const models[] = {NULL, model, model, model};
  TfoSession *const sessions[] = {NULL, tfo_model_session(model), tfo_model_session(model)};
  const char *const paths[] = {NULL, "", scratch_path("out"), scratch_path("%0300d", 0)};
  for (int round = 0; round < 4000; round++) {
    TfoPort ports[] = {{PICK(keys), PICK(values)}, {PICK(keys), PICK(values)}};
    const TfoPorts lists[] = {{ports, 1}, {ports + 1, 1}, {ports, 2},
                              {NULL, 0},  {NULL, 1},      {ports, SIZE_MAX}};
    const char *wanted[] = {PICK(keys)};
    const TfoStrings texts[] = {{wanted, 1}, {wanted, 1}, {NULL, 0}, {NULL, 1}, {wanted, SIZE_MAX}};
    TfoScope *scope = PICK(scopes);
    tfo_model_apply(scope, PICK(models), PICK(signature_keys), PICK(lists), PICK(texts));
    tally(tfo_scope_take_error(scope));

    TfoSignature signature = {PICK(signature_keys), PICK(lists), PICK(lists)};
    const TfoSignatures signatures[] = {
        {&signature, 1}, {&signature, 1},        {NULL, 1},
        {NULL, 0},       {&signature, SIZE_MAX}, tfo_model_signatures(model)};
    TfoExportOptions options = {
        round % 9, PICK(texts), {&PICK(values), round % 2}, {&PICK(values).op, round % 3 == 0}};
    tally(tfo_model_export(PICK(sessions), PICK(paths), PICK(signatures),
                           round % 8 ? &options : NULL));
    assert_scope_ok(s);
  }
  for (int round = 0; round < 12; round++) tally(tfo_model_save(PICK(models), PICK(paths)));
  assert_sample(model);
  tfo_model_free(model);
  tfo_scope_free(eager);
}

static void loading_survives_anything(void **state) {
  (void)state;
  const char *const paths[] = {NULL, "", (STORED_MODEL), SOURCE_DIR, scratch_path("%0300d", 0)};
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.intra_op_threads = -3;
  for (int round = 0; round < 200; round++) {
    const char *tag = PICK(keys);
    const TfoStrings tags[] = {{&tag, 1}, {NULL, 0}, {NULL, 1}, {&tag, SIZE_MAX}};
    TfoModelOptions options = {round % 5, PICK(tags), round % 3 ? NULL : &session};
    TfoModel *model = NULL;
    tally(tfo_model_load(PICK(paths), &options, round % 7 ? &model : NULL));
    tfo_model_free(model);
    TfoListing *listing = NULL;
    tally(tfo_listing_read(PICK(paths), round % 7 ? &listing : NULL));
    assert_null(tfo_listing_graph(listing, SIZE_MAX));
    tfo_listing_free(listing);
  }
  assert_null(tfo_model_scope(NULL));
  assert_null(tfo_model_session(NULL));
  assert_int_equal(tfo_model_signatures(NULL).count, 0);
}

static void npy_calls_refuse_nulls(void **state) {
  (void)state;
  TfoTensor *tensor;
  TfoBytes bytes;
  const TfoTensor *one = FLOATS(TFO_SCALAR, 1);
  TfoError *const errors[] = {
      tfo_npy_load(NULL, &tensor),
      tfo_npy_load("a.npy", NULL),
      tfo_npy_load_bytes((TfoBytes){NULL, 9}, &tensor),
      tfo_npy_load_bytes((TfoBytes){"", 0}, NULL),
      tfo_npy_save(NULL, "a.npy"),
      tfo_npy_save(one, NULL),
      tfo_npy_save_bytes(NULL, &bytes),
      tfo_npy_save_bytes(one, NULL),
  };
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    assert_fails(errors[i], TFO_INVALID_ARGUMENT, "NULL");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(calling_survives_anything),
      graph_test(building_and_exporting_survive_anything),
      cmocka_unit_test(loading_survives_anything),
      cmocka_unit_test(npy_calls_refuse_nulls),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
