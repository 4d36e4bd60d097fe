/* Matrix products, and their generalisation Einsum. */
#include <string.h>

#include "grad/rules/common.h"
#include "grad/rules/tables.h"

/* For y = op(p) op(q), where `flip` says whether op transposes. */
static void plain_product_grad(TfoScope *s, const Backward *b, TfoOutput p, TfoOutput q) {
  bool flip_p = flag_of(b, "transpose_a"), flip_q = flag_of(b, "transpose_b");
  TfoOutput dy = b->dy[0];
  if (b->wanted[0]) {
    TfoOutput dp = flip_p ? tfo_mat_mul(s, q, dy, .transpose_a = flip_q, .transpose_b = true)
                          : tfo_mat_mul(s, dy, q, .transpose_b = !flip_q);
    b->dx[0] = as_dtype_of(s, dp, b->x[0]);
  }
  if (b->wanted[1]) {
    TfoOutput dq = flip_q ? tfo_mat_mul(s, dy, p, .transpose_a = true, .transpose_b = flip_p)
                          : tfo_mat_mul(s, p, dy, .transpose_a = !flip_p);
    b->dx[1] = as_dtype_of(s, dq, b->x[1]);
  }
}

static void mat_mul_grad(TfoScope *s, const Backward *b) {
  plain_product_grad(s, b, conjugate(s, b->x[0]), conjugate(s, b->x[1]));
}

static void sparse_mat_mul_grad(TfoScope *s, const Backward *b) {
  plain_product_grad(s, b, as_dtype(s, b->x[0], TFO_FLOAT), as_dtype(s, b->x[1], TFO_FLOAT));
}

static void batch_mat_mul_grad(TfoScope *s, const Backward *b) {
  bool flip_p = flag_of(b, "adj_x"), flip_q = flag_of(b, "adj_y");
  TfoOutput dy = b->dy[0], p = as_dtype_of(s, b->x[0], dy), q = as_dtype_of(s, b->x[1], dy);
  if (b->wanted[0]) {
    TfoOutput dp = flip_p ? tfo_batch_mat_mul_v2(s, q, dy, .adj_x = flip_q, .adj_y = true)
                          : tfo_batch_mat_mul_v2(s, dy, q, .adj_y = !flip_q);
    b->dx[0] = as_dtype_of(s, unbroadcast_within(s, dp, p, q, 0, 2), b->x[0]);
  }
  if (b->wanted[1]) {
    TfoOutput dq = flip_q ? tfo_batch_mat_mul_v2(s, dy, p, .adj_x = true, .adj_y = flip_p)
                          : tfo_batch_mat_mul_v2(s, p, dy, .adj_x = !flip_p);
    b->dx[1] = as_dtype_of(s, unbroadcast_within(s, dq, q, p, 0, 2), b->x[1]);
  }
}

static void cross_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_cross(s, b->x[1], b->dy[0]);
  b->dx[1] = tfo_cross(s, b->dy[0], b->x[0]);
}

#define ELLIPSIS "..."
enum { ELLIPSIS_LENGTH = sizeof ELLIPSIS - 1 };

/* The subscripts of an equation. That of an absent second operand is empty. */
typedef struct Equation {
  const char *operands[2];
  const char *result;
} Equation;

static bool parse_equation(TfoScope *s, const Backward *b, Equation *equation) {
  char *text = scope_format(s, "%s", tfo_op_attr(b->op, "equation").string);
  char *arrow = text ? strstr(text, "->") : NULL;
  if (!arrow || b->input_count > 2) return scope_invalid(s, "the equation is malformed");
  *arrow = '\0';
  char *comma = strchr(text, ',');
  if (comma) *comma = '\0';
  *equation = (Equation){{text, comma ? comma + 1 : ""}, arrow + 2};
  return true;
}

/* The labels of one operand, each once: `shared` has its ellipsis and those that the rest of the
 * equation uses too, and `summed` those that it does not, with their sizes. */
typedef struct Labels {
  char *shared;
  char *summed;
  TfoOutput *sizes;
} Labels;

static bool sort_labels(TfoScope *s, TfoOutput x, const char *own, const char *elsewhere,
                        Labels *labels) {
  int length = (int)strlen(own);
  labels->shared = scope_alloc(s, (size_t)length + 1, 1);
  labels->summed = scope_alloc(s, (size_t)length + 1, 1);
  labels->sizes = scope_alloc(s, (size_t)length + 1, sizeof *labels->sizes);
  if (!labels->shared || !labels->summed || !labels->sizes || !elsewhere) return false;
  const char *ellipsis = strstr(own, ELLIPSIS);
  for (int i = 0, shared = 0, summed = 0; i < length; i++) {
    if (own[i] != '.' && strchr(own, own[i]) != own + i) continue;
    if (own[i] == '.' || strchr(elsewhere, own[i])) {
      labels->shared[shared++] = own[i];
    } else {
      labels->sizes[summed] = dim_of(s, x, ellipsis && own + i > ellipsis ? i - length : i);
      labels->summed[summed++] = own[i];
    }
  }
  return true;
}

/* The operand trades places with the result. Its summed labels come back by a product with ones,
 * and a repeated label in a result makes a diagonal. */
static TfoOutput einsum_operand_grad(TfoScope *s, const Backward *b, Equation equation, int input) {
  TfoOutput x = b->x[input];
  const char *own = equation.operands[input], *other = equation.operands[1 - input];
  const char *ellipsis = strstr(own, ELLIPSIS);
  bool broadcasts = strstr(other, ELLIPSIS) != NULL;
  const char *lead = broadcasts && !ellipsis ? ELLIPSIS : "";
  Labels labels;
  if (!sort_labels(s, x, own, scope_format(s, "%s%s", other, equation.result), &labels)) {
    return FAILED_OUTPUT;
  }
  TfoOutput operands[2] = {b->dy[0]};
  if (b->input_count == 2) operands[1] = conjugate(s, b->x[1 - input]);
  size_t summed = strlen(labels.summed);
  TfoOutput dx =
      tfo_einsum(s, ((TfoOutputs){operands, b->input_count}),
                 scope_format(s, "%s%s%s->%s%s", equation.result, b->input_count == 2 ? "," : "",
                              other, lead, summed ? labels.shared : own));
  if (summed) {
    TfoOutput ones =
        tfo_fill(s, tfo_pack(s, ((TfoOutputs){labels.sizes, summed})), number(s, x, 1));
    dx =
        tfo_einsum(s, TFO_OUTPUTS(dx, ones),
                   scope_format(s, "%s%s,%s->%s%s", lead, labels.shared, labels.summed, lead, own));
  }
  if (!broadcasts) return dx;
  int front = ellipsis ? (int)(ellipsis - own) : 0;
  int back = (int)strlen(ellipsis ? ellipsis + ELLIPSIS_LENGTH : own);
  return unbroadcast_within(s, dx, x, dx, front, back);
}

static void einsum_grad(TfoScope *s, const Backward *b) {
  Equation equation = {{"", ""}, ""};
  if (!parse_equation(s, b, &equation)) return;
  for (size_t i = 0; i < b->input_count; i++) {
    if (b->wanted[i]) b->dx[i] = einsum_operand_grad(s, b, equation, (int)i);
  }
}

const RuleRow product_rules[] = {
    {"BatchMatMul", batch_mat_mul_grad},
    {"BatchMatMulV2", batch_mat_mul_grad},
    {"BatchMatMulV3", batch_mat_mul_grad},
    {"Cross", cross_grad},
    {"Einsum", einsum_grad},
    {"MatMul", mat_mul_grad},
    {"SparseMatMul", sparse_mat_mul_grad},
    {"XlaEinsum", einsum_grad},
    {NULL, NULL},
};
