// Excel's .xlsx: a zip of XML parts.
#include <fmt/format.h>

#include <map>

#include "growmlp/error.hpp"
#include "support/text.hpp"
#include "table/reading/archive.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/sheet.hpp"

namespace growmlp::reading {
namespace {

constexpr std::string_view kWorkbookPart = "xl/workbook.xml";

class Workbook {
 public:
  Workbook(std::string_view bytes, const std::string& source, size_t& room)
      : bytes_(bytes), source_(source), room_(room) {}

  /// Refuses another kind of document.
  bool is_one() {
    std::string_view other;
    Archive archive(bytes_, source_, room_);
    while (const auto name = archive.next()) {
      if (ascii_lower(*name) == kWorkbookPart) return true;
      if (*name == "[Content_Types].xml" && other.empty())
        other = "an Office document but no workbook";
      if (*name == "xl/workbook.bin") other = "a binary .xlsb workbook";
      if (*name == "mimetype") other = "an OpenDocument file, such as .ods";
      if (*name == "Index/Document.iwa") other = "a document of Apple's Numbers";
    }
    if (other.empty()) return false;
    throw InputError(fmt::format("{}: it is {}. Save the sheet as xlsx or CSV.", source_, other));
  }

  Table read(Layout layout, const WarningHandler& warn) {
    read_relations();
    read_sheet_list();
    const Sheet& sheet = chosen(layout.sheet, warn);
    read_styles();
    read_shared_texts();
    context_.decimal = layout.decimal.value_or('.');
    const std::string source = fmt::format("{}, sheet {}", source_, quote(sheet.name));
    SheetText text(context_, source, most_unpacked(bytes_.size()));
    parse(sheet.part, text.parser());
    const Bytes csv = text.finish();
    layout.separator = ',';
    return read_csv(csv, csv.view, source, layout, warn);
  }

 private:
  struct Sheet {
    std::string name;
    std::string part;
    bool visible;
  };

  void parse(std::string_view part, XmlParser& parser) {
    Archive archive(bytes_, source_, room_);
    while (const auto name = archive.next()) {
      if (ascii_lower(*name) != ascii_lower(part)) continue;
      archive.read([&](std::string_view block) { parser.feed(block); });
      return parser.feed({});
    }
    throw InputError(
        fmt::format("{}: this Excel workbook lacks its part {}.", source_, quote(part)));
  }
  void parse(std::string_view part, XmlParser::Opens opens, XmlParser::Closes closes = {}) {
    XmlParser parser(source_, std::move(opens), std::move(closes));
    if (!part.empty()) parse(part, parser);
  }

  void read_relations() {
    parse("xl/_rels/workbook.xml.rels", [&](const XmlElement& element) {
      const std::string part = (std::filesystem::path("/xl") / path_of(element["Target"]))
                                   .lexically_normal()
                                   .relative_path()
                                   .generic_string();
      const std::string_view type = element["Type"];
      if (type.ends_with("/worksheet")) sheet_parts_.emplace(element["Id"], part);
      if (type.ends_with("/styles")) styles_part_ = part;
      if (type.ends_with("/sharedStrings")) texts_part_ = part;
    });
  }

  void read_sheet_list() {
    const auto is_true = [](std::string_view flag) { return flag == "1" || flag == "true"; };
    parse(kWorkbookPart, [&](const XmlElement& element) {
      if (element.name == "workbookPr" && is_true(element["date1904"])) context_.from_1904 = true;
      if (element.name == "calcPr") context_.uncomputed = is_true(element["fullCalcOnLoad"]);
      const auto part =
          element.name == "sheet" ? sheet_parts_.find(element["id"]) : sheet_parts_.end();
      if (part == sheet_parts_.end()) return;
      sheets_.push_back({std::string(element["name"]), part->second,
                         !ascii_lower(element["state"]).ends_with("hidden")});
    });
    if (sheets_.empty()) throw InputError(source_ + ": the workbook has no sheet of cells.");
  }

  const Sheet& chosen(const std::optional<std::string>& wanted, const WarningHandler& warn) const {
    std::vector<std::string> names;
    for (const Sheet& sheet : sheets_) {
      if (wanted || sheet.visible) names.push_back(sheet.name);
    }
    const auto found = std::ranges::find_if(sheets_, [&](const Sheet& sheet) {
      return wanted ? case_folded(sheet.name) == case_folded(*wanted)
                    : sheet.visible || names.empty();
    });
    if (found == sheets_.end()) {
      throw InputError(fmt::format("{}: there is no sheet {}. The sheets are {}.", source_,
                                   quote(wanted.value_or("")), quote_all(names)));
    }
    if (!wanted && names.size() > 1 && warn) {
      warn(fmt::format("{}: only the first of its sheets {} is read. --sheet chooses another.",
                       source_, quote_all(names)));
    }
    return *found;
  }

  void read_styles() {
    std::map<double, CellStyle> custom;
    bool in_cell_formats = false;
    parse(
        styles_part_,
        [&](const XmlElement& element) {
          const double id = std::clamp(parse_number(element["numFmtId"]).value_or(0), 0.0, 1e9);
          // Later ones belong to conditional formats.
          if (element.name == "numFmt" && context_.styles.empty())
            custom[id] = style_of(element["formatCode"]);
          if (element.name == "cellXfs") in_cell_formats = true;
          if (element.name == "xf" && in_cell_formats) {
            context_.styles.push_back(
                custom.contains(id) ? custom[id] : built_in_style(static_cast<size_t>(id)));
          }
        },
        [&](std::string_view name, std::string_view /*text*/) {
          in_cell_formats = in_cell_formats && name != "cellXfs";
        });
  }

  void read_shared_texts() {
    RichText rich;
    parse(
        texts_part_, [&](const XmlElement& element) { rich.open(element.name); },
        [&](std::string_view name, std::string_view text) {
          rich.close(name, text);
          if (name == "si") context_.shared_texts.push_back(rich.take());
        });
  }

  std::string_view bytes_;
  const std::string& source_;
  size_t& room_;
  std::map<std::string, std::string, std::less<>> sheet_parts_;
  std::string styles_part_;
  std::string texts_part_;
  std::vector<Sheet> sheets_;
  SheetContext context_;
};

}  // namespace

std::optional<Table> read_workbook(std::string_view bytes, const std::string& source, size_t& room,
                                   Layout layout, const WarningHandler& warn) {
  Workbook workbook(bytes, source, room);
  if (!bytes.starts_with("PK") || !workbook.is_one()) return std::nullopt;
  return workbook.read(std::move(layout), warn);
}

}  // namespace growmlp::reading
