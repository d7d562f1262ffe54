/* The formats of `prof export`. Each reads until the capture ends or the sink closes. */
#ifndef PROF_CLI_EXPORT_H
#define PROF_CLI_EXPORT_H

#include "input.h"
#include "sink.h"

void export_chrome(struct input *input, struct sink *sink, const struct arguments *arguments);

#endif
