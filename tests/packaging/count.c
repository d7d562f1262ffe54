/* A user's tool: succeeds if game.prof has 1,000 whole blocks. */
#include <prof/read.h>

int main(void) {
    int blocks = 0;
    prof_reader *reader;
    if (prof_reader_open(&reader, "game.prof", NULL) == PROF_OK)
        for (const prof_event *event; (event = prof_reader_next(reader));)
            blocks += event->kind == PROF_EVENT_END && event->cause == PROF_CAUSE_NONE;
    prof_reader_close(reader);
    return blocks != 1000;
}
