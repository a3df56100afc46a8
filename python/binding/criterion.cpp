#include "arrays.hpp"
#include "frontend/values.hpp"

namespace growmlp::python {
namespace {

template <size_t kDimensions>
using Reals = nb::ndarray<const double, nb::ndim<kDimensions>, nb::c_contig, nb::device::cpu>;

/// The caller has checked that the shapes agree. Classes come as 0/1 columns.
nb::tuple batched_criterion(const Reals<2>& X, const Reals<2>& Y, const Reals<3>& weights,
                            bool classify, const std::string& activation, double ridge,
                            const std::string& precision, const Hardware& hardware) {
  const size_t count = weights.shape(0);
  const size_t own = weights.shape(1) * weights.shape(2);
  const Architecture shape(
      X.shape(1), {{weights.shape(1), Typed{"--activation", activation}.choice<Activation>()},
                   {Y.shape(1), Activation::linear}});
  const Request request{.precision = Typed{"--precision", precision}.choice<Precision>()};
  std::vector<double> values;
  std::vector<double> slopes;
  {
    const nb::gil_scoped_release release;
    MemoryRows rows(X.shape(1), Y.shape(1));
    rows.reserve(X.shape(0));
    for (size_t row = 0; row < X.shape(0); ++row)
      rows.add({&X(row, 0), X.shape(1)}, {&Y(row, 0), Y.shape(1)});
    const Fold fold = centred_fold(rows, classify ? Task::classify : Task::regress);
    const size_t length = shape.weight_count();
    std::vector<double> networks(count * length);
    std::vector<double> gradients(count * length);
    std::vector<Member> members;
    for (size_t k = 0; k < count; ++k) {
      std::copy_n(&weights(k, 0, 0), own, &networks[k * length]);
      members.push_back({{&networks[k * length], length},
                         &fold,
                         {.ridge = ridge},
                         {&gradients[k * length], length}});
    }
    open_backend(hardware)->load(rows, nullptr)->evaluate(shape, request, members);
    for (const Member& member : members) {
      const bool failed = member.losses.failed();
      values.push_back(failed ? NAN : member.losses.criterion);
      // The loss is a constant less the criterion.
      for (const double slope : member.gradient.first(own)) slopes.push_back(failed ? NAN : -slope);
    }
  }
  return nb::make_tuple(to_array(std::move(values)), to_array(std::move(slopes)));
}

}  // namespace

void bind_criterion(nb::module_& module) { module.def("criterion", batched_criterion); }

}  // namespace growmlp::python
