#include <fmt/format.h>

#include <set>

#include "growmlp/error.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/layout.hpp"
#include "table/reading/records.hpp"

namespace growmlp::reading {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNotText =
    "this is not UTF-8 text. Save the table as UTF-8, or name its encoding with --encoding";
constexpr size_t kReleaseBytes = 8'000'000;

/// Parses every row once, into row-major cells.
class Rows {
 public:
  explicit Rows(const Plan& plan) : plan_(plan), row_(plan.names.size()), used_(row_.size()) {
    // Wide tables keep fewer spellings in each column, so that all of them take bounded memory.
    const size_t spellings = std::clamp<size_t>(200'000 / row_.size(), 8, 4096);
    for (size_t c = 0; c < row_.size(); ++c) {
      const bool last = c + 1 == row_.size();
      texts_.push_back(std::make_shared<Texts>(plan.notations[c], last ? 4096 : spellings));
      if (!plan.names[c].empty()) required_ = c + 1;
    }
    if (!plan.has_header) required_ = row_.size();
  }

  void add(const Records& records) {
    // In a table of one column, a blank line is an empty cell.
    for (size_t back = row_.size() == 1 && lines_.size() > 0 ? records.blank_lines() : 0; back > 0;
         --back) {
      row_[0] = Cell(NAN);
      store(records.line() - back);
    }
    size_t count = records.size();
    while (count > 0 && records[count - 1].empty()) --count;
    if (count > row_.size() || (count > 0 && records.size() < required_)) {
      records.fail(std::min(records.size(), row_.size()),
                   fmt::format("the row has {} cells, but the {} {}", records.size(),
                               plan_.has_header ? "header has" : "others have", row_.size()));
    }
    for (size_t c = 0; c < row_.size(); ++c) {
      const std::string_view typed = c < count ? records[c] : "";
      row_[c] = texts_[c]->encode(typed);
      if (row_[c].key() == Texts::refused().key()) records.fail(c, kNotText);
      used_[c] |= typed.empty() ? 0U : 1U;
    }
    store(records.line());
  }

  Table finish(const std::string& source, const WarningHandler& warn) {
    const size_t rows = lines_.size();
    const Bytes bytes = spool_.finish();
    const std::byte* first = std::as_bytes(std::span(bytes.view)).data();
    Cells cells(source, std::move(lines_), plan_.has_header);
    const std::set<std::string> typed_names(plan_.names.begin(), plan_.names.end());
    size_t width = row_.size();
    while (width > 1 && plan_.names[width - 1].empty() && used_[width - 1] == 0) --width;
    for (size_t c = plan_.has_index ? 1 : 0; c < width; ++c) {
      const std::string& typed = plan_.names[c];
      if (typed.empty() && used_[c] == 0 && cells.named()) continue;
      std::string name = typed.empty() ? std::to_string(c) : typed;
      if (cells.position(name) || (typed.empty() && typed_names.contains(name))) {
        while (cells.position(name) || typed_names.contains(name))
          name += fmt::format(" ({})", c + 1);
        if (warn) {
          warn(fmt::format("{}: column {} repeats a name, so it is called {}.", source, c + 1,
                           quote(name)));
        }
      }
      cells.add(name,
                {rows == 0 ? first : first + c * sizeof(Cell), row_.size() * sizeof(Cell),
                 Column::Type::cell, bytes.owner, texts_[c]},
                rows);
    }
    return Table(std::move(cells));
  }

 private:
  void store(size_t line) {
    spool_.append({reinterpret_cast<const char*>(row_.data()), row_.size() * sizeof(Cell)});
    lines_.append(line);
  }

  const Plan& plan_;
  std::vector<Cell> row_;
  std::vector<unsigned> used_;
  /// Cells after these have no name, and a row may lack them.
  size_t required_ = 0;
  std::vector<std::shared_ptr<Texts>> texts_;
  Spool spool_;
  Runs lines_;
};

}  // namespace

Table read_csv(const Bytes& bytes, const std::string& source, const Layout& layout,
               const WarningHandler& warn) {
  std::string_view text = bytes.view;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.substr(0, 1000).find('\0') != std::string_view::npos)
    throw InputError(fmt::format("{}: {}.", source, kNotText));
  const Plan plan = plan_reading(text, source, layout);
  Records records(source, text, plan.separator);
  records.skip_to(plan.first_line);
  if (plan.has_header && records.next()) {
    for (size_t c = 0; c < records.size(); ++c) {
      if (!is_text(records[c])) records.fail(c, kNotText);
    }
  }
  if (plan.has_header && !layout.header && warn &&
      plan.names.back() == std::to_string(plan.names.size() - 1)) {
    warn(fmt::format(
        "{}: line {} counts from 0, so it names the columns. If it is a row, give --header no.",
        source, plan.first_line));
  }
  Rows rows(plan);
  for (size_t released = 0; records.next();) {
    rows.add(records);
    if (records.bytes_read() - released > kReleaseBytes)
      bytes.release(released = records.bytes_read());
  }
  if (!plan.has_header && !layout.header && warn) {
    warn(
        fmt::format("{}: line {} is read as a row, and the columns are numbered from 0. If it "
                    "names them, give --header yes.",
                    source, plan.first_line));
  }
  return rows.finish(source, warn);
}

}  // namespace growmlp::reading
