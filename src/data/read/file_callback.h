/* A callback that makes a source runs once for each file, and so do the maps that it builds. For
 * small files the engine spends more on handing them to its pool, and on optimising them anew for
 * each pass, than on the work. */
#ifndef DATA_READ_FILE_CALLBACK_H
#define DATA_READ_FILE_CALLBACK_H

#include <tfops/function.h>

/* Takes the callback of any step, with its body built but still open. If it is such a callback, and
 * would gain nothing from the pool or the optimiser, it will run as data_run_on_reader says. */
void file_callback_tune(TfoFunction *callback);

#endif
