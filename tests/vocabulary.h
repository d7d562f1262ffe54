/* For subject.c. */
#ifndef TESTS_VOCABULARY_H
#define TESTS_VOCABULARY_H

/* Records each of an engine's events, in a fixed order. Returns an exit status. */
#ifdef __cplusplus
extern "C"
#endif
    int
    record_vocabulary(void);

#endif
