#include "graph/deep.h"

#include <pthread.h>

#include "graph.pb-c.h"
#include "graph/scope.h"

void on_a_small_stack(void *(*run)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  assert_int_equal(pthread_attr_setstacksize(&attributes, SMALL_STACK), 0);
  assert_int_equal(pthread_create(&thread, &attributes, run, argument), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
}

TfoOutput chain_of_sums(TfoScope *scope, TfoOutput x, TfoOutput one, int length) {
  for (int i = 0; i < length; i++) x = tfo_add_v2(scope, x, one);
  return x;
}

static void negate_or_call(TfoScope *s, TfoOutputs args, void *inner) {
  tfo_function_return(
      s, inner ? tfo_function_call(s, inner, args) : TFO_OUTPUTS(tfo_neg(s, args.data[0])));
}

TfoFunction *nested_negation(TfoScope *scope, int depth) {
  TfoFunction *function = NULL;
  for (int i = 0; i < depth; i++)
    function =
        tfo_function(scope, "level", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), negate_or_call, function);
  return function;
}

TfoFunction *import_recursive_function(TfoScope *scope) {
  Pb__OpDef__Arg x = PB__OP_DEF__ARG__INIT;
  x.name = "x";
  x.has_type = true;
  x.type = TFO_FLOAT;
  Pb__OpDef__Arg y = x;
  y.name = "y";
  Pb__OpDef signature = PB__OP_DEF__INIT;
  signature.name = "again";
  signature.n_input_arg = signature.n_output_arg = 1;
  signature.input_arg = (Pb__OpDef__Arg *[]){&x};
  signature.output_arg = (Pb__OpDef__Arg *[]){&y};

  Pb__NodeDef call = PB__NODE_DEF__INIT;
  call.name = "call";
  call.op = "again";
  call.n_input = 1;
  call.input = (char *[]){"x"};
  Pb__FunctionDef__NamePair result = PB__FUNCTION_DEF__NAME_PAIR__INIT;
  result.key = "y";
  result.value = "call:y:0";
  Pb__FunctionDef function = PB__FUNCTION_DEF__INIT;
  function.signature = &signature;
  function.n_node_def = function.n_ret = 1;
  function.node_def = (Pb__NodeDef *[]){&call};
  function.ret = (Pb__FunctionDef__NamePair *[]){&result};

  Pb__FunctionLibrary library = PB__FUNCTION_LIBRARY__INIT;
  library.n_function = 1;
  library.function = (Pb__FunctionDef *[]){&function};
  Pb__GraphDef graph = PB__GRAPH_DEF__INIT;
  graph.library = &library;
  graph.has_versions = true;
  uint8_t bytes[256];
  assert_ok(tfo_graph_load_bytes(scope, (TfoBytes){bytes, pb__graph_def__pack(&graph, bytes)}));
  return scope_find_function(scope, "again");
}
