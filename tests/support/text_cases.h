/* text_cases.h: for tests that give a parser text, and compare its result or its error with text. */
#pragma once

#include <glib.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* `expected` is the whole result, or "!" followed by a part of an ERROR_INPUT's message. */
typedef struct {
    const char *name, *text, *expected;
} TextCase;

/* Returns the result in words, which the caller frees; or NULL with `error` set. */
typedef char *(*TextReader)(const char *text, GError **error);

void text_case_check(const TextCase *text_case, TextReader read);
void text_cases_check(const TextCase *cases, size_t count, TextReader read);
#define TEXT_CASES_CHECK(cases, read) text_cases_check(cases, G_N_ELEMENTS(cases), read)

/* A group's setup and teardown: the tests run in a fresh, empty folder. */
int scratch_folder_enter(void **state);
int scratch_folder_leave(void **state);
/* Writes a file there. */
void scratch_file_write(const char *name, const char *text);
