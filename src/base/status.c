/* Words a status. */
#include "../../include/prof/prof.h"

const char *prof_status_text(prof_status status) {
#define STATUS_CASE(name, text) \
    case name:                  \
        return text;
    switch (status) { PROF_STATUS_LIST(STATUS_CASE) }
#undef STATUS_CASE
    return "unknown status";
}
