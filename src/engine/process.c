#include "engine/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "engine/empty_slices.h"
#include "engine/imports.h"
#include "engine/inherited.h"
#include "engine/letter_case.h"
#include "engine/threads.h"
#include "engine/version_check.h"

static atomic_bool engine_started;
static atomic_bool forked;

static void before_fork(void) {
  if (!engine_started) threads_await_idle();
}

static void note_fork(void) {
  forked = engine_started;
  threads_forget();
}

/* The engine's threads may be at work when the program exits, and would crash if its static objects
 * were destroyed under them. So they never are, while all else that exit does still happens.
 *
 * Exit calls the handlers that were registered while the program ran; the engine's are dropped as
 * it registers them. Then it finalises the libraries, this one before the engine, whose turn is
 * skipped. What remains is what libraries registered as they loaded and have not finalised: first
 * end_exit, and then the engine's destructors, which it cuts off. */
static bool skips_destructors;
static bool can_end_exit;

void finalize_library(void *library) __asm__("__cxa_finalize");

static int drop_destructor(void (*destroy)(void *), void *object, void *library) {
  (void)destroy, (void)object, (void)library;
  return 0;
}

static void finalize_engine(void *library) {
  if (!skips_destructors) finalize_library(library);
}

/* If this library was loaded by dlopen, this comes before the libraries are finalised. */
static void end_exit(int status, void *unused) {
  (void)unused;
  can_end_exit = false;
  if (!skips_destructors) return;
  fcloseall(); /* flushes as exit does, without waiting for a thread that is reading */
  _exit(status);
}

__attribute__((destructor)) static void note_exit(void) {
  skips_destructors = engine_started && can_end_exit;
}

static void redirect_engine(void) {
  enum { FIXED = 3 };
  Redirect redirects[FIXED + INHERITED_REDIRECTS + EMPTY_SLICE_REDIRECTS + LETTER_CASE_REDIRECTS] =
      {{"pthread_create", (void (*)(void))threads_create},
       {"__cxa_atexit", (void (*)(void))drop_destructor},
       {"__cxa_finalize", (void (*)(void))finalize_engine}};
  size_t count = FIXED + inherited_redirects(redirects + FIXED);
  count += empty_slice_redirects(redirects + count);
  imports_redirect(redirects, count + letter_case_redirects(redirects + count));
}

__attribute__((constructor)) static void prepare_process(void) {
  redirect_engine();
  pthread_atfork(before_fork, NULL, note_fork);
  can_end_exit = on_exit(end_exit, NULL) == 0;
}

bool process_has_forked(void) { return atomic_load_explicit(&forked, memory_order_relaxed); }

TfoError *process_claim_engine(void) {
  if (process_has_forked())
    return error_new(TFO_FAILED_PRECONDITION,
                     "the engine's threads do not survive fork: fork before the first session or "
                     "eager scope is made, or call exec in the child");
  if (!engine_started) TRY(engine_check_version());
  engine_started = true;
  return NULL;
}
