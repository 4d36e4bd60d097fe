// Building through TensorFlow's C++ API. run.py compiles it, against the Python package's headers.
#include "tensorflow/cc/framework/scope.h"
#include "tensorflow/cc/ops/standard_ops.h"
#include "worker.h"

namespace ops = tensorflow::ops;

static Sample build(long count) {
  double start = now();
  auto scope = tensorflow::Scope::NewRootScope();
  tensorflow::Output x =
      ops::Placeholder(scope, tensorflow::DT_FLOAT, ops::Placeholder::Shape({WIDTH}));
  tensorflow::Output y = x;
  for (long i = 0; i < count; i++) y = ops::AddV2(scope, y, x);
  return {now() - start, scope.ok() ? static_cast<double>(scope.graph()->num_op_nodes()) : 0};
}

int main(int argc, char **argv) {
  const Work works[] = {{"build", nullptr, build}, {nullptr, nullptr, nullptr}};
  return serve(works, argc, argv);
}
