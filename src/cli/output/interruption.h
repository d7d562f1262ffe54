/* Holds back a signal that would end the command, so that it can remove an unfinished file first.
 */
#ifndef PROF_CLI_OUTPUT_INTERRUPTION_H
#define PROF_CLI_OUTPUT_INTERRUPTION_H

#include <stdbool.h>

/* A second signal ends the command at once. */
void interruption_catch(void);
bool interruption_came(void);
/* Ends the command by the signal, if one came. */
void interruption_obey(void);

#endif
