#include "cli/command.h"
#include "format/output.h"

#include <signal.h>
#include <string.h>

extern const Command command_run, command_report, command_reconcile, command_findings, command_explain, command_capture,
    command_occupancy, command_statement, command_export, command_close, command_reopen, command_verify, command_doctor;

static const Command *const COMMANDS[] = {
    &command_run,     &command_report,    &command_reconcile, &command_findings, &command_explain,
    &command_capture, &command_occupancy, &command_statement, &command_export,   &command_close,
    &command_reopen,  &command_verify,    &command_doctor,
};

static char *overview(void)
{
    GString *text = g_string_new("Usage: gpuledger COMMAND [--config FILE] [OPTION...]\n\n"
                                 "Keeps independent books of a Slurm cluster's GPU time, and explains how sreport "
                                 "differs.\n\nCommands:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        g_string_append_printf(text, "  %-10s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    g_string_append(text, "\nExamples:\n"
                          "  gpuledger run --config gpuledger.yaml\n"
                          "  gpuledger report --by node,type --period last-month\n"
                          "  gpuledger reconcile --period 2026-03\n\n"
                          "Exit codes: 0 done; 1 a person should look; 2 bad arguments, configuration or input;\n"
                          "3 the source failed; 4 the ledger or the output failed; 5 another run holds the ledger.\n\n"
                          "`gpuledger COMMAND --help` lists a command's options. `gpuledger --version` prints the "
                          "version.\n");
    return g_string_free(text, FALSE);
}

static ExitCode print_text(const char *text, GError **error)
{
    return output_save(NULL, text, strlen(text), error) ? EXIT_DONE : EXIT_WITH_ERROR;
}

static const Command *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (strcmp(name, COMMANDS[i]->name) == 0)
            return COMMANDS[i];
    }
    return NULL;
}

static ExitCode dispatch(char **arguments, GError **error)
{
    const char *word = arguments[0];
    g_autofree char *help = overview();
    if (word == NULL) {
        (void)fputs(help, stderr);
        return ERROR_INPUT;
    }
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
        return print_text("gpuledger " GPULEDGER_VERSION "\n", error);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        const Command *topic = arguments[1] != NULL ? find_command(arguments[1]) : NULL;
        if (topic == NULL)
            return print_text(help, error);
        return command_invoke(topic, (const char *const[]){topic->name, "--help", NULL}, error);
    }
    const Command *command = find_command(word);
    if (command != NULL)
        return command_invoke(command, (const char *const *)arguments, error);
    if (word[0] == '-')
        error_set(error, ERROR_INPUT, "the command comes first\nhint: gpuledger COMMAND [--config FILE] [OPTION...]");
    else
        error_set(error, ERROR_INPUT, "unknown command '%s'\nhint: `gpuledger --help` lists the commands", word);
    return ERROR_INPUT;
}

int main(int argc, char **argv)
{
    /* Arguments are UTF-8 whatever the locale, and a file past its size limit is a write error like any other. */
    g_setenv("CHARSET", "UTF-8", TRUE);
    (void)signal(SIGXFSZ, SIG_IGN);

    g_autoptr(GError) error = NULL;
    ExitCode code = dispatch(argv + MIN(argc, 1), &error);
    if (error == NULL)
        return (int)code;
    cli_note("%s", error->message);
    return error->domain == GPULEDGER_ERROR ? error->code : ERROR_INPUT;
}
