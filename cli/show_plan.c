/* tfops show --plan: how a model runs when it is frozen. */
#include <stdlib.h>
#include <string.h>

#include "show.h"
#include "sizes.h"

typedef struct Plan {
  Model model;
  int64_t batch;
  TfoInputShapes shapes;
} Plan;

static TfoError *write_plan(void *user, FILE *file) {
  const Plan *plan = user;
  return tfo_model_print_plan(plan->model.loaded, plan->model.signature->key, plan->batch,
                              plan->shapes, file);
}

static TfoError *print_lines(char *text, bool json) {
  json_t *lines = json_array();
  char *rest;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    if (json) {
      lines = json_push(lines, json_text(line));
    } else {
      print_text(line, stdout);
      putchar('\n');
    }
  }
  if (json) return json_print(json_pack("{s:o}", "plan", lines));
  json_decref(lines);
  return NULL;
}

TfoError *show_plan(const Invocation *invocation) {
  Plan plan = {.batch = 1};
  char *text = NULL;
  ModelRequest request = {invocation->values[INPUT], .frozen = true};
  TfoError *error = shapes_read(invocation->values[SHAPE], &plan.shapes);
  if (!error) error = count_read("batch", option_value(invocation, BATCH), INT64_MAX, &plan.batch);
  if (!error) error = model_open(invocation, request, &plan.model);
  if (!error) error = cli_capture(write_plan, &plan, &text);
  if (!error) error = print_lines(text, invocation->json);
  model_close(&plan.model);
  shapes_free(plan.shapes);
  free(text);
  return error;
}
