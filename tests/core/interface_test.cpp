// What a C++ program can add to a fit: a back end, a cluster, and a way to cancel.
#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "devices/forwarding.hpp"
#include "devices/watch.hpp"
#include "engine/threads.hpp"
#include "growmlp/fit.hpp"
#include "support/cases.hpp"
#include "support/system.hpp"

namespace growmlp::test {
namespace {

TEST(Version, IsSpeltFromItsParts) {
  EXPECT_EQ(GROWMLP_VERSION, std::to_string(GROWMLP_VERSION_MAJOR) + "." +
                                 std::to_string(GROWMLP_VERSION_MINOR) + "." +
                                 std::to_string(GROWMLP_VERSION_PATCH));
}

/// Counts the operations that reach it, and has `cpu` do them.
class CountingBackend final : public Backend {
 public:
  CountingBackend() = default;
  CountingBackend(const CountingBackend&) = delete;
  CountingBackend& operator=(const CountingBackend&) = delete;

  std::string name() const override { return "mine"; }
  std::string description() const override { return "counts"; }
  std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const override {
    rows_loaded = std::max(rows_loaded, rows.rows());
    return counted_->load(rows, reduction);
  }

  size_t operations = 0;
  mutable size_t rows_loaded = 0;

 private:
  std::function<void()> count_ = [this] { ++operations; };
  std::unique_ptr<Backend> cpu_ = open_backend({Device::cpu, 1});
  std::unique_ptr<Backend> counted_ = watched(*cpu_, count_);
};

/// Of two threads. MinGW 12's std::barrier can sleep for ever.
class Meeting {
 public:
  void arrive_and_wait() {
    const std::uint32_t arrival = ++arrivals_;
    if (arrival % 2 == 0) return os::wake_all(arrivals_);
    wait_for_change(arrivals_, arrival);
  }

 private:
  std::atomic<std::uint32_t> arrivals_ = 0;
};

/// One of two threads that stand in for processes.
class ThreadRank final : public Cluster {
 public:
  struct Link {
    Meeting meeting;
    std::array<std::vector<double>, 2> posted;
  };

  ThreadRank(Link& link, size_t rank) : link_(link), rank_(rank) {}
  size_t rank() const override { return rank_; }
  size_t size() const override { return 2; }
  void sum(std::span<double> values) override {
    link_.posted[rank_].assign(values.begin(), values.end());
    link_.meeting.arrive_and_wait();
    std::ranges::transform(link_.posted[0], link_.posted[1], values.begin(), std::plus{});
    link_.meeting.arrive_and_wait();
  }

 private:
  Link& link_;
  size_t rank_;
};

class FitInterface : public testing::Test {
 protected:
  /// Fits on two ranks, each with its options adjusted.
  std::array<std::future<Fitted>, 2> fit_together(
      const std::function<void(FitOptions&, size_t)>& adjust) {
    const auto as_rank = [this, adjust](size_t rank) {
      ThreadRank cluster(link_, rank);
      FitOptions own = options_;
      own.cluster = &cluster;
      adjust(own, rank);
      return fit(table_, own);
    };
    return {std::async(std::launch::async, as_rank, 0), std::async(std::launch::async, as_rank, 1)};
  }

  Table table_ = curved_table(64, Task::regress, 1);
  FitOptions options_{.method = IroMethod{}, .max_units = 3};

 private:
  ThreadRank::Link link_;
};

TEST_F(FitInterface, RunsOnABackEndOfOnesOwn) {
  const Fitted usual = fit(table_, options_);
  CountingBackend mine;
  options_.backend = &mine;
  const auto [model, report] = fit(table_, options_);
  EXPECT_EQ(report.device, "mine");
  EXPECT_GT(mine.operations, 10);
  EXPECT_EQ(model.network.weights, usual.model.network.weights);
}

/// Keeps a default fit small enough for the sanitizers.
AutomaticMethod brief_method() { return {.max_parameters = 40, .effort = Effort::quick}; }

TEST_F(FitInterface, TheDefaultFitRunsOnABackEndOfOnesOwn) {
  table_ = curved_table(30, Task::classify, 1);
  options_ = {.method = brief_method(), .max_units = 8};
  const Fitted usual = fit(table_, options_);
  CountingBackend counting;
  options_.backend = &counting;
  const Fitted fitted = fit(table_, options_);
  EXPECT_GT(counting.operations, 10);
  EXPECT_EQ(fitted.report.estimates.value().teacher_error,
            usual.report.estimates.value().teacher_error);
  EXPECT_EQ(fitted.model.network.weights, usual.model.network.weights);
}

TEST_F(FitInterface, ImitatesAModelAndReportsOnlyTheGap) {
  AutomaticMethod method = brief_method();
  const Model teacher = fit(table_, options_).model;
  method.teacher = teacher;
  const auto [model, report] = fit(table_, {.method = method, .max_units = 8});
  const Table unseen = curved_table(50, Task::regress, 2);
  EXPECT_TRUE(close(predict(model, unseen).values, predict(teacher, unseen).values, 0.2));
  EXPECT_FALSE(report.estimates);
  EXPECT_LT(report.teacher_gap.value(), 0.1);
  EXPECT_THROW(fit(curved_table(30, Task::classify, 1), {.method = method}), InputError);
}

TEST_F(FitInterface, TellsTheSchemaBeforeAnyWork) {
  CountingBackend mine;
  options_.backend = &mine;
  options_.on_schema = [](const Schema& schema) { throw InputError(schema.targets[0].name); };
  EXPECT_THAT([&] { fit(table_, options_); },
              testing::ThrowsMessage<InputError>(testing::StrEq("y")));
  EXPECT_EQ(mine.operations, 0);
}

TEST_F(FitInterface, AnotherThreadCancelsEveryMethod) {
  for (const Method& method :
       std::vector<Method>{AutomaticMethod{}, IroMethod{}, DiMethod{}, BackpropMethod{}}) {
    std::stop_source stop;
    Meeting midway;
    const std::jthread other([&] {
      midway.arrive_and_wait();
      stop.request_stop();
      midway.arrive_and_wait();
    });
    size_t asked = 0;
    const auto cancelled = [&] {
      // Holds the fit at its second operation while the other thread acts.
      if (++asked == 2) {
        midway.arrive_and_wait();
        midway.arrive_and_wait();
      }
      return stop.stop_requested();
    };
    EXPECT_THROW(fit(table_, {.method = method, .cancelled = cancelled}), Cancelled);
    EXPECT_EQ(asked, 2);
    // A fit that never came must not leave the other thread waiting.
    for (int missed = asked < 2 ? 2 : 0; missed > 0; --missed) midway.arrive_and_wait();
  }
}

TEST_F(FitInterface, RanksShareTheRowsAndGetOneModel) {
  std::array<CountingBackend, 2> backends;
  auto fits = fit_together([&](FitOptions& own, size_t rank) { own.backend = &backends[rank]; });
  const Fitted first = fits[0].get();
  EXPECT_EQ(first.model.network.weights, fits[1].get().model.network.weights);
  EXPECT_EQ(backends[1].rows_loaded, table_.rows() / 2);
  EXPECT_NEAR(first.report.train_error, score(first.model, table_).error, 1e-12);
}

TEST_F(FitInterface, OneRankCancelsAll) {
  auto fits = fit_together(
      [](FitOptions& own, size_t rank) { own.cancelled = [rank] { return rank == 1; }; });
  for (auto& fitted : fits) EXPECT_THROW(fitted.get(), Cancelled);
}

/// Runs whole searches, as a GPU does, and nothing else.
class SearchesOnly final : public ForwardingBackend {
 public:
  using ForwardingBackend::ForwardingBackend;
  std::unique_ptr<Engine> load(const RowSource& /*rows*/, Reduction* /*sums*/) const override {
    return std::make_unique<Searches>();
  }

 private:
  struct Searches final : ForwardingEngine {
    Engine& inner() override { throw std::logic_error("only searches are expected"); }
    bool minimise(const Architecture& /*shape*/, const Request& /*request*/,
                  std::span<Member> /*members*/, const SearchPlan& plan) override {
      return plan.evaluations == 5;
    }
  };
};

TEST(EngineWrappers, ForwardTheOptionalOperation) {
  const auto cpu = open_backend({Device::cpu});
  const SearchesOnly searching(*cpu);
  size_t steps = 0;
  const std::function<void()> count = [&] { ++steps; };
  const auto wrapped = watched(searching, count);
  const MemoryRows rows = random_rows({});
  EXPECT_TRUE(wrapped->load(rows, nullptr)->minimise({}, {}, {}, {.free = {}, .evaluations = 5}));
  EXPECT_EQ(steps, 1);
}

}  // namespace
}  // namespace growmlp::test
