#include "table/reading/row_store.hpp"

#include <fmt/format.h>

#include <set>

#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp::reading {

RowStore::RowStore(std::string source, std::span<const CellForm> forms)
    : source_(std::move(source)), row_(forms.size()), used_(row_.size()) {
  // Wide tables keep fewer spellings in each column, so that all of them take bounded memory.
  const size_t spellings = std::clamp<size_t>(200'000 / row_.size(), 8, 4096);
  for (size_t c = 0; c < row_.size(); ++c) {
    texts_.push_back(std::make_shared<Texts>(forms[c], c + 1 == row_.size() ? 4096 : spellings));
  }
}

void RowStore::refuse(size_t line, size_t column) const {
  throw InputError(fmt::format("{}, line {}, column {}: {}.", source_, line, column + 1, kNotText));
}

Cells RowStore::finish(std::span<const std::string> names, bool named, size_t first,
                       const WarningHandler& warn) {
  const size_t rows = lines_.size();
  const Bytes bytes = spool_.finish();
  const std::byte* start = std::as_bytes(std::span(bytes.view)).data();
  Cells cells(source_, std::move(lines_), named);
  const std::set<std::string> typed_names(names.begin(), names.end());
  size_t width = row_.size();
  while (width > 1 && names[width - 1].empty() && used_[width - 1] == 0) --width;
  for (size_t c = first; c < width; ++c) {
    const std::string& typed = names[c];
    if (typed.empty() && used_[c] == 0 && cells.named()) continue;
    std::string name = typed.empty() ? std::to_string(c) : typed;
    if (cells.position(name) || (typed.empty() && typed_names.contains(name))) {
      while (cells.position(name) || typed_names.contains(name))
        name += fmt::format(" ({})", c + 1);
      if (warn) {
        warn(fmt::format("{}: column {} repeats a name, so it is called {}.", source_, c + 1,
                         quote(name)));
      }
    }
    cells.add(name,
              {rows == 0 ? start : start + c * sizeof(Cell), row_.size() * sizeof(Cell),
               Column::Type::cell, bytes.owner, texts_[c]},
              rows);
  }
  return cells;
}

void declare(Cells& cells, size_t column, Column::Declared declared) {
  Column own = cells.column(column);
  own.declared = declared;
  cells.replace(column, std::move(own));
}

}  // namespace growmlp::reading
