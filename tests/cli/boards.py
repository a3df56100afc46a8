"""Runs model.h on rows of inputs: on an emulated ATmega328P, and on the host under UBSan."""

import re
import subprocess

import numpy as np

# Prints the self-test's result, and then for each row the returned class and the outputs' bits.
PROGRAM = """#include <stdio.h>
#include <string.h>
#include "model.h"
#ifdef __AVR__
#include <avr/interrupt.h>
#include <avr/sleep.h>
static void put(char c) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = c; }
#define FETCH memcpy_P
#else
#define put putchar
#define FETCH memcpy
#endif
static const uint32_t cells[] model_FLASH = {CELLS};
static void say(uint32_t bits) {
  put('=');
  for (int shift = 28; shift >= 0; shift -= 4) put("0123456789abcdef"[bits >> shift & 15]);
  put('\\n');
}
int main(void) {
#ifdef __AVR__
  UCSR0B = _BV(TXEN0);
#endif
  say((uint32_t)model_self_test());
  for (unsigned first = 0; first < sizeof cells / 4; first += model_INPUTS) {
#ifdef model_MISSING
    int32_t inputs[model_INPUTS], outputs[model_OUTPUTS];
    FETCH(inputs, cells + first, sizeof inputs);
    say((uint32_t)model_predict_fixed(inputs, outputs));
#else
    float inputs[model_INPUTS], outputs[model_OUTPUTS];
    FETCH(inputs, cells + first, sizeof inputs);
    model_predict(inputs, outputs);
    say(0);
#endif
    for (int c = 0; c < model_OUTPUTS; ++c) {
      uint32_t bits;
      memcpy(&bits, outputs + c, 4);
      say(bits);
    }
  }
#ifdef __AVR__
  cli();
  sleep_mode();
#endif
  return 0;
}
"""
STRICT = ["-Wall", "-Wextra", "-Werror"]


def simulate_avr(folder, program):
    command = ["simavr", "-m", "atmega328p", "-f", "16000000", program]
    return subprocess.check_output(
        command, cwd=folder, stderr=subprocess.STDOUT, text=True, timeout=120
    )


def _write(folder, inputs):
    cells = ",".join(f"{bits}ul" for bits in inputs.view(np.uint32).ravel())
    (folder / "rows.c").write_text(PROGRAM.replace("CELLS", cells))


def _results(said, inputs):
    """A row for each of the inputs: what was returned, and the outputs."""
    self_test, *words = [int(word, 16) for word in re.findall("=([0-9a-f]{8})", said)]
    assert self_test == 0
    return np.array(words, np.uint32).view(inputs.dtype).reshape(len(inputs), -1)


def on_avr(folder, inputs, language="c"):
    _write(folder, inputs)
    standard = {"c": "-std=c99", "c++": "-std=gnu++11"}[language]
    build = ["avr-gcc", "-mmcu=atmega328p", "-Os", "-x", language, standard, *STRICT]
    subprocess.run([*build, "rows.c", "-o", "rows.elf"], cwd=folder, check=True)
    sizes = subprocess.check_output(["avr-size", "rows.elf"], cwd=folder, text=True)
    assert int(sizes.splitlines()[1].split()[1]) < 32, "constants must not be copied into RAM"
    return _results(simulate_avr(folder, "rows.elf"), inputs)


def under_sanitizers(folder, inputs):
    _write(folder, inputs)
    checks = ["-fsanitize=undefined,address,float-cast-overflow", "-fno-sanitize-recover=all"]
    subprocess.run(["cc", "-std=c99", *checks, "rows.c", "-o", "rows"], cwd=folder, check=True)
    return _results(subprocess.check_output([folder / "rows"], text=True), inputs)
