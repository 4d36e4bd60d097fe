/* tfops: TensorFlow for C programmers. This header includes all the others but engine.h. */
#ifndef TFOPS_TFOPS_H
#define TFOPS_TFOPS_H

#include <tfops/attr.h>
#include <tfops/call.h>
#include <tfops/checkpoint.h>
#include <tfops/cluster.h>
#include <tfops/compile.h>
#include <tfops/constant.h>
#include <tfops/data.h>
#include <tfops/data_iterator.h>
#include <tfops/data_steps.h>
#include <tfops/data_text.h>
#include <tfops/eager.h>
#include <tfops/embedding.h>
#include <tfops/error.h>
#include <tfops/example.h>
#include <tfops/flow.h>
#include <tfops/flow_array.h>
#include <tfops/function.h>
#include <tfops/gradients.h>
#include <tfops/graph.h>
#include <tfops/library.h>
#include <tfops/listing.h>
#include <tfops/log.h>
#include <tfops/model.h>
#include <tfops/npy.h>
#include <tfops/op.h>
#include <tfops/ops.h>
#include <tfops/optimizer.h>
#include <tfops/random.h>
#include <tfops/record.h>
#include <tfops/scope.h>
#include <tfops/session.h>
#include <tfops/snapshot.h>
#include <tfops/source_lines.h>
#include <tfops/sparse.h>
#include <tfops/tensor.h>
#include <tfops/types.h>
#include <tfops/value.h>
#include <tfops/var.h>
#include <tfops/xla.h>

#endif
