/* Draws with OpenGL, into a buffer that nobody sees. */
#ifndef ENGINE_RENDER_H
#define ENGINE_RENDER_H

#include <stdbool.h>

/* False if there is no OpenGL 3.3 without a window. */
bool render_open(void);
void render_frame(int triangles);
void render_close(void);

#endif
