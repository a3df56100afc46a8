#include "model/windows_json.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "windows/known_windows.hpp"

namespace growmlp {
namespace {

using FeatureKind = WindowFeature::Kind;

constexpr size_t kMostSavedFeatures = 255;

std::int32_t whole_in(const Field& field, std::int64_t least, std::int64_t most) {
  const double value = field.number();
  field.require(value >= static_cast<double>(least) && value <= static_cast<double>(most) &&
                    value == std::round(value),
                fmt::format("a whole number from {} to {}", least, most));
  return static_cast<std::int32_t>(value);
}

std::vector<std::int32_t> wholes_in(const Field& list, std::int64_t least, std::int64_t most,
                                    std::optional<size_t> count = {}) {
  std::vector<std::int32_t> values;
  for (const Field& item : list.items()) values.push_back(whole_in(item, least, most));
  list.require(values.size() == count.value_or(values.size()),
               "as long as the lists that go with it");
  return values;
}

Json feature_to_json(const WindowFeature& feature) {
  Json item{{"name", feature.name},
            {"kind", kFeatureKinds.at(static_cast<size_t>(feature.kind))},
            {"channel", feature.channel},
            {"first", feature.first},
            {"count", feature.count}};
  if (feature.kind == FeatureKind::agreement) item["other_channel"] = feature.other_channel;
  if (feature.kind == FeatureKind::band)
    item.update({{"cycles", feature.cycles}, {"frame", feature.frame}});
  if (feature.kind > FeatureKind::band) item["taps"] = feature.taps;
  if (feature.kind >= FeatureKind::band) item["stride"] = feature.stride;
  return item;
}

WindowFeature read_feature(const Field& item, const Windowing& windowing) {
  const auto* kind = std::ranges::find(kFeatureKinds, item["kind"].text());
  item["kind"].require(kind != kFeatureKinds.end(), "a known kind of feature");
  const auto count_in = [&](const char* key, size_t least, size_t most) -> size_t {
    return whole_in(item[key], static_cast<std::int64_t>(least), static_cast<std::int64_t>(most));
  };
  WindowFeature feature{.kind = static_cast<FeatureKind>(kind - kFeatureKinds.begin()),
                        .channel = count_in("channel", 0, windowing.channels.size() - 1),
                        .first = count_in("first", 0, windowing.length - 1),
                        .name = item["name"].text()};
  feature.count = count_in("count", 1, windowing.length - feature.first);
  if (feature.kind == FeatureKind::agreement)
    feature.other_channel = count_in("other_channel", 0, windowing.channels.size() - 1);
  if (feature.kind < FeatureKind::band) return feature;
  feature.stride = count_in("stride", 1, feature.count);
  if (feature.kind == FeatureKind::band) {
    feature.frame = count_in("frame", 8, kTurn);
    item["frame"].require(std::has_single_bit(feature.frame), "a power of two");
    feature.cycles = count_in("cycles", 1, feature.frame / 2);
  } else {
    feature.taps = wholes_in(item["taps"], -1, 2);
    item["taps"].require(!feature.taps.empty() && feature.taps.size() <= kMostTaps,
                         "1 to 7 numbers");
  }
  item.require(places_of(feature) > 0, "short enough for its samples");
  return feature;
}

KnownWindows read_known(const Field& field, size_t features) {
  KnownWindows known{wholes_in(field["centres"], -kMostSample, kMostSample)};
  const size_t count = known.centres.size();
  field["centres"].require(count > 0 && count <= features, "one for each of the first features");
  known.scales = wholes_in(field["scales"], 1, INT16_MAX, count);
  for (const Field& list : field["directions"].items())
    known.directions.push_back(wholes_in(list, -INT8_MAX, INT8_MAX, count));
  for (const Field& list : field["prototypes"].items())
    known.prototypes.push_back(wholes_in(list, -kMostPlace, kMostPlace, count));
  known.radii = wholes_in(field["radii"], 1, INT32_MAX, known.prototypes.size());
  return known;
}

}  // namespace

Json windowing_to_json(const Windowing& windowing) {
  Json root{{"length", windowing.length}};
  if (windowing.step) root["step"] = *windowing.step;
  if (windowing.recording) root["recording"] = *windowing.recording;
  for (const auto& [name, input_shift, centre, gain] : windowing.channels) {
    root["channels"].push_back(
        {{"name", name}, {"input_shift", input_shift}, {"centre", centre}, {"gain", gain}});
  }
  for (const WindowFeature& feature : windowing.features)
    root["features"].push_back(feature_to_json(feature));
  const auto& [centres, scales, directions, prototypes, radii] = windowing.known;
  root["known"] = {{"centres", centres},
                   {"scales", scales},
                   {"directions", directions},
                   {"prototypes", prototypes},
                   {"radii", radii}};
  return root;
}

Windowing read_windowing(const Field& field) {
  Windowing windowing;
  windowing.length = whole_in(field["length"], kShortestWindow, kLongestWindow);
  if (field.has("step")) windowing.step = whole_in(field["step"], 1, INT32_MAX);
  if (field.has("recording")) windowing.recording = field["recording"].text();
  std::set<std::string> names;
  for (const Field& item : field["channels"].items()) {
    windowing.channels.push_back({item["name"].text(), whole_in(item["input_shift"], -100, 100),
                                  whole_in(item["centre"], -INT32_MAX, INT32_MAX),
                                  whole_in(item["gain"], -31, kMostGain)});
    item["name"].require(names.insert(item["name"].text()).second, "unlike the other names");
  }
  field["channels"].require(!names.empty() && names.size() <= kMostChannels, "1 to 256 channels");
  for (const Field& item : field["features"].items()) {
    windowing.features.push_back(read_feature(item, windowing));
    item["name"].require(names.insert(item["name"].text()).second, "unlike the other names");
  }
  field["features"].require(windowing.features.size() <= kMostSavedFeatures,
                            "at most 255 features");
  windowing.known = read_known(field["known"], windowing.features.size());
  return windowing;
}

void check_window_inputs(const Field& field, const Schema& schema,
                         std::span<const Variable> inputs) {
  const auto is_feature = [&](const Variable& input) {
    return input.kind == Variable::Kind::number &&
           std::ranges::count(schema.windowing.value().features, input.name,
                              &WindowFeature::name) == 1;
  };
  field.require(!schema.windowing || (std::ranges::all_of(inputs, is_feature) && !schema.exposure),
                "a network whose inputs are all features of its windows");
}

}  // namespace growmlp
