/* The numbers of the capture format. docs/format.md specifies it. */
#ifndef PROF_FORMAT_FORMAT_H
#define PROF_FORMAT_FORMAT_H

#include "../base/base.h"

#define FORMAT_VERSION 1
#define FORMAT_LOWEST_READER 1

#define FILE_MAGIC "\x89PROF\r\n\x1a"
#define FILE_MAGIC_SIZE 8
/* A black box is no capture, but users will try. */
#define BOX_MAGIC "\x89PROFBOX"
#define BOX_MAGIC_SIZE 8
#define FILE_HEADER_SIZE 16

#define CHUNK_SYNC_WORD "\xf7\x43\x48\x4b"
#define CHUNK_SYNC_WORD_SIZE 4
#define CHUNK_HEADER_SIZE 24
#define CHUNK_MAX_SIZE (4 * MIB) /* of a body, stored or raw */

#define FORMAT_MAX_DEPTH 16384
#define FORMAT_MAX_TABLE 4096

enum chunk_kind {
    CHUNK_INFO = 1,
    CHUNK_STRINGS,
    CHUNK_SITES,
    CHUNK_SYNC,
    CHUNK_COUNTERS,
    CHUNK_EVENTS,
    CHUNK_INDEX,
    CHUNK_TRIGGER
};

enum chunk_codec { CODEC_NONE, CODEC_ZSTD };

enum chunk_flag { CHUNK_REQUIRED = 1, CHUNK_CHECKPOINT = 2 };

enum info_flag { INFO_DUMP = 1, INFO_MID_RUN = 2 };

enum events_flag { EVENTS_LATE = 1, EVENTS_LAST = 2 };

/* In the file, a column's id is this << 1 | COLUMN_REQUIRED. */
enum column {
    COLUMN_OPEN,
    COLUMN_TABLE,
    COLUMN_OPS,
    COLUMN_GAPS,
    COLUMN_LEAF_LOW,
    COLUMN_LEAF_HIGH,
    COLUMN_PAYLOADS,
    COLUMN_COUNT
};
#define COLUMN_REQUIRED 1U

enum op_kind {
    OP_END,
    OP_BEGIN,
    OP_LEAF,
    OP_MARK,
    OP_INT,
    OP_UINT,
    OP_DOUBLE,
    OP_FRAME,
    OP_PAUSE,
    OP_RESUME,
    OP_LOSS,
    OP_ABANDON,
    OP_STRAY_END,
    OP_KIND_COUNT
};

enum op_flag { OP_HAS_PAYLOAD = 1, OP_REQUIRED = 2 };

enum loss_cause { LOSS_RING_FULL, LOSS_NESTED, LOSS_LIMIT, LOSS_CAUSE_COUNT };

enum abandon_cause { ABANDON_CUT, ABANDON_LOST, ABANDON_LEFT_OPEN };

#endif
