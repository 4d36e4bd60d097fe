/* These answers are protobuf messages in their JSON form, where a 64-bit number is a string. */
#include "describe.h"

#include <ctype.h>
#include <inttypes.h>
#include <tfops/op.h>

#include "json_write.h"

static json_t *long_value(int64_t number) { return json_sprintf("%" PRId64, number); }

static const char *code_name(TfoCode code) {
  static const char *const names[] = {"OK",
                                      "CANCELLED",
                                      "UNKNOWN",
                                      "INVALID_ARGUMENT",
                                      "DEADLINE_EXCEEDED",
                                      "NOT_FOUND",
                                      "ALREADY_EXISTS",
                                      "PERMISSION_DENIED",
                                      "RESOURCE_EXHAUSTED",
                                      "FAILED_PRECONDITION",
                                      "ABORTED",
                                      "OUT_OF_RANGE",
                                      "UNIMPLEMENTED",
                                      "INTERNAL",
                                      "UNAVAILABLE",
                                      "DATA_LOSS",
                                      "UNAUTHENTICATED"};
  return names[code];
}

static json_t *version_status(int64_t version, const TfoError *failure) {
  return json_pack("{so ss s{ss so}}", "version", long_value(version), "state",
                   failure ? "END" : "AVAILABLE", "status", "error_code",
                   code_name(tfo_error_code(failure)), "error_message",
                   text_value(tfo_error_message(failure)));
}

bool write_status(Served *served, const TfoModel *model, int64_t version, FILE *out) {
  json_t *list = json_array();
  int64_t present = version_of(model);
  if (version < 0 || version == present) json_array_append_new(list, version_status(present, NULL));
  pthread_mutex_lock(&served->lock);
  int64_t failed = served->failed_version;
  if (served->failure && failed != present && (version < 0 || version == failed))
    json_array_append_new(list, version_status(failed, served->failure));
  pthread_mutex_unlock(&served->lock);
  bool is_known = json_array_size(list) > 0;
  write_value(json_pack("{so}", "model_version_status", list), out);
  return is_known;
}

static json_t *tensor_info(TfoOutput output) {
  char dtype[32];
  snprintf(dtype, sizeof dtype, "DT_%s", tfo_dtype_name(tfo_output_dtype(output)));
  for (char *letter = dtype; *letter; letter++) *letter = (char)toupper(*letter);
  TfoShape shape = tfo_output_shape(output);
  json_t *dims = json_array();
  for (int i = 0; i < shape.rank; i++)
    json_array_append_new(dims,
                          json_pack("{so ss}", "size", long_value(shape.dims[i]), "name", ""));
  return json_pack("{ss s{so sb} so}", "dtype", dtype, "tensor_shape", "dim", dims, "unknown_rank",
                   shape.rank < 0, "name",
                   json_sprintf("%s:%d", tfo_op_name(output.op), output.index));
}

static json_t *port_infos(TfoPorts ports) {
  json_t *infos = json_object();
  for (size_t i = 0; i < ports.count; i++)
    json_object_set_new(infos, ports.data[i].key, tensor_info(ports.data[i].output));
  return infos;
}

void write_metadata(const Served *served, const TfoModel *model, FILE *out) {
  TfoSignatures all = tfo_model_signatures(model);
  json_t *signatures = json_object();
  for (const TfoSignature *one = all.data; one < all.data + all.count; one++)
    json_object_set_new(signatures, one->key,
                        json_pack("{so so}", "inputs", port_infos(one->inputs), "outputs",
                                  port_infos(one->outputs)));
  json_t *spec = json_pack("{so ss so}", "name", text_value(served->name), "signature_name", "",
                           "version", long_value(version_of(model)));
  write_value(json_pack("{so s{s{so}}}", "model_spec", spec, "metadata", "signature_def",
                        "signature_def", signatures),
              out);
}
