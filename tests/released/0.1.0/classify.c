/* Runs an exported classifier on the numbers that it is given:
 *
 *   growmlp export iris.json -o model.h
 *   cc -std=c99 -I. examples/classify.c -lm -o classify
 *   ./classify 5.1 3.5 1.4 0.2
 */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

int main(int argc, char** argv) {
  model_real inputs[model_INPUTS];
  model_real probabilities[model_OUTPUTS];
  for (int i = 0; i < model_INPUTS; ++i) {
    char* end = NULL;
    if (argc == 1 + model_INPUTS) inputs[i] = (model_real)strtod(argv[1 + i], &end);
    if (end == NULL || end == argv[1 + i] || *end != '\0') {
      fprintf(stderr, "Give %d numbers, from %s on.\n", model_INPUTS, model_input_name(0));
      return 2;
    }
  }
  const int best = model_predict(inputs, probabilities);
  printf("%s %.3f\n", model_output_name(best), (double)probabilities[best]);
  return 0;
}
