/* invocation.h: turns a command's arguments into an Invocation, and runs it. */
#pragma once

#include "cli/command.h"

/* `arguments` starts with the command's name and ends with NULL. */
ExitCode command_invoke(const Command *command, const char *const *arguments, GError **error);
