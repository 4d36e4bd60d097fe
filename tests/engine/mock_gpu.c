/* A device plug-in that poses as two GPUs, in host memory. It brings no kernels, so it has only
 * those that the engine gives every device. libtensorflow ships no header for the interface: the
 * structs here have its layout, with names for just the fields that are used. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/tf_status.h>

enum { DEVICES = 2, ALIGNMENT = 256, MEMORY_BYTES = 1 << 26, EVENT_COMPLETE = 3 };

typedef void (*Function)(void);
#define FUNCTION(name) ((Function)(name))

/* Every struct starts so. */
typedef struct Head {
  size_t size;
  void *extension;
} Head;

typedef struct Table {
  Head head;
  Function functions[];
} Table;

typedef struct Memory {
  Head head;
  void *bytes;
  uint64_t size;
  uint64_t payload;
} Memory;

typedef struct Device {
  Head head;
  int32_t ordinal;
  const void *details[4];
} Device;

typedef struct DeviceRequest {
  Head head;
  int32_t ordinal;
  Device *device;
} DeviceRequest;

typedef struct TableRequest {
  Head head;
  Table *table;
} TableRequest;

typedef struct Platform {
  Head head;
  const char *name;
  const char *type;
  bool has_unified_memory;
  bool pools_memory;
  bool grows_memory;
} Platform;

typedef struct Registration {
  Head head;
  int32_t version[3];
  Platform *platform;
  Table *functions;
  Function destroy[2];
} Registration;

/* Positions in the table of an executor's functions. */
enum {
  ALLOCATE,
  DEALLOCATE,
  ALLOCATE_ON_HOST,
  DEALLOCATE_ON_HOST,
  ALLOCATOR_STATISTICS = 6,
  MEMORY_USAGE,
  EVENT_STATUS = 14,
  COPY_TO_HOST = 21,
  COPY_FROM_HOST,
  COPY_WITHIN,
  CALL_BACK = 33,
  EXECUTOR_FUNCTIONS
};

/* The same for a platform's. */
enum {
  COUNT_DEVICES,
  CREATE_DEVICE,
  CREATE_DEVICE_FUNCTIONS = 3,
  CREATE_EXECUTOR = 5,
  CREATE_TIMER_FUNCTIONS = 7,
  PLATFORM_FUNCTIONS = 9
};

/* All work is done at once, so there is nothing to do for streams, events and timers. */
static void idle(void) {}

static void fill_with_idle(Table *table, size_t count) {
  table->head.size = sizeof *table + count * sizeof(Function);
  for (size_t i = 0; i < count; i++) table->functions[i] = idle;
}

static void *allocate_on_host(Device *device, uint64_t size) {
  return aligned_alloc(ALIGNMENT, size + -size % ALIGNMENT);
}

static void deallocate_on_host(Device *device, void *bytes) { free(bytes); }

static void allocate(Device *device, uint64_t size, int64_t space, Memory *memory) {
  *memory = (Memory){{sizeof *memory, NULL}, allocate_on_host(device, size), size, 0};
}

static void deallocate(Device *device, Memory *memory) { free(memory->bytes); }
static bool has_statistics(void) { return false; }
static int event_status(void) { return EVENT_COMPLETE; }

static bool memory_usage(Device *device, int64_t *unused, int64_t *total) {
  *unused = *total = MEMORY_BYTES;
  return true;
}

static void copy_to_host(Device *device, void *stream, void *to, Memory *from, uint64_t size) {
  memcpy(to, from->bytes, size);
}

static void copy_from_host(Device *device, void *stream, Memory *to, void *from, uint64_t size) {
  memcpy(to->bytes, from, size);
}

static void copy_within(Device *device, void *stream, Memory *to, Memory *from, uint64_t size) {
  memcpy(to->bytes, from->bytes, size);
}

static bool call_back(Device *device, void *stream, void (*call)(void *, TF_Status *), void *user) {
  TF_Status *status = TF_NewStatus();
  call(user, status);
  TF_DeleteStatus(status);
  return true;
}

static void create_executor(Platform *platform, TableRequest *request) {
  Function *functions = request->table->functions;
  fill_with_idle(request->table, EXECUTOR_FUNCTIONS);
  functions[ALLOCATE] = FUNCTION(allocate);
  functions[DEALLOCATE] = FUNCTION(deallocate);
  functions[ALLOCATE_ON_HOST] = FUNCTION(allocate_on_host);
  functions[DEALLOCATE_ON_HOST] = FUNCTION(deallocate_on_host);
  functions[ALLOCATOR_STATISTICS] = FUNCTION(has_statistics);
  functions[MEMORY_USAGE] = FUNCTION(memory_usage);
  functions[EVENT_STATUS] = FUNCTION(event_status);
  functions[COPY_TO_HOST] = FUNCTION(copy_to_host);
  functions[COPY_FROM_HOST] = FUNCTION(copy_from_host);
  functions[COPY_WITHIN] = FUNCTION(copy_within);
  functions[CALL_BACK] = FUNCTION(call_back);
}

static void count_devices(Platform *platform, int *count) { *count = DEVICES; }

static void create_device(Platform *platform, DeviceRequest *request) {
  *request->device = (Device){.head.size = sizeof(Device), .ordinal = request->ordinal};
}

static void create_device_functions(Platform *platform, TableRequest *request) {
  fill_with_idle(request->table, 0);
}

static void create_timer_functions(Platform *platform, Table *table) { fill_with_idle(table, 1); }

/* NOLINTNEXTLINE(readability-identifier-naming): the engine looks for this name */
__attribute__((visibility("default"))) void SE_InitPlugin(Registration *registration) {
  *registration->platform = (Platform){{sizeof(Platform), NULL}, "MOCK", "GPU", false, true, false};
  Function *functions = registration->functions->functions;
  fill_with_idle(registration->functions, PLATFORM_FUNCTIONS);
  functions[COUNT_DEVICES] = FUNCTION(count_devices);
  functions[CREATE_DEVICE] = FUNCTION(create_device);
  functions[CREATE_DEVICE_FUNCTIONS] = FUNCTION(create_device_functions);
  functions[CREATE_EXECUTOR] = FUNCTION(create_executor);
  functions[CREATE_TIMER_FUNCTIONS] = FUNCTION(create_timer_functions);
  registration->destroy[0] = registration->destroy[1] = idle;
}
