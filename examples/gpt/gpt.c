/* Learns the bytes of a text file with a small GPT, and then goes on from a prompt. With a FOLDER
 * it saves there, and resumes. An epoch is 100 steps. gpt.py is the same in Keras. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tfops/tfops.h>

TFO_LOG_QUIET_AT_START;

enum { SYMBOLS = 256, CONTEXT = 64, WIDTH = 96, HEADS = 4, BLOCKS = 2 };
enum { BATCH = 16, EPOCH_STEPS = 100, GENERATED = 400 };

static void check(TfoError *error) {
  if (error) errx(EXIT_FAILURE, "%s", tfo_error_message(error));
}

/* A batch of random stretches of the text, and the same stretches one byte later. */
static void draw_batch(TfoScope *s, TfoOutputs element, void *text) {
  (void)element;
  TfoOutput bytes = *(TfoOutput *)text, zero = tfo_i32(s, 0);
  TfoOutput limit = tfo_sub_scalar(s, tfo_dim(s, bytes, 0), CONTEXT);
  TfoOutput shape = tfo_i32s(s, TFO_INTS(BATCH, 1));
  TfoOutput starts = tfo_stateless_random_uniform_int(s, shape, tfo_random_seed(s), zero, limit);
  TfoOutput places = tfo_add_v2(s, starts, tfo_range(s, zero, tfo_i32(s, CONTEXT), tfo_i32(s, 1)));
  TfoOutput ids = tfo_cast(s, tfo_gather(s, bytes, places), TFO_INT32);
  TfoOutput next = tfo_cast(s, tfo_gather(s, bytes, tfo_add_scalar(s, places, 1)), TFO_INT32);
  tfo_function_return(s, TFO_OUTPUTS(ids, next));
}

static TfoOutput block(TfoScope *s, TfoOutput x) {
  TfoOutput h = tfo_nn_layer_norm(s, "norm1", x);
  h = tfo_nn_attention(s, "attention", h, h, HEADS, WIDTH / HEADS, .causal = true);
  x = tfo_add_v2(s, x, h);
  h = tfo_nn_gelu(s, tfo_nn_dense(s, "up", tfo_nn_layer_norm(s, "norm2", x), 4 * WIDTH));
  return tfo_add_v2(s, x, tfo_nn_dropout(s, tfo_nn_dense(s, "down", h, WIDTH), .1F));
}

static void model(TfoScope *s, TfoOutputs batch, void *user) {
  (void)user;
  TfoOutput ids = batch.data[0], next = batch.data[1], one = tfo_i32(s, 1);
  TfoOutput length = tfo_dim(s, ids, 1), places = tfo_range(s, tfo_i32(s, 0), length, one);
  TfoOutput x = tfo_add_v2(s, tfo_nn_embedding(s, "symbols", ids, SYMBOLS, WIDTH),
                           tfo_nn_embedding(s, "places", places, CONTEXT, WIDTH));
  for (char name[] = "block0"; name[5] < '0' + BLOCKS; name[5]++)
    x = block(tfo_scope_sub(s, name), x);
  TfoOutput logits = tfo_nn_dense(s, "head", tfo_nn_layer_norm(s, "norm", x), SYMBOLS);
  TfoOutput loss = tfo_loss_sparse_categorical_crossentropy(s, next, logits, .from_logits = true);
  tfo_trainer_loss(s, loss);

  TfoOutput last = tfo_gather_v2(s, logits, tfo_sub(s, length, one), one);
  TfoOutput cooled = tfo_div_scalar(s, last, .7);
  tfo_trainer_output(s, "drawn", tfo_stateless_multinomial(s, cooled, one, tfo_random_seed(s)));
}

static void generate(TfoTrainer *trainer, const char *prompt) {
  int32_t ids[CONTEXT + GENERATED], count = 0;
  const char *end = prompt + strlen(prompt);
  for (const char *c = end - prompt > CONTEXT ? end - CONTEXT : prompt; c < end; c++)
    ids[count++] = (unsigned char)*c;
  fputs(prompt, stdout);
  for (int i = 0; i < GENERATED; i++, count++) {
    int length = count < CONTEXT ? count : CONTEXT;
    TfoTensor *seen, *drawn;
    check(tfo_tensor_new(TFO_INT32, TFO_SHAPE(1, length), ids + count - length, &seen));
    check(tfo_trainer_call(trainer, TFO_TENSORS(seen), TFO_STRINGS("drawn"), &drawn));
    ids[count] = putchar((int)tfo_tensor_number(drawn, 0));
    tfo_tensor_free(seen);
    tfo_tensor_free(drawn);
  }
  putchar('\n');
}

int main(int argc, char **argv) {
  char *rest = "";
  long epochs = argc > 2 ? strtol(argv[2], &rest, 10) : 10;
  if (argc < 2 || argc > 5 || *rest || epochs < 1 || epochs > 1000000 || (argc > 3 && !*argv[3]))
    errx(2, "usage: gpt TEXT_FILE [EPOCHS [PROMPT [FOLDER]]]");
  struct stat file;
  if (stat(argv[1], &file) != 0) err(EXIT_FAILURE, "%s", argv[1]);
  if (file.st_size <= CONTEXT) errx(EXIT_FAILURE, "%s needs over %d bytes", argv[1], CONTEXT);

  TfoScope *s = tfo_scope_new();
  TfoOutput text = tfo_decode_raw(s, tfo_read_file(s, tfo_str(s, argv[1])), TFO_UINT8);
  TfoData *data = tfo_data_map(s, tfo_data_range(s, 0, EPOCH_STEPS, 1), draw_batch, &text);
  TfoOptimizer *adam = tfo_optimizer_new(s, TFO_ADAMW, .clip_global_norm = 1);
  TfoOutput rate = tfo_schedule_cosine(s, tfo_optimizer_steps(adam), 5e-3, epochs * EPOCH_STEPS);
  TfoTrainer *trainer;
  check(tfo_trainer_new(s, data, model, NULL, &trainer, .optimizer = adam, .learning_rate = rate));
  check(tfo_trainer_fit(trainer, .epochs = epochs, .folder = argc > 4 ? argv[4] : NULL));
  generate(trainer, argc > 3 ? argv[3] : "\n");
  tfo_trainer_free(trainer);
  tfo_scope_free(s);
}
