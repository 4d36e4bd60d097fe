/* Hashing values, and crossing features. */
#include <inttypes.h>
#include <tfops/feature_hash.h>

#include "base/options.h"
#include "features/axes.h"
#include "features/token.h"

/* The key with which TensorFlow starts the fingerprint of a cross. */
#define CROSS_KEY INT64_C(0xDECAFCAFFE)

static bool check_bins(TfoScope *s, const char *call, int64_t num_bins) {
  if (num_bins > 0) return scope_ok(s);
  return scope_invalid(s, "%s: num_bins is %" PRId64 ", but must be 1 or more", call, num_bins);
}

static bool is_hashable(TfoDType dtype) { return dtype == TFO_STRING || real_dtypes.has(dtype); }

static TfoOutput as_text(TfoScope *s, TfoOutput values) {
  TfoDType dtype = tfo_output_dtype(values);
  if (dtype == TFO_STRING) return values;
  return tfo_as_string(s, dtype == TFO_UINT64 ? values : as_dtype(s, values, TFO_INT64));
}

static TfoOutput hashed(TfoScope *s, TfoOutput values, int64_t bins, TfoInts salt) {
  if (!salt.count) return tfo_string_to_hash_bucket_fast(s, as_text(s, values), bins);
  return tfo_string_to_hash_bucket_strong(s, as_text(s, values), bins,
                                          TFO_INTS(salt.data[0], salt.data[salt.count - 1]));
}

static TfoOutput is_masked(TfoScope *s, const char *call, TfoOutput values,
                           const char *mask_value) {
  TfoDType given = tfo_output_dtype(values), dtype = token_dtype(given);
  Token mask;
  if (!token_parse(s, call, "mask_value", mask_value, dtype, &mask)) return FAILED_OUTPUT;
  TfoDType common = dtype_is_floating(given) ? TFO_DOUBLE : dtype;
  return tfo_equal(s, as_dtype(s, values, common),
                   as_dtype(s, token_constant(s, dtype, mask), common));
}

OPTIONS_READER(read_options, TfoFeatureHashOptions, TFO_FEATURE_HASH_DEFAULTS, 3, OPTION(salt));

TfoOutput tfo_feature_hash_with(TfoScope *s, TfoOutput values, int64_t num_bins,
                                const TfoFeatureHashOptions *options) {
  const char *call = "tfo_feature_hash";
  TfoFeatureHashOptions o;
  if (!scope_check(s, read_options(options, &o)) || !check_bins(s, call, num_bins) ||
      !operand_check(s, call, "values", values, (DTypeSet){is_hashable, "strings or numbers"}))
    return FAILED_OUTPUT;
  if (o.salt.count > 2 || (o.salt.count && !o.salt.data)) {
    scope_invalid(s, "%s: salt must be a list of one or two numbers", call);
    return FAILED_OUTPUT;
  }
  if (!o.mask_value || num_bins == 1) return hashed(s, values, num_bins, o.salt);
  TfoOutput others = shifted(s, 1, hashed(s, values, num_bins - 1, o.salt));
  return except_where(s, is_masked(s, call, values, o.mask_value), others);
}

/* Each list is of checked matrices. */
static TfoSparse crossed(TfoScope *s, TfoOutputs indices, TfoOutputs values, TfoOutputs shapes,
                         TfoOutputs dense, int64_t num_bins) {
  TfoSparseCrossOutputs cross = tfo_sparse_cross(s, indices, values, shapes, dense, true, num_bins,
                                                 CROSS_KEY, TFO_INT64, TFO_INT64);
  return (TfoSparse){cross.output_indices, cross.output_values, cross.output_shape};
}

static TfoOutput of_same_shape(TfoScope *s, const char *call, TfoOutput x, TfoOutput first) {
  TfoShape own = tfo_output_shape(x), wanted = tfo_output_shape(first);
  if (!shape_is_compatible(own, wanted))
    scope_invalid(s, "%s: the features must have one shape, but there are %s and %s", call,
                  shape_text(wanted).text, shape_text(own).text);
  /* With the rank in front, shapes of two ranks differ even where they broadcast. */
  TfoOutput sizes = joined(s, vector_of(s, rank_of(s, x)), shape_of(s, x));
  TfoOutput first_sizes = joined(s, vector_of(s, rank_of(s, first)), shape_of(s, first));
  TfoOutput same = tfo_equal(s, sizes, first_sizes, .incompatible_shape_error = false);
  return operand_where(s, x, tfo_all(s, flattened(s, same), tfo_i32(s, 0)),
                       "%s: each feature must have the shape of the first", call);
}

TfoOutput tfo_feature_cross(TfoScope *s, TfoOutputs features, int64_t num_bins) {
  const char *call = "tfo_feature_cross";
  if (!check_bins(s, call, num_bins) ||
      !scope_check_outputs(s, features, "tfo_feature_cross: features"))
    return FAILED_OUTPUT;
  if (features.count < 2)
    scope_invalid(s, "%s: it needs two features or more, not %zu", call, features.count);
  TfoOutput *columns = scope_alloc(s, features.count, sizeof *columns);
  if (!columns) return FAILED_OUTPUT;
  for (size_t i = 0; i < features.count; i++) {
    TfoOutput x = tokens_of(s, call, "a feature", features.data[i]);
    if (i > 0) x = of_same_shape(s, call, x, features.data[0]);
    columns[i] = tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(-1, 1)));
  }
  TfoSparse ids = crossed(s, TFO_NO_OUTPUTS, TFO_NO_OUTPUTS, TFO_NO_OUTPUTS,
                          (TfoOutputs){columns, features.count}, num_bins);
  return shaped_like(s, ids.values, features.data[0]);
}

/* The kernel reads the values of each row in the order in which they come. */
static TfoSparse sparse_matrix(TfoScope *s, const char *call, TfoSparse given) {
  TfoSparse x = tfo_sparse(s, given.indices, tokens_of(s, call, "a sparse feature", given.values),
                           given.shape);
  TfoOutput shape = operand_of_size(s, call, "the shape of a sparse feature", x.shape, 0, 2);
  TfoSparseReorderOutputs ordered =
      tfo_sparse_reorder(scope_unguarded(s), x.indices, x.values, shape);
  return (TfoSparse){ordered.output_indices, ordered.output_values, shape};
}

static TfoOutput dense_matrix(TfoScope *s, const char *call, TfoOutput given) {
  const char *name = "a dense feature";
  TfoOutput x = operand_of_rank(s, call, name, tokens_of(s, call, name, given), 1, 2);
  return tfo_reshape(s, x, vector_of(s, dim_of(s, x, 0), product_of(s, sizes_after(s, x, 0, 1))));
}

TfoSparse tfo_feature_cross_sparse(TfoScope *s, TfoSparses sparse, TfoOutputs dense,
                                   int64_t num_bins) {
  const char *call = "tfo_feature_cross_sparse";
  if (!check_bins(s, call, num_bins) ||
      !scope_check_outputs(s, dense, "tfo_feature_cross_sparse: dense"))
    return (TfoSparse){0};
  size_t count = sparse.count;
  if (count && !sparse.data) {
    scope_invalid(s, "%s: sparse has a count, but no items", call);
    return (TfoSparse){0};
  }
  if (count + dense.count < 2)
    scope_invalid(s, "%s: it needs two features or more, not %zu", call, count + dense.count);
  TfoOutput *indices = scope_alloc(s, count, sizeof *indices),
            *values = scope_alloc(s, count, sizeof *values);
  TfoOutput *shapes = scope_alloc(s, count, sizeof *shapes),
            *matrices = scope_alloc(s, dense.count, sizeof *matrices);
  if (!scope_ok(s)) return (TfoSparse){0};
  for (size_t i = 0; i < count; i++) {
    TfoSparse x = sparse_matrix(s, call, sparse.data[i]);
    indices[i] = x.indices;
    values[i] = x.values;
    shapes[i] = x.shape;
  }
  for (size_t i = 0; i < dense.count; i++) matrices[i] = dense_matrix(s, call, dense.data[i]);
  return crossed(s, (TfoOutputs){indices, count}, (TfoOutputs){values, count},
                 (TfoOutputs){shapes, count}, (TfoOutputs){matrices, dense.count}, num_bins);
}
