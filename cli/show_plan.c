/* tfops show --plan: how a model runs when it is frozen. */
#include <stdlib.h>
#include <string.h>

#include "show.h"
#include "sizes.h"

static TfoError *write_plan(const PlanRequest *request, TfoInputShapes shapes, FILE *file) {
  int64_t batch = 1;
  const char *rest = request->batch;
  if (rest && (!size_read(&rest, &batch) || *rest))
    return cli_error(TFO_INVALID_ARGUMENT, "--batch takes a number of at least 1, not '%s'",
                     request->batch);
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.soft_placement = true;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.tags = request->tags;
  options.session = &session;
  options.frozen = true;
  TfoModel *model;
  TRY(tfo_model_load(request->path, &options, &model));
  TfoError *error = tfo_model_print_plan(model, request->signature, batch, shapes, file);
  tfo_model_free(model);
  return error;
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

TfoError *show_plan(const PlanRequest *request, bool json) {
  char *text = NULL;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  if (!file) return cli_no_memory();
  TfoInputShapes shapes;
  TfoError *error = shapes_read(request->shapes, &shapes);
  if (!error) error = write_plan(request, shapes, file);
  if (fclose(file) != 0 && !error) error = cli_no_memory();
  if (!error) error = print_lines(text, json);
  shapes_free(shapes);
  free(text);
  return error;
}
