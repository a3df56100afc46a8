#include "arrays.hpp"
#include "frontend/values.hpp"

namespace growmlp::python {
namespace {

template <size_t kDimensions>
using Reals = nb::ndarray<const double, nb::ndim<kDimensions>, nb::c_contig, nb::device::cpu>;

/// The caller has checked that the shapes agree. Classes come as 0/1 columns.
nb::tuple batched_criterion(const Reals<2>& X, const Reals<2>& Y, const Reals<3>& weights,
                            bool classify, const std::string& activation, double ridge,
                            const std::string& precision, const Hardware& hardware,
                            const std::optional<nb::callable>& own) {
  const size_t count = weights.shape(0);
  const size_t hidden = weights.shape(1) * weights.shape(2);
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
      std::copy_n(&weights(k, 0, 0), hidden, &networks[k * length]);
      members.push_back({{&networks[k * length], length},
                         &fold,
                         {.ridge = ridge},
                         {&gradients[k * length], length}});
    }
    const auto backend = open_backend(hardware);
    const auto engine = backend->load(rows, nullptr);
    own ? engine->evaluate_criterion(shape, request, members, criterion_from(own))
        : engine->evaluate(shape, request, members);
    for (const Member& member : members) {
      const bool failed = member.losses.failed();
      values.push_back(failed ? NAN : member.losses.criterion);
      // The loss is a constant less the criterion.
      for (const double slope : member.gradient.first(hidden))
        slopes.push_back(failed ? NAN : -slope);
    }
  }
  return nb::make_tuple(to_array(std::move(values)), to_array(std::move(slopes)));
}

}  // namespace

LayerCriterion criterion_from(const std::optional<nb::callable>& function) {
  if (!function) return nullptr;
  return [&own = *function](const LayerScatter& scatter) {
    const nb::gil_scoped_acquire acquire;
    const auto copied = [](std::span<const double> values) {
      return to_array(std::vector(values.begin(), values.end()));
    };
    const nb::object given =
        own(copied(scatter.total), copied(scatter.cross), scatter.signals, scatter.targets);
    const auto entries = [&](size_t place) {
      const auto array = nb::cast<Reals<2>>(given[place]);
      return std::vector(array.data(), array.data() + array.size());
    };
    return CriterionValue{nb::cast<double>(given[0]), entries(1), entries(2)};
  };
}

void bind_criterion(nb::module_& module) {
  module.def("criterion", batched_criterion, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("check_criterion", [](const nb::callable& function, size_t signals, size_t targets) {
    const std::optional own(function);
    check_criterion(criterion_from(own), signals, targets);
  });
  module.def("named_criterion", [](const std::string& name, const Reals<2>& T, const Reals<2>& C) {
    const std::array named{j1_criterion, j2_criterion, j3_criterion, wilks_criterion};
    auto [value, by_total, by_cross] =
        named.at(static_cast<size_t>(Typed{"--criterion", name}.choice<IroMethod::Criterion>()))(
            {C.shape(0), C.shape(1), {T.data(), T.size()}, {C.data(), C.size()}});
    by_total.resize(T.size());
    by_cross.resize(C.size());
    return nb::make_tuple(value, to_array(std::move(by_total)), to_array(std::move(by_cross)));
  });
}

}  // namespace growmlp::python
