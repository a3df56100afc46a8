#include <fmt/format.h>

#include <algorithm>

#include "growmlp/explain.hpp"
#include "report/figures.hpp"
#include "support/ranking.hpp"

namespace growmlp::report {

std::string importance_bars(const ByColumn& importances) {
  constexpr size_t kMostBars = 15;
  const auto& [names, shares] = importances;
  const std::vector<size_t> order = largest_first(shares);
  std::string html = "<table class=\"bars\">";
  for (const size_t c : std::span(order).first(std::min(order.size(), kMostBars))) {
    html += fmt::format("<tr><th>{}<td><span style=\"width:{:.0f}px\"></span> {:.1f}%\n",
                        escaped(names[c]), shares[c] > 0 ? 220 * shares[c] / shares[order[0]] : 0,
                        100 * shares[c]);
  }
  return html + "</table>" +
         (order.size() > kMostBars
              ? fmt::format("<p>{} more not shown.</p>", order.size() - kMostBars)
              : "");
}

}  // namespace growmlp::report
