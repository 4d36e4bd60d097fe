#include <tfops/engine.h>
#include <tfops/tfops.h>

#include <iostream>

int main() {
  TfoScope *s = tfo_scope_new();
  std::cout << TF_OperationOpType(tfo_engine_op(tfo_neg(s, tfo_f32(s, 1), .name = "y").op));
  tfo_scope_free(s);
}
