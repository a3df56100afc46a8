// Each figure is a fit to some hundreds of headers of every kind, built by arm-none-eabi-gcc 12.2
// with newlib, that no header's code exceeds. The tests hold that on others.
#include "export/code_sizes.hpp"

#include <algorithm>

namespace growmlp::exporting {
namespace {

bool has_hidden(const CodeParts& parts, Activation activation) {
  return std::count(parts.layers.begin(), parts.layers.end() - 1, activation) > 0;
}

/// A part's bytes in the narrower type of its kind and in the wider, and whether the header has it.
struct Part {
  size_t narrow;
  size_t wide;
  bool present;
};

size_t total_of(std::initializer_list<Part> parts, bool wide) {
  size_t bytes = 0;
  for (const Part& part : parts) bytes += part.present ? (wide ? part.wide : part.narrow) : 0;
  return bytes;
}

size_t integer_code(const CodeParts& parts, bool wide) {
  return total_of(
      {{165, 143, true},
       {100, 100, parts.logarithmic},
       {60, 60, parts.bounded},
       {150, 150, parts.exposure},
       {30, 30, parts.threshold},
       {145, 142, parts.categories},
       {150, 150, parts.look_ups},
       {115, 110, parts.numbers},
       {172, 178, parts.asinh},
       {169, 142, parts.curves},
       {111, 118, parts.softmax},
       {30, 33, parts.softmax || parts.curves},
       {77, 84, parts.dense},
       {98, 104, parts.sparse},
       {32, 41, parts.layers.size() > 1},
       {68, 75, has_hidden(parts, Activation::tanh) || has_hidden(parts, Activation::gelu)},
       {130, 130, has_hidden(parts, Activation::gelu)},
       {130, 130, has_hidden(parts, Activation::sine)},
       {30, 29, has_hidden(parts, Activation::smooth_relu)},
       {29, 21, has_hidden(parts, Activation::hard_tanh)},
       {31, 21, parts.signals > 200}},
      wide);
}

/// Most of it is library routines, which the parts share.
size_t floating_code(const CodeParts& parts, bool wide) {
  const bool exp = parts.softmax || parts.logarithmic ||
                   std::ranges::count(parts.layers, Activation::tanh) > 0 ||
                   has_hidden(parts, Activation::radial) || has_hidden(parts, Activation::gelu);
  const bool libm = exp || has_hidden(parts, Activation::sine) || parts.asinh;
  const bool compares = libm || parts.bounded || parts.exposure || parts.mark_tests > 0 ||
                        parts.curves || parts.categories || parts.look_ups ||
                        parts.layers.size() > 1;
  return total_of({{2070, 4720, true},
                   {70, 110, parts.bounded},
                   {70, 110, parts.exposure},
                   {40, 60, parts.threshold},
                   {30 + 24 * parts.mark_tests, 40 + 32 * parts.mark_tests, parts.mark_tests > 0},
                   {124, 173, parts.categories},
                   {160, 200, parts.look_ups},
                   {61, 54, parts.numbers},
                   {1227, 1944, parts.asinh},
                   {273, 400, parts.curves},
                   {185, 269, parts.softmax},
                   {619, 947, exp},
                   {60, 90, has_hidden(parts, Activation::gelu)},
                   {4600, 5700, has_hidden(parts, Activation::sine)},
                   {1260, 1082, libm},
                   {629, 1963, libm || parts.curves},
                   {271, 610, parts.numbers || exp},
                   {688, 1065, compares},
                   {141, 315, libm || parts.categories || parts.look_ups},
                   {210 * parts.layers.size(), 88 * parts.layers.size(), true}},
                  wide);
}

}  // namespace

Footprint code_footprint(const CodeParts& parts, NumberType type) {
  if (is_integer(type)) return {integer_code(parts, type == NumberType::int16), 160};
  const bool wide = type == NumberType::float64;
  // libm reduces a huge angle in long arrays.
  const size_t sine_stack = !has_hidden(parts, Activation::sine) ? 0 : wide ? 750 : 480;
  return {floating_code(parts, wide), (wide ? 330U : 220U) + sine_stack};
}

}  // namespace growmlp::exporting
