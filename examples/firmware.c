/* Firmware for an ATmega328P, as on an Arduino Uno, that estimates the strength of a concrete mix
 * in integers and sends it to the serial port:
 *
 *   growmlp fit examples/concrete.train.csv --max-flash 2048 -o concrete.json
 *   growmlp export concrete.json -o model.h --precision i16
 *   avr-gcc -mmcu=atmega328p -Os -std=c99 -I. examples/firmware.c -o firmware.elf
 *   simavr -m atmega328p -f 16000000 firmware.elf
 */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdlib.h>

#include "model.h"

static void send(const char* text) {
  for (; *text != '\0'; ++text) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = *text;
  }
}

int main(void) {
  UBRR0 = 103; /* 9,600 baud at 16 MHz */
  UCSR0B = _BV(TXEN0);
  send(model_self_test() == 0 ? "self-test passed\n" : "self-test FAILED\n");

  /* In the order of model_input_name: kg of cement, slag, ash, water, plasticiser, gravel and sand
   * in a cubic metre, and days of curing. */
  int32_t mix[model_INPUTS] = {380, 95, 0, 228, 0, 932, 0, 28};
  for (int i = 0; i < model_INPUTS; ++i) mix[i] = model_input_from_int(i, mix[i]);
  mix[6] = model_MISSING; /* The sand was not weighed. */
  int32_t strength = 0;
  model_predict_fixed(mix, &strength);

  char digits[12];
  send(ltoa(((strength >> (model_OUTPUT_SHIFT_0 - 1)) + 1) >> 1, digits, 10));
  send(" MPa\n");

  /* Sleeps for good, once the last byte has left. */
  UCSR0A |= _BV(TXC0);
  loop_until_bit_is_set(UCSR0A, TXC0);
  cli();
  sleep_mode();
}
