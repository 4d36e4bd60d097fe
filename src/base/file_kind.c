#include "base/file_kind.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"

enum { START_SIZE = 512 };

#define THROUGH_ONNX "convert that to a SavedModel with onnx2tf"
#define UNPACK "unpack it, and give the model that is in it"

static const FileKind
    lfs_pointer = {KIND_STAND_IN, "a Git LFS pointer", "fetch the file with `git lfs pull`"},
    web_page = {KIND_WRAPPER, "a web page", "download the raw file, and not the page about it"},
    tflite = {KIND_MODEL, "a TensorFlow Lite model",
              "give the SavedModel that it was made from, or convert it with "
              "`python -m tf2onnx.convert --tflite`, and then " THROUGH_ONNX},
    onnx = {KIND_MODEL, "an ONNX model", "convert it to a SavedModel with onnx2tf"},
    onnx_runtime = {KIND_MODEL, "a model in ONNX Runtime's format",
                    "find the .onnx file that it was made from, and " THROUGH_ONNX},
    pytorch = {KIND_MODEL, "a PyTorch file",
               "write the model with torch.onnx.export, and " THROUGH_ONNX
               "; or save its weights as safetensors, for tfo_weights_load"},
    pickle = {KIND_MODEL, "a Python pickle, as PyTorch and scikit-learn write",
              "load it in Python, write the model as ONNX, and " THROUGH_ONNX},
    keras = {KIND_MODEL, "a Keras model in the .keras format", EXPORT_ADVICE},
    hdf5 = {KIND_MODEL, "an HDF5 file, such as Keras's .h5", EXPORT_ADVICE},
    json = {KIND_MODEL, "JSON, such as a model of TensorFlow.js or the layers of a Keras model",
            "load it as a Keras model, and then " EXPORT_ADVICE},
    core_ml = {KIND_MODEL, "a Core ML model",
               "write it as ONNX with onnxmltools, and " THROUGH_ONNX},
    caffe = {KIND_MODEL, "a Caffe model", "write it as ONNX with caffe2onnx, and " THROUGH_ONNX},
    gguf =
        {KIND_WEIGHTS, "a GGUF file, which holds weights and no graph",
         "build the model in C, and give tfo_weights_load the safetensors that it was made from"},
    safetensors = {KIND_WEIGHTS, "a safetensors file, which holds weights and no graph",
                   "build the model in C, and use tfo_weights_load"},
    npz = {KIND_WEIGHTS, "a NumPy .npz file, which holds arrays and no graph",
           "build the model in C, and use tfo_weights_load"},
    npy = {KIND_WEIGHTS, "a NumPy .npy file, which holds one array", "read it with tfo_npy_load"},
    zip = {KIND_WRAPPER, "a zip archive", UNPACK "; for a .keras file, " EXPORT_ADVICE},
    tar = {KIND_WRAPPER, "a tar archive", UNPACK},
    compressed = {KIND_WRAPPER, "a compressed file or archive", UNPACK},
    utf16 = {KIND_WRAPPER, "text in UTF-16", "save it as UTF-8"};

typedef struct Mark {
  const FileKind *kind;
  size_t offset;
  const char *bytes;
  size_t size;
  const char *nearby; /* text that is somewhere in the file's start too, or NULL */
} Mark;

#define AT(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define ZIP AT(0, "PK\3\4")

/* The first that fits counts. A zip archive's start has the name of its first member. */
static const Mark marks[] = {
    {&lfs_pointer, AT(0, "version https://git-lfs"), NULL},
    {&tflite, AT(4, "TFL3"), NULL},
    {&onnx_runtime, AT(4, "ORTM"), NULL},
    {&pytorch, AT(4, "ET12"), NULL},
    {&pytorch, ZIP, "/data.pkl"},
    {&pytorch, ZIP, "/data/"},
    {&pytorch, ZIP, "/version"},
    {&keras, ZIP, "metadata.json"},
    {&npz, ZIP, ".npy"},
    {&zip, ZIP, NULL},
    {&pytorch, AT(0, "\x80\2\x8a\n\x6c\xfc\x9c\x46"), NULL},
    {&safetensors, AT(4, "\0\0\0\0{"), NULL},
    {&pickle, AT(0, "\x80\2"), NULL},
    {&pickle, AT(0, "\x80\3"), NULL},
    {&pickle, AT(0, "\x80\4"), NULL},
    {&pickle, AT(0, "\x80\5"), NULL},
    {&hdf5, AT(0, "\x89HDF"), NULL},
    {&gguf, AT(0, "GGUF"), NULL},
    {&npy, AT(0, "\x93NUMPY"), NULL},
    {&tar, AT(257, "ustar\0"), NULL},
    {&tar, AT(257, "ustar  \0"), NULL},
    {&compressed, AT(0, "\x1f\x8b"), NULL},
    {&compressed, AT(0, "BZh"), NULL},
    {&compressed, AT(0, "\3757zXZ"), NULL},
    {&compressed, AT(0, "\x28\xb5\x2f\xfd"), NULL},
    {&compressed, AT(0, "7z\xbc\xaf"), NULL},
    {&compressed, AT(0, "Rar!"), NULL},
    {&json, AT(0, "{"), "\":"},
    {&utf16, AT(0, "\xff\xfe"), NULL},
    {&utf16, AT(0, "\xfe\xff"), NULL},
};

/* Protobuf messages, which have no mark of their own. */
static const struct {
  const FileKind *kind;
  const char *ending;
} endings[] = {{&core_ml, ".mlmodel"}, {&caffe, ".caffemodel"}, {&onnx, ".onnx"}};

static bool fits(const Mark *mark, TfoBytes start) {
  return start.size >= mark->offset + mark->size &&
         memcmp((const char *)start.data + mark->offset, mark->bytes, mark->size) == 0 &&
         (!mark->nearby || memmem(start.data, start.size, mark->nearby, strlen(mark->nearby)));
}

/* ONNX and a SavedModel both begin with the number of their format, which is 1 for a SavedModel. */
static bool is_onnx(TfoBytes start) {
  enum { FIRST_FIELD = 8, OLDEST = 3, LATEST = 31 };
  const unsigned char *bytes = start.data;
  return start.size > 2 && bytes[0] == FIRST_FIELD && bytes[1] >= OLDEST && bytes[1] <= LATEST;
}

/* A graph may hold a page too, as a constant, but never begins with one. */
static bool is_web_page(TfoBytes start) {
  char text[START_SIZE + 1] = "";
  memcpy(text, start.data, start.size);
  const char *tag = text + strspn(text, " \t\r\n\xef\xbb\xbf");
  return strncasecmp(tag, "<!doctype html", strlen("<!doctype html")) == 0 ||
         strncasecmp(tag, "<html", strlen("<html")) == 0;
}

const FileKind *file_kind(TfoBytes start) {
  if (!start.size) return NULL;
  if (start.size > START_SIZE) start.size = START_SIZE;
  for (size_t i = 0; i < COUNT_OF(marks); i++)
    if (fits(&marks[i], start)) return marks[i].kind;
  if (is_web_page(start)) return &web_page;
  return is_onnx(start) ? &onnx : NULL;
}

const FileKind *file_kind_at(const char *path) {
  char start[START_SIZE];
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return NULL;
  ssize_t size = pread(file, start, sizeof start, 0);
  close(file);
  if (size <= 0) return NULL;
  const FileKind *kind = file_kind((TfoBytes){start, size});
  for (size_t i = 0; (!kind || kind == &onnx) && i < COUNT_OF(endings); i++)
    if (path_ends_with(path, endings[i].ending)) return endings[i].kind;
  return kind;
}

const char *file_kind_weights_advice(const FileKind *kind) {
  if (kind == &pytorch || kind == &pickle)
    return "in Python, write its tensors with safetensors.torch.save_file or numpy.savez";
  if (kind == &keras || kind == &hdf5)
    return "in Python, use numpy.savez(path, **{w.path: w.numpy() for w in model.weights})";
  if (kind == &tar || kind == &compressed || kind == &zip) return "unpack it first";
  bool suits = kind == &npy || kind == &web_page || kind == &utf16;
  return suits ? kind->advice : NULL;
}

static TfoError *describe(TfoCode code, const FileKind *kind, const char *name) {
  return error_new(code, "%s is %s; %s", name, kind->what, kind->advice);
}

TfoError *file_kind_error(const FileKind *kind, const char *name) {
  return kind ? describe(TFO_INVALID_ARGUMENT, kind, name) : NULL;
}

TfoError *stand_in_error(const char *name) { return describe(TFO_DATA_LOSS, &lfs_pointer, name); }

bool error_names_stand_in(const TfoError *error) {
  return strstr(tfo_error_message(error), lfs_pointer.advice);
}

TfoError *file_refuse_stand_in(const char *path) {
  return kind_is_stand_in(file_kind_at(path)) ? stand_in_error(path) : NULL;
}
