/* inventory_settings.h: where the descriptions of the nodes come from. */
#pragma once

#include "base/window.h"

#include <stddef.h>
#include <stdint.h>

/* Has either a file or a command. */
typedef struct {
    char *file;          /* absolute */
    char **command;      /* argv; what it prints is read like a file */
    const char *cluster; /* interned; NULL if it is not tied to one */
    Window dates;        /* its `from` and `to`; NO_TIME if it has neither */
} InventoryEntry;

typedef struct {
    InventoryEntry *entries;
    size_t count;
    uint32_t command_timeout; /* seconds */
} InventorySettings;
