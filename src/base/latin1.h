/* latin1.h: text that has passed through MySQL's latin1, the default of slurmdbd's tables and often of its connection.
 *
 * slurmdbd stores the bytes that it is given, and sacct prints them back. If those are UTF-8 and the server takes them
 * for latin1, any other reader gets "grÃ¶ÃŸe" for "größe". A dump that was made in latin1 has the bytes themselves. */
#pragma once

/* The text as it was first written, in UTF-8; or NULL if it is that already. The caller frees it. */
char *latin1_repair(const char *text);
