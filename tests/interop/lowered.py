"""Holds a model's frozen and compiled forms to the case that Python saved with it."""

import subprocess

import numpy as np
from inference.cases import load_case

CC = ["cc", "-std=c11", "-O2", "-Wall", "-Wextra", "-Werror"]

# Takes the batch, and then a file for each parameter of net_run. It updates the files in place.
MAIN = """#include <stdio.h>
#include <stdlib.h>
#include "net.h"

int main(int argc, char **argv) {
  static void *data[256];
  static size_t sizes[256];
  for (int i = 2; i < argc; i++) {
    FILE *file = fopen(argv[i], "rb");
    fseek(file, 0, SEEK_END);
    sizes[i] = (size_t)ftell(file);
    rewind(file);
    data[i] = malloc(sizes[i]);
    if (fread(data[i], 1, sizes[i], file) != sizes[i] || fclose(file)) return 100;
  }
  int batch = atoi(argv[1]);
  int status = net_run(batch, ARGUMENTS, malloc(net_workspace_bytes(batch)));
  for (int i = 2; i < argc; i++) {
    FILE *file = fopen(argv[i], "wb");
    if (fwrite(data[i], 1, sizes[i], file) != sizes[i] || fclose(file)) return 100;
  }
  return status;
}
"""


def assert_equal(actual, expected, tolerance):
    """Floats may differ by `tolerance` times the largest of their output. Names all that differ."""
    wrong = {}
    for key, array in expected.items():
        if (actual[key].dtype, actual[key].shape) != (array.dtype, array.shape):
            wrong[key] = f"{actual[key].dtype} {actual[key].shape}"
            continue
        error = np.abs(actual[key].astype(float) - array).max()
        if not error <= (tolerance * np.abs(array).max() if array.dtype.kind == "f" else 0):
            wrong[key] = f"off by {error:.3g}"
    assert not wrong, str(wrong)


def assert_frozen_equals_python(run, model, folder, tolerance):
    inputs, expected = load_case(model)
    options = [f"--input={key}={model}/case/in_{key}.npy" for key in inputs]
    run("bin/tfops", "run", model, "--frozen", *options, "--output-dir", folder)
    assert_equal({key: np.load(folder / f"{key}.npy") for key in expected}, expected, tolerance)


def ops_on_engine(run, model):
    """The plan from where it first speaks of the engine, which is empty if it never does."""
    plan = run("bin/tfops", "show", model, "--plan", "--batch=2").stdout
    assert "plan " in plan
    return "".join(plan.partition("on the engine")[1:])


def assert_compiled_equals_python(run, model, folder, tolerance, flags=()):
    """Runs the whole batch, and then its last example alone. Returns the stripped program."""
    inputs, expected = load_case(model)
    run("bin/tfops", "compile", model, "--name", "net", "--output-dir", folder)
    files = [folder / f"{index}.bin" for index in range(len(inputs) + len(expected))]
    arguments = ", ".join(f"data[{2 + index}]" for index in range(len(files)))
    (folder / "main.c").write_text(MAIN.replace("ARGUMENTS", arguments))
    command = [*CC, *flags, "-s", "main.c", "net.c", "-lm", "-o", "net"]
    subprocess.run(command, cwd=folder, check=True)
    for start in [0, -1]:
        given = [array[start:] for array in inputs.values()]
        wanted = {key: array[start:] for key, array in expected.items()}
        blanks = [np.full_like(array, 77) for array in wanted.values()]
        for file, array in zip(files, given + blanks, strict=True):
            array.tofile(file)
        subprocess.run([folder / "net", str(len(given[0])), *files], check=True)
        actual = {
            key: np.fromfile(file, array.dtype).reshape(array.shape)
            for file, (key, array) in zip(files[len(given) :], wanted.items(), strict=True)
        }
        assert_equal(actual, wanted, tolerance)
    return folder / "net"
