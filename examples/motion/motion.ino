/* An Arduino sketch that names the motion of an analogue accelerometer on pins A0 to A2.
 *
 *   growmlp fit log.csv --window 64 --max-flash 8192 -o motion.json
 *   growmlp export motion.json -o examples/motion/model.h --precision i16
 *
 * The log must hold the same readings at the same rate: analogRead of each pin, 50 times a second.
 */
#include "model.h"

const unsigned long kMicroseconds = 20000;

model_stream stream;
unsigned long last_sample = 0;

void setup() { Serial.begin(9600); }

void loop() {
  if (micros() - last_sample < kMicroseconds) return;
  last_sample += kMicroseconds;

  int32_t sample[model_INPUTS];
  for (int c = 0; c < model_INPUTS; ++c) sample[c] = model_input_from_int(c, analogRead(A0 + c));
  int32_t probabilities[model_OUTPUTS];
  const int motion = model_push(&stream, sample, probabilities);
  if (motion < 0) return;

  Serial.println(model_outside(&stream) ? "none of these" : model_output_name(motion));
  /* An answer may take longer than a sample, so the next window starts afresh. */
  last_sample = micros();
}
