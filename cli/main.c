/* The tfops command: reads the command line, runs a subcommand and reports its error. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

TFO_LOG_QUIET_AT_START;

enum { EXIT_USAGE = 2, HELP_COLUMN = 26 };

static const Command *const commands[] = {
    &show_command, &run_command, &bench_command,  &compile_command,
    &doc_command,  &gen_command, &worker_command, NULL,
};

static const Option common_options[] = {
    {"json", NULL, "write the result, or the error, as JSON", false},
    {"help", NULL, "show this help", false},
};

static void print_option(const Option *option) {
  int width = printf("  --%s %s", option->name, option->value ? option->value : "");
  printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 2, "", option->help);
}

static int option_count(const Command *command) {
  int count = 0;
  while (count < MAX_OPTIONS && command->options[count].name) count++;
  return count;
}

static void print_command_help(const Command *command) {
  printf("Usage: tfops %s %s%s[OPTION]...\n\n%s\n\n", command->name, command->operands,
         *command->operands ? " " : "", command->summary);
  if (command->details) printf("%s\n\n", command->details);
  puts("Options:");
  for (int i = 0; i < option_count(command); i++) print_option(&command->options[i]);
  for (size_t i = 0; i < COUNT_OF(common_options); i++) print_option(&common_options[i]);
}

static void print_help(void) {
  puts("Usage: tfops COMMAND [ARGUMENT]...\n\nTensorFlow for C programmers.\n\nCommands:");
  for (const Command *const *command = commands; *command; command++)
    printf("  %-9s%s\n", (*command)->name, (*command)->summary);
  puts("\nOptions:");
  for (size_t i = 0; i < COUNT_OF(common_options); i++) print_option(&common_options[i]);
  print_option(&(Option){"version", NULL, "show the version", false});
  puts("\n`tfops COMMAND --help` describes a command.");
}

static TfoError *print_version(bool json) {
  if (json) return json_print(json_pack("{s:s}", "version", TFOPS_VERSION));
  puts("tfops " TFOPS_VERSION);
  return NULL;
}

/* Prints and frees the error, if there is one, and returns the exit status. */
static int report(TfoError *error, bool json, int status) {
  if (!error && (fflush(stdout) != 0 || ferror(stdout)))
    error = cli_error(TFO_UNAVAILABLE, "cannot write to standard output");
  if (!error) return EXIT_SUCCESS;
  json_t *object = json ? json_pack("{s:{s:i,s:o}}", "error", "code", tfo_error_code(error),
                                    "message", json_text(tfo_error_message(error)))
                        : NULL;
  if (object)
    json_dumpf(object, stderr, 0);
  else
    fprintf(stderr, "tfops: %s", tfo_error_message(error));
  fputc('\n', stderr);
  json_decref(object);
  tfo_error_free(error);
  return status;
}

static TfoError *check_operands(const Command *command, TfoStrings operands) {
  if (operands.count < command->min_operands)
    return cli_invalid("%s is missing", command->operands);
  if (operands.count > command->max_operands)
    return cli_invalid("unexpected argument '%s'", operands.data[command->max_operands]);
  return NULL;
}

enum { OPERAND = 1, JSON = 256, FIRST };

static bool may_match(const Command *command, const char *name, const char *argument) {
  for (const char *const *full = command->in_full; full && *full; full++)
    if (strcmp(*full, name) == 0)
      return strcspn(argument, "=") == strlen("--") + strlen(name) &&
             strncmp(argument + strlen("--"), name, strlen(name)) == 0;
  return true;
}

/* getopt takes any prefix that only one option has. An option that came after a release is hidden
 * from it unless it is spelt in full, so that a prefix keeps its meaning. */
static int next_option(const Command *command, int argc, char **argv) {
  struct option table[MAX_OPTIONS + 2] = {{"json", no_argument, NULL, JSON}}, *row = table + 1;
  for (int i = 0; optind < argc && i < option_count(command); i++) {
    const Option *option = &command->options[i];
    if (may_match(command, option->name, argv[optind]))
      *row++ = (struct option){option->name, option->value != NULL, NULL, FIRST + i};
  }
  return getopt_long(argc, argv, "-:", table, NULL);
}

/* `slots` has room for `argc` operands, and as many values of each option. */
static TfoError *parse(const Command *command, int argc, char **argv, const char **slots,
                       Invocation *invocation) {
  invocation->operands.data = slots;
  for (int found, at = optind; (found = next_option(command, argc, argv)) != -1; at = optind) {
    if (found == '?') return cli_invalid("unknown option '%s'", argv[at]);
    if (found == ':') return cli_invalid("%s needs a value", argv[at]);
    if (found == OPERAND) slots[invocation->operands.count++] = optarg;
    if (found == JSON) invocation->json = true;
    if (found < FIRST) continue;
    const Option *option = &command->options[found - FIRST];
    TfoStrings *values = &invocation->values[found - FIRST];
    if (values->count && !option->repeats) return cli_invalid("--%s is given twice", option->name);
    const char **row = slots + (size_t)argc * (found - FIRST + 1);
    row[values->count++] = optarg ? optarg : "";
    values->data = row;
  }
  while (optind < argc) slots[invocation->operands.count++] = argv[optind++];
  return check_operands(command, invocation->operands);
}

static int run(const Command *command, int argc, char **argv, bool json) {
  const char **slots = calloc((size_t)argc * (MAX_OPTIONS + 1), sizeof *slots);
  if (!slots) return report(cli_no_memory(), json, EXIT_FAILURE);
  Invocation invocation = {.json = json};
  TfoError *error = parse(command, argc, argv, slots, &invocation);
  int status = error ? EXIT_USAGE : EXIT_FAILURE;
  if (error) {
    TfoError *cause = error;
    error = cli_invalid("%s; see `tfops %s --help`", tfo_error_message(cause), command->name);
    tfo_error_free(cause);
  } else {
    error = command->run(&invocation);
  }
  free(slots);
  return report(error, invocation.json, status);
}

/* These flags count wherever they stand, even among arguments that are wrong. */
static bool has_flag(int argc, char **argv, const char *flag) {
  for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
    if (strcmp(argv[i], flag) == 0) return true;
  return false;
}

static const Command *find_command(const char *name) {
  const Command *const *command = commands;
  while (*command && strcmp((*command)->name, name) != 0) command++;
  return *command;
}

int main(int argc, char **argv) {
  bool json = has_flag(argc, argv, "--json");
  bool help = has_flag(argc, argv, "--help") || has_flag(argc, argv, "-h");
  if (has_flag(argc, argv, "--version")) return report(print_version(json), json, EXIT_FAILURE);
  int first = 1;
  for (; first < argc && (!strcmp(argv[first], "--json") || !strcmp(argv[first], "help")); first++)
    help |= !strcmp(argv[first], "help");
  const Command *command = first < argc ? find_command(argv[first]) : NULL;
  if (help) {
    command ? print_command_help(command) : print_help();
    return report(NULL, json, EXIT_FAILURE);
  }
  if (command) return run(command, argc - first, argv + first, json);
  return report(first < argc ? cli_invalid("unknown command '%s'; see `tfops --help`", argv[first])
                             : cli_invalid("a command is missing; see `tfops --help`"),
                json, EXIT_USAGE);
}
