/* Asks for automatic dumps. Runs on the program's threads; signal-safe. */
#ifndef PROF_RECORD_TRIGGER_H
#define PROF_RECORD_TRIGGER_H

#include "thread.h"

/* Judges the frame that has just ended. */
INTERNAL void trigger_end_frame(void);
/* The handler for the signals that the user chose. */
INTERNAL void trigger_on_signal(int number);

#endif
