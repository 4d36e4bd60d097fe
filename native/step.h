/* The steps of a plan: what each kind computes, and on which memory.
 *
 * Every field is an int64_t, so a step can be stored, compared and fitted to a batch size as an
 * array of words. A float is held as its bits. Tensors are row-major floats unless a step says
 * otherwise, images are NHWC, and strides count elements. Memory is aligned to its element alone.
 * No step of a plan is empty: each size is at least 1. An output overlaps no other operand. */
#ifndef NATIVE_STEP_H
#define NATIVE_STEP_H

#include <stdint.h>
#include <string.h>

typedef enum StepKind {
  STEP_DENSE,
  STEP_CONV,
  STEP_DEPTHWISE,
  STEP_TRANSPOSED_CONV,
  STEP_BOTTLENECK,
  STEP_PRODUCT,
  STEP_ATTENTION,
  STEP_SOFTMAX,
  STEP_NORM,
  STEP_POOL,
  STEP_RESAMPLE,
  STEP_MAP,
  STEP_REDUCE,
  STEP_SCAN,
  STEP_TOP_K,
  STEP_GATHER,
  STEP_LSTM_CELL,
  STEP_KIND_COUNT
} StepKind;

/* What running a step returns. */
typedef enum StepStatus {
  STEP_OK,
  STEP_BAD_INDEX,       /* an id is out of range */
  STEP_DIVIDED_BY_ZERO, /* in integers */
  STEP_CHECK_FAILED     /* one of the model's assertions does not hold */
} StepStatus;

typedef enum ElementType {
  ELEMENT_FLOAT,
  ELEMENT_INT32,
  ELEMENT_INT64,
  ELEMENT_BOOL, /* a byte; any but 0 is true */
  ELEMENT_UINT8,
  ELEMENT_INT8,
  ELEMENT_UINT16,
  ELEMENT_INT16,
  ELEMENT_HALF /* only loaded, as a float */
} ElementType;

static inline int64_t element_bytes(int64_t type) {
  static const unsigned char bytes[] = {4, 4, 8, 1, 1, 1, 2, 2, 2};
  return bytes[type];
}

static inline int64_t float_word(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float word_float(int64_t word) {
  uint32_t bits = (uint32_t)word;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Where a step finds its memory, in an array of STEP_OPERANDS pointers. Those that it lacks are
 * NULL. A map numbers its operands itself. */
enum {
  AT_OUTPUT,
  AT_INPUT,
  AT_WEIGHTS,
  AT_BIAS,
  AT_RESIDUAL,
  AT_EXPAND_WEIGHTS,
  AT_EXPAND_BIAS,
  AT_DEPTHWISE_WEIGHTS,
  AT_DEPTHWISE_BIAS,
  STEP_OPERANDS = 12,

  AT_RIGHT = AT_WEIGHTS, /* of a product */
  AT_KEYS = AT_WEIGHTS,  /* of attention, whose input is the queries */
  AT_VALUES = AT_BIAS,
  AT_MASK = AT_RESIDUAL,
  AT_STATE = AT_EXPAND_WEIGHTS, /* of an LSTM cell */
  AT_INDICES = AT_BIAS          /* read by a gather and a resampling, and written by a top-k */
};

/* Each passes a NaN on. */
typedef enum ActivationKind {
  ACTIVATION_NONE,
  ACTIVATION_CLAMP, /* to [first, second], either of which may be infinite */
  ACTIVATION_LEAKY, /* x > 0 ? x : first * x */
  ACTIVATION_ELU,   /* x < 0 ? second * (exp(x) - 1) : first * x */
  ACTIVATION_SIGMOID,
  ACTIVATION_TANH,
  ACTIVATION_SILU,      /* x * sigmoid(x) */
  ACTIVATION_GELU,      /* x * (1 + erf(x / sqrt(2))) / 2 */
  ACTIVATION_GELU_TANH, /* x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2 */
  ACTIVATION_HARD_SWISH /* x * clamp(x + 3, 0, 6) / 6 */
} ActivationKind;

typedef struct Activation {
  int64_t kind;
  int64_t first; /* floats */
  int64_t second;
} Activation;

/* Weights that are "packed" are a [depth, columns] matrix cut into panels of PANEL_COLUMNS columns,
 * each row-major, one after the other. The last panel has the columns that are left, and no
 * padding. The layout is the same for every instruction set. */
enum { PANEL_COLUMNS = 16 };

/* output[rows, columns] = activation(input[rows, depth] * weights + bias[columns] + residual).
 * The weights are packed. The bias and the residual are optional, here and in the convolutions. */
typedef struct DenseStep {
  int64_t rows, depth, columns;
  int64_t input_stride, residual_stride; /* from row to row; the residual's may be 0 */
  Activation activation;
} DenseStep;

/* STEP_LSTM_CELL has a DenseStep with no activation. Each row of its result is four gates of
 * `units` columns: i, f, g and o. With the state[rows, units] before, the output[2, rows, units]
 * holds c = sigmoid(f) * state + sigmoid(i) * tanh(g), and then sigmoid(o) * tanh(c). */

/* How a window moves along one axis. Tap t of output o reads the input at
 * o * stride + t * dilation - padding, which is a zero if that lies outside. */
typedef struct WindowAxis {
  int64_t input, output, taps, stride, dilation, padding;
} WindowAxis;

/* output = activation(convolution + bias[filters] + residual), where the residual has the output's
 * shape and `channels` and `filters` count those of all groups.
 *
 * STEP_CONV: for each group in turn, packed weights [taps y * taps x * channels / groups,
 *   filters / groups].
 * STEP_DEPTHWISE: plain weights [taps y, taps x, filters]; filter f reads channel
 *   f / (filters / channels).
 * STEP_TRANSPOSED_CONV: one group, and packed weights [taps y * taps x * channels, filters]. The
 *   roles are swapped: tap t of input i adds to the output at i * stride + t * dilation - padding.
 */
typedef struct ConvStep {
  int64_t images, channels, filters, groups;
  WindowAxis y, x;
  Activation activation;
} ConvStep;

/* A 1 x 1 convolution from `channels` to `wide`, a depthwise one, and a 1 x 1 convolution to
 * `filters` with an optional residual, in bands of rows that stay in cache. The first is absent if
 * AT_EXPAND_WEIGHTS is, and the last if AT_WEIGHTS is. Weights are as for the separate steps. */
typedef struct BottleneckStep {
  int64_t images, channels, wide, filters;
  WindowAxis y, x;
  Activation expand, depthwise, project;
} BottleneckStep;

enum { STACK_RANK = 4 };

/* Matrices, one for each position in a step's `stack`. Any stride may be 0 or negative. */
typedef struct MatrixStrides {
  int64_t stack[STACK_RANK], row, column;
} MatrixStrides;

/* output[rows, columns] = input[rows, depth] * right[depth, columns], where neither is constant.
 * The output's column stride is 1. */
typedef struct ProductStep {
  int64_t stack[STACK_RANK]; /* sizes; unused ones are 1 */
  int64_t rows, depth, columns;
  MatrixStrides input, right, output;
} ProductStep;

typedef enum MaskKind {
  MASK_NONE,
  MASK_ADDED, /* floats, added to the scaled scores */
  MASK_KEPT   /* bools; where one is false, the scaled score is `fill` */
} MaskKind;

/* output[queries, value_size] = softmax(mask(scale * input[queries, size] * keys[keys, size]^T))
 * * values[keys, value_size]. The mask is [queries, keys], with a column stride of 0 or 1. Every
 * other column stride is 1. */
typedef struct AttentionStep {
  int64_t stack[STACK_RANK];
  int64_t queries, keys, size, value_size;
  int64_t scale, fill; /* floats */
  int64_t mask_kind;
  MatrixStrides query, key, value, mask, output;
} AttentionStep;

/* Softmax along each row, or its logarithm. */
typedef struct SoftmaxStep {
  int64_t rows, columns, is_log;
} SoftmaxStep;

/* For each row, d = is_centered ? x - mean(x) : x, and
 * output = d / sqrt(mean(d^2) + epsilon) * weights[columns] + bias[columns]. Both are optional. */
typedef struct NormStep {
  int64_t rows, columns, is_centered;
  int64_t epsilon; /* a float */
} NormStep;

/* The largest or the mean of each window. What lies outside is left out, or with `pads_zeros`
 * counts as zeros. */
typedef struct PoolStep {
  int64_t images, channels, is_mean, pads_zeros;
  WindowAxis y, x;
} PoolStep;

/* Resizes the middle axis of input[outer, input, inner]. Position o of the output reads the int32
 * indices[o, taps], which are in range, and is their sum by weights[o, taps]. With `is_linear`
 * there are two taps a and b, and it is a + (b - a) * weights[o]. */
typedef struct ResampleStep {
  int64_t outer, input, output, inner, taps, is_linear;
} ResampleStep;

enum { MAP_RANK = 8, MAP_INSTRUCTIONS = 40 };

/* Each does as the engine's op of that name does, on arguments a, b and c. Integers wrap round. */
typedef enum MapOp {
  MAP_LOAD,     /* operand `immediate` */
  MAP_STORE,    /* a into operand `immediate` */
  MAP_CONSTANT, /* `immediate`: an integer, or a float's bits */
  MAP_POSITION, /* the index along axis `immediate`, as an int64 */
  MAP_CHECK,    /* stops with the StepStatus `immediate` unless the bool a is true */
  MAP_CAST,
  MAP_SELECT, /* a ? b : c */

  /* Of floats or integers. */
  MAP_ADD,
  MAP_SUBTRACT,
  MAP_MULTIPLY,
  MAP_DIVIDE, /* integers round toward zero */
  MAP_FLOOR_DIVIDE,
  MAP_FLOOR_MOD,
  MAP_TRUNCATE_MOD,
  MAP_MAXIMUM,
  MAP_MINIMUM,
  MAP_NEGATE,
  MAP_ABS,
  MAP_SIGN,

  /* From any type to bools. */
  MAP_EQUAL,
  MAP_NOT_EQUAL,
  MAP_LESS,
  MAP_LESS_EQUAL,

  /* Of bools or integers, bit by bit. */
  MAP_AND,
  MAP_OR,
  MAP_XOR,

  /* Of floats. */
  MAP_ACTIVATE, /* the ActivationKind `immediate` of a; b and c are constants: first and second */
  MAP_POWER,
  MAP_ATAN2,
  MAP_SQRT,
  MAP_RSQRT,
  MAP_EXP,
  MAP_EXPM1,
  MAP_LOG,
  MAP_LOG1P,
  MAP_SOFTPLUS,
  MAP_ERF,
  MAP_ERFC,
  MAP_FLOOR,
  MAP_CEIL,
  MAP_ROUND, /* half to even */
  MAP_SIN,
  MAP_COS,
  MAP_TAN,
  MAP_ASIN,
  MAP_ACOS,
  MAP_ATAN,
  MAP_SINH,
  MAP_COSH,
  MAP_ASINH,
  MAP_ACOSH,
  MAP_ATANH,
  MAP_OP_COUNT
} MapOp;

typedef struct MapInstruction {
  int64_t op;
  int64_t type;         /* of the result; for a load or a store, of the memory */
  int64_t arguments[3]; /* positions of earlier instructions */
  int64_t immediate;
} MapInstruction;

/* Runs a short program at each position of `sizes`. That covers all elementwise arithmetic, and
 * with a load and a store alone, every copy: strides may be 0 or negative. */
typedef struct MapStep {
  int64_t rank; /* at least 1 */
  int64_t sizes[MAP_RANK];
  int64_t instruction_count;
  int64_t strides[STEP_OPERANDS][MAP_RANK];
  MapInstruction instructions[MAP_INSTRUCTIONS];
} MapStep;

/* The largest and the smallest of bools are "any" and "all". */
typedef enum Reduction {
  REDUCE_SUM,
  REDUCE_MEAN,
  REDUCE_PRODUCT,
  REDUCE_MAX,
  REDUCE_MIN,
  REDUCE_ARG_MAX, /* gives int64s: the first of equals */
  REDUCE_ARG_MIN
} Reduction;

/* input[outer, middle, inner] of `type`, along its middle axis. STEP_REDUCE gives
 * output[outer, inner]. STEP_SCAN gives the running sums or products, in the input's shape. */
typedef struct ReduceStep {
  int64_t outer, middle, inner, type, reduction;
  int64_t is_exclusive, is_reversed; /* of a scan */
} ReduceStep;

/* The k largest of each row, largest first and the first of equals first: output[rows, k] of
 * `type`, and int32 indices[rows, k]. */
typedef struct TopKStep {
  int64_t rows, columns, k, type;
} TopKStep;

/* output[batches, outer, count, inner] = input[batches, outer, indices[batches, count], inner],
 * where the input's third size is `choices`. The input has `type`; halves become floats. */
typedef struct GatherStep {
  int64_t batches, outer, choices, count, inner, type, index_type;
} GatherStep;

typedef struct Step {
  int64_t kind;
  union {
    DenseStep dense;
    ConvStep conv;
    BottleneckStep bottleneck;
    ProductStep product;
    AttentionStep attention;
    SoftmaxStep softmax;
    NormStep norm;
    PoolStep pool;
    ResampleStep resample;
    MapStep map;
    ReduceStep reduce;
    TopKStep top_k;
    GatherStep gather;
  };
} Step;

#endif
