// The C interface on the device that the argument names: queues and errors here, and operations beside it.
#include <pthread.h>
#include <stdlib.h>

#include "c_support.h"

enum { arena_bytes = 1 << 16, skipped = 77 };

smalti_queue* q = nullptr;
static smalti_memory* arena = nullptr;
static int failures = 0;

void* place(const void* values, size_t bytes) {
  static size_t used = 0;
  char* start = (char*)smalti_memory_data(arena) + used;
  used += (bytes + 15) / 16 * 16;
  if (used > arena_bytes) abort();
  return memcpy(start, values, bytes);
}

void expect(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  printf("%s:%d: failed: %s\n  last error: %s\n", file, line, text, smalti_last_error());
  ++failures;
}

int are_close(const double* found, const double* expected, size_t count) {
  int close = smalti_queue_wait(q) == SMALTI_SUCCESS;
  for (size_t i = 0; i < count; ++i) close = close && fabs(found[i] - expected[i]) <= 1e-12;
  return close;
}

static void test_devices() {
  smalti_device first, own;
  smalti_library library;
  int count = 0;
  void* stream = nullptr;
  SUCCEEDS(smalti_devices(1, &first, &count));
  EXPECT(count >= 1 && first.kind == SMALTI_DEVICE_CPU && strlen(first.name) > 0);
  SUCCEEDS(smalti_library_info(&library));
  EXPECT(strncmp(library.back_ends, "cpu", 3) == 0 && strchr(library.version, '.') != nullptr);

  smalti_queue* other = nullptr;
  SUCCEEDS(smalti_queue_device(q, &own));
  if (own.kind == SMALTI_DEVICE_CUDA) {
    SUCCEEDS(smalti_queue_cuda_stream(q, &stream));
    SUCCEEDS(smalti_queue_borrow(stream, &other));
  } else {
    FAILS(smalti_queue_cuda_stream(q, &stream), SMALTI_INVALID_ARGUMENT, "only a CUDA queue");
    SUCCEEDS(smalti_queue_cpu(3, &other));
    EXPECT(smalti_queue_device(other, &own) == SMALTI_SUCCESS && own.units == 3);
  }
  smalti_event* event = nullptr;
  int done = 0;
  SUCCEEDS(smalti_event_create(q, &event));
  SUCCEEDS(smalti_queue_wait_for(other, event));
  SUCCEEDS(smalti_event_wait(event));
  EXPECT(smalti_event_done(event, &done) == SMALTI_SUCCESS && done);
  smalti_event_destroy(&event);
  smalti_queue_destroy(&other);
  EXPECT(other == nullptr);
  smalti_queue_destroy(&other);

  FAILS(smalti_queue_named("abacus", 0, &other), SMALTI_INVALID_ARGUMENT, "abacus");
  FAILS(smalti_queue_named(nullptr, 0, &other), SMALTI_INVALID_ARGUMENT, "the device is null");
  EXPECT(smalti_queue_cuda(4096, &other) != SMALTI_SUCCESS && other == nullptr);
  FAILS(smalti_queue_cpu(1, nullptr), SMALTI_INVALID_ARGUMENT, "null");
  FAILS(smalti_queue_wait(nullptr), SMALTI_INVALID_ARGUMENT, "the queue is null");
}

static void test_memory() {
  smalti_memory* memory = nullptr;
  double from[] = {1, 2, 3, 4}, back[4] = {0};
  FAILS(smalti_memory_create(q, SMALTI_DEVICE_MEMORY, -1, &memory), SMALTI_INVALID_ARGUMENT, "-1");
  EXPECT(smalti_memory_create(q, SMALTI_DEVICE_MEMORY, INT64_C(1) << 60, &memory) == SMALTI_OUT_OF_MEMORY);
  SUCCEEDS(smalti_memory_create(q, SMALTI_DEVICE_MEMORY, sizeof from, &memory));
  const smalti_array there = matrix(smalti_memory_data(memory), 2, 2);
  SUCCEEDS(smalti_transfer(q, matrix(from, 2, 2), there));
  SUCCEEDS(smalti_scale(q, smalti_real(2), there));
  SUCCEEDS(smalti_transfer(q, there, matrix(back, 2, 2)));
  HOLDS(back, 2, 4, 6, 8);
  FAILS(smalti_transfer(q, smalti_transposed(there), matrix(back, 2, 2)), SMALTI_INVALID_ARGUMENT, "packed");
  FAILS(smalti_transfer(q, there, matrix(back, 2, 1)), SMALTI_INVALID_ARGUMENT, "to has 1 columns");
  smalti_memory_destroy(&memory);
}

static int double_it(smalti_queue* on, void* x) { return smalti_scale(on, smalti_real(2), vector(x, 1)); }
static int give_up(smalti_queue* on, void* x) { return double_it(on, x) + 7; }

static void test_recording() {
  double* x = DOUBLES(1);
  smalti_recording* recording = nullptr;
  FAILS(smalti_record(q, give_up, x, &recording), SMALTI_CALLBACK_FAILED, "returned 7");
  FAILS(smalti_record(q, nullptr, x, &recording), SMALTI_INVALID_ARGUMENT, "calls is null");
  SUCCEEDS(smalti_record(q, double_it, x, &recording));
  HOLDS(x, 1);
  SUCCEEDS(smalti_replay(recording));
  SUCCEEDS(smalti_replay(recording));
  HOLDS(x, 4);
  smalti_recording_destroy(&recording);
}

static void* fail_elsewhere(void* unused) {
  EXPECT(strlen(smalti_last_error()) == 0);
  FAILS(smalti_replay(nullptr), SMALTI_INVALID_ARGUMENT, "the recording");
  return unused;
}

static void test_each_thread_has_its_message() {
  pthread_t thread;
  FAILS(smalti_event_wait(nullptr), SMALTI_INVALID_ARGUMENT, "the event");
  EXPECT(pthread_create(&thread, nullptr, fail_elsewhere, nullptr) == 0 &&
         pthread_join(thread, nullptr) == 0);
  EXPECT(strstr(smalti_last_error(), "the event") != nullptr);
}

int main(int argc, char** argv) {
  const char* device = argc > 1 ? argv[1] : "cpu";
  if (smalti_queue_named(device, 0, &q) != SMALTI_SUCCESS) {
    const char* demanded = getenv("SMALTI_DEVICE");
    printf("%s\n", smalti_last_error());
    return demanded != nullptr && strncmp(demanded, device, strlen(device)) == 0 ? 1 : skipped;
  }
  if (smalti_memory_create(q, SMALTI_PINNED_MEMORY, arena_bytes, &arena) != SMALTI_SUCCESS) return 1;
  test_devices();
  test_memory();
  test_recording();
  test_each_thread_has_its_message();
  test_dense();
  test_sparse();
  smalti_queue_destroy(&q);
  smalti_memory_destroy(&arena);
  printf("%d checks failed on %s\n", failures, device);
  return failures == 0 ? 0 : 1;
}
