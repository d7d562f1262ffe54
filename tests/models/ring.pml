/* One ring: a thread with a signal handler writes, and the collector reads. Neither ever wakes by a timeout, so a lost wake-up shows as a deadlock.
 * Each FAULT is a reordering that one of the code's memory orderings or fences forbids. */
#define CAPACITY 4
#define EVENTS 6

byte records[CAPACITY]; /* 0 is stale */
byte head, tail, dropped, nested, stored;
bool waits, awaited, doorbell, busy, finished, thread_sleeps, collector_sleeps;
byte signals = 2, emitted;

inline wake_collector() {
    if
    :: doorbell
    :: else -> doorbell = true; collector_sleeps = false
    fi
}

inline write_record(at) {
#ifdef FAULT_head_before_record
    head = at + 1; records[at % CAPACITY] = at + 1
#else
    records[at % CAPACITY] = at + 1; head = at + 1
#endif
}

/* The handler runs to its end between two steps of the thread. */
inline maybe_signal() {
    if
    :: signals > 0 ->
        signals--; emitted++;
        if
        :: busy -> nested++
        :: else ->
            if
            :: head - tail < CAPACITY -> seen = head; write_record(seen)
            :: else -> dropped++
            fi
        fi
    :: true
    fi
}

active proctype thread() {
    byte count, at, seen;
    if :: waits = true :: true fi;
    for (count : 1 .. EVENTS) {
        emitted++;
        maybe_signal();
#ifdef FAULT_head_before_gate
        at = head; maybe_signal(); busy = true;
#else
        busy = true; maybe_signal(); at = head;
#endif
        do
        :: seen = tail;
            if
            :: at - seen < CAPACITY -> write_record(at); break
            :: else ->
                wake_collector();
                if
                :: waits ->
#ifdef FAULT_futex_before_awaited
                    atomic { thread_sleeps = tail == seen }; awaited = true;
#else
                    awaited = true; atomic { thread_sleeps = tail == seen };
#endif
                    !thread_sleeps; awaited = false
                :: else -> dropped++; break
                fi
            fi
        od;
        busy = false
    }
    finished = true;
    wake_collector()
}

active proctype collector() {
    byte at, until;
    bool is_last, is_awaited;
    do
    :: is_last -> break
    :: else ->
#ifdef FAULT_look_before_doorbell
        is_last = finished; until = head; doorbell = false;
#else
        doorbell = false; is_last = finished; until = head;
#endif
#ifdef FAULT_tail_before_read
        tail = until;
#endif
        do
        :: at < until -> assert(records[at % CAPACITY] == at + 1); at++; stored++
        :: else -> break
        od;
#ifdef FAULT_awaited_before_tail
        is_awaited = awaited; tail = until;
#else
        tail = until; is_awaited = awaited;
#endif
        if
        :: is_awaited -> thread_sleeps = false
        :: else
        fi;
        atomic { collector_sleeps = !doorbell && !is_last }; !collector_sleeps
    od;
    assert(emitted == stored + dropped + nested)
}
