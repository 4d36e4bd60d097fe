/* A TPUEmbeddingConfiguration, checked. */
#ifndef PLUGIN_CONFIG_H
#define PLUGIN_CONFIG_H

#include "embedding.pb-c.h"
#include "math/table.h"

enum { MAX_INPUT_RANK = 16, NO_TAG = -1 };

/* With the message's values. */
typedef enum Mode { MODE_UNSPECIFIED, MODE_INFERENCE, MODE_TRAINING, MODE_BACKWARD } Mode;

typedef struct TableConfig {
  const char *name;
  Table table;     /* config_parse gives it no planes */
  size_t features; /* the rows that each example has in its output, without feature descriptors */
  bool trainable;  /* it has an optimizer and a learning rate */
  float rate;
  int tag; /* which of Send's learning rates replaces `rate`, or NO_TAG */
} TableConfig;

/* A result of Recv: that of a feature descriptor or, without those, of a table. */
typedef struct OutputConfig {
  const char *name; /* of the feature, or "" */
  size_t table;
  size_t rows; /* the product of `shape` */
  size_t rank;
  int32_t shape[MAX_INPUT_RANK]; /* without the table's width */
} OutputConfig;

typedef struct Config {
  Pb__EmbeddingConfig *message; /* holds the names */
  TableConfig *tables;
  size_t table_count;
  OutputConfig *outputs;
  size_t output_count;
  size_t rate_count; /* how many learning rates Send takes */
  Mode mode;
  bool by_feature; /* it has feature descriptors */
  bool pipelined;
  bool shards_by_modulo;
} Config;

/* The config is zeroed before, and is freed whether or not this succeeds. */
bool config_parse(Config *config, ProtobufCBinaryData bytes, Fault *fault);
void config_free(Config *config);

/* Whether both have tables and outputs of the same shapes. */
bool config_same_layout(const Config *a, const Config *b);

/* An output's whole shape. Returns its rank. */
int config_output_dims(const Config *config, size_t output, int64_t dims[MAX_INPUT_RANK + 1]);

/* Fills in the table's optimizer and learning rate. `message` may be NULL. */
bool optimizer_parse(TableConfig *table, const Pb__EmbeddingOptimizer *message, Fault *fault);

/* Refuses a message that has a field which is not declared; `what` names the message. */
bool check_fields_known(const ProtobufCMessage *message, const char *what, Fault *fault);

/* The option is named as in the message. */
#define fault_unimplemented(fault, option) \
  fault_set(fault, FAULT_UNIMPLEMENTED, "%s is not implemented on the CPU", option)

#endif
