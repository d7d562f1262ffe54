/* The loop that bursts.c times. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#ifdef __cplusplus
extern "C"
#endif
    void
    subject_loop(unsigned count);

#endif
