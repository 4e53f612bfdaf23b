/* decision.h: who made a decision that the ledger records, and why. */
#pragma once

#include "cli/command.h"

/* The ledger usually belongs to a service account, so this names the person behind sudo as well. Interned. */
const char *decision_maker(void);
/* Strips the reason. Refuses one that is empty, too long or not text, and accepts NULL. */
bool decision_check_reason(char *reason, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Refuses a window with an end left out. */
bool decision_check_period(const Invocation *call, const char *command, GError **error) G_GNUC_WARN_UNUSED_RESULT;
