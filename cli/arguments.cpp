#include <fmt/format.h>

#include "commands.hpp"
#include "console.hpp"
#include "frontend/column_lists.hpp"
#include "frontend/method_options.hpp"
#include "growmlp/error.hpp"
#include "growmlp/version.hpp"
#include "option_kinds.hpp"

namespace growmlp::cli {
namespace {

void add_date_order(CLI::App& command, Roles& roles) {
  add_choice<DateOrder>(command, "--dates", roles.dates,
                        "Day or month first, where the cells do not show it");
}

void add_roles(CLI::App& command, Roles& roles) {
  add_names(command, "--target", roles.targets, "What to predict (default: the last column)");
  add_names(command, "--ignore", roles.ignored, "Columns to leave out");
  add_names(command, "--categories", roles.categories,
            "Columns to take as labels, even if numbers");
  add_choice<Task>(command, "--task", roles.task,
                   "Default: text, and whole numbers that are codes, mean classes");
  command
      .add_option("--missing", roles.missing, "These also count as missing, as in --missing=-200")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("MARK[,MARK...]");
  add_names(command, "--keep", roles.kept, "As they are, though like identifiers or marks");
  add_date_order(command, roles);
  command.add_flag("--keep-last-row", roles.keep_last_row, "It is data, not totals");
}

void add_data(CLI::App& command, Arguments& arguments) {
  command
      .add_option("DATA", arguments.data,
                  "CSV, xlsx, Parquet, JSON Lines, ARFF, LIBSVM, FANN or .npy: files, a folder, or "
                  "- for standard input")
      ->required();
  Layout& layout = arguments.layout;
  command.add_option("--sheet", layout.sheet, "Of a workbook (default: the first)")
      ->type_name("NAME");
  for (CLI::Option* option :
       {add_choice<char>(command, "--separator", layout.separator,
                         {"comma", "semicolon", "tab", "blank", "bar"}, {',', ';', '\t', ' ', '|'},
                         "Between cells"),
        add_choice<char>(command, "--decimal", layout.decimal, {"point", "comma"}, {'.', ','},
                         "Within numbers"),
        add_choice<bool>(command, "--header", layout.header, {"yes", "no"}, {true, false},
                         "Whether a line names the columns"),
        add_count(command, "--skip", layout.skip, "Lines above the table"),
        command
            .add_option("--encoding", layout.encoding, "Such as cp1252 or utf-16 (default: utf-8)")
            ->type_name("NAME")}) {
    option->group("Layout of text files, worked out unless given");
  }
}

void add_step(CLI::App& command, Arguments& arguments) {
  add_count(command, "--step", arguments.step, "Rows from one window's start to the next's");
  command.add_option("--recording", arguments.recording, "A column that names the recordings")
      ->type_name("COL");
}

void add_model_and_data(CLI::App& command, Arguments& arguments) {
  command.add_option("MODEL", arguments.model, "A model file")->required();
  add_data(command, arguments);
  add_date_order(command, arguments.options.roles);
  add_hardware(command, arguments.options.hardware);
  add_step(command, arguments);
}

void add_json(CLI::App& command, Arguments& arguments) {
  command.add_flag("--json", arguments.json, "Print one JSON object");
}

void describe_fit(CLI::App& fit, Arguments& arguments) {
  FitOptions& options = arguments.options;
  add_data(fit, arguments);
  fit.add_option("-o,--output", arguments.output, "Save the model here")->type_name("MODEL");
  add_roles(fit, options.roles);
  add_count(fit, "--window", arguments.window,
            "The rows are raw samples: learn from windows of so many");
  add_step(fit, arguments);
  fit.add_option("--test", arguments.test, "Score the model on this file")->type_name("FILE");
  add_count(fit, "--seed", options.seed, "Default: 0");
  add_hardware(fit, options.hardware);
  add_typed(
      fit, "--memory", "SIZE", [&](const Typed& typed) { options.hardware.memory = typed.size(); },
      "For rows and their states, beside a mapped file (default: 400M)");
  add_choice<Precision>(fit, "--precision", options.precision,
                        "Default: mixed for --method auto, else f64");
  add_count(fit, "--max-units", options.max_units, "The most hidden units");
  add_count(fit, "--cv", options.cv,
            "Also repeat the whole fit on so many folds, for a clean estimate");
  fit.add_option("--report", arguments.report, "Write a page on the fit, for --test if given")
      ->type_name("FILE.html");
  fit.add_flag("--quiet", arguments.quiet, "Show no progress");
  add_json(fit, arguments);
}

/// As typed. Their meaning is known only once all are read.
struct MethodTexts {
  std::string name = "auto";
  std::map<std::string, std::string> options;
};

void add_methods(CLI::App& fit, Arguments& arguments, MethodTexts& texts) {
  fit.add_option("--method", texts.name,
                 "Default: auto, which needs no option. The others follow the papers")
      ->type_name(alternatives(method_names()));
  fit.add_option("--validation", arguments.validation, "Validate on this file, not on folds")
      ->type_name("FILE")
      ->group("With --method auto");
  for (const MethodOption& option : method_options()) {
    const auto keep = [&texts](const Typed& typed) { texts.options[typed.flag] = typed.text; };
    CLI::Option* added = option.reader.form.empty()
                             ? fit.add_flag_callback(
                                   option.flag,
                                   [keep, &option] {
                                     keep({option.flag, "true"});
                                   },
                                   option.help)
                             : add_typed(fit, option.flag, option.reader.form, keep, option.help);
    added->group("With " + option.scope());
  }
}

void choose_method(const MethodTexts& texts, Arguments& arguments) {
  arguments.options.method = make_method(texts.name, texts.options);
  if (arguments.validation && texts.name != "auto")
    throw InputError("--validation has a meaning only with --method auto.");
  if (arguments.window) {
    arguments.options.window = {*arguments.window, arguments.step, arguments.recording};
  } else if (arguments.step || arguments.recording) {
    throw InputError("--step and --recording have a meaning only with --window.");
  }
  if (texts.options.contains("--from")) arguments.from = texts.options.at("--from");
}

void describe_predict(CLI::App& predict, Arguments& arguments) {
  add_model_and_data(predict, arguments);
  predict.add_option("-o,--output", arguments.output, "Default: standard output")
      ->type_name("FILE");
  predict.add_flag("--probabilities", arguments.probabilities, "Add a column for each class");
  predict.add_flag("--axes", arguments.axes, "Add a column for each discriminant axis");
  add_count(predict, "--states", arguments.states, "Add a column for each unit of hidden layer N");
  add_typed(
      predict, "--interval", "P", [&](const Typed& typed) { arguments.interval = typed.number(); },
      "Add the ends of intervals that hold this share of new rows, such as 0.9");
  predict.add_flag("--outside", arguments.outside,
                   "Add a column that is 1 for a row unlike the training rows");
  predict.add_flag("--reasons", arguments.reasons, "Add each column's share of the prediction");
  predict.add_flag("--derivatives", arguments.derivatives,
                   "Add the slope by each column of numbers");
  predict.add_flag("--strict", arguments.strict,
                   "Refuse new levels, unexpected missing values and far-off numbers");
  predict.add_flag("--raw-labels", arguments.raw_labels,
                   "Put no apostrophe before text that a spreadsheet would run as a formula");
}

}  // namespace

Command parse_arguments(const std::vector<std::string>& words, Arguments& arguments) {
  CLI::App app("Builds a small neural network for a table, by itself.", "growmlp");
  app.set_version_flag("--version", GROWMLP_VERSION);
  app.require_subcommand(1);
  app.allow_windows_style_options(false);
  Command chosen = nullptr;
  const auto command = [&](const char* name, Command run, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&chosen, run] { chosen = run; });
  };

  CLI::App& fit = command("fit", run_fit, "Grow a network for a table");
  describe_fit(fit, arguments);
  MethodTexts method;
  add_methods(fit, arguments, method);
  describe_predict(command("predict", run_predict, "Write a model's predictions as CSV"),
                   arguments);

  CLI::App& score = command("score", run_score, "Measure a model's error on a table");
  add_model_and_data(score, arguments);
  add_json(score, arguments);

  CLI::App& criterion =
      command("criterion", run_criterion, "Print tr(T^-1 B) or R^2 of the columns as they are");
  add_data(criterion, arguments);
  add_roles(criterion, arguments.options.roles);
  add_json(criterion, arguments);

  command("show", run_show, "Describe a model")
      .add_option("MODEL", arguments.model, "A model file")
      ->required();
  CLI::App& shrink = command("shrink", run_shrink, "Take a smaller network from a model's curve");
  shrink.add_option("MODEL", arguments.model, "A model file")->required();
  add_count(shrink, "--max-parameters", arguments.max_parameters, "The most weights and biases")
      ->required();
  shrink.add_option("-o,--output", arguments.output, "Save it here")
      ->required()
      ->type_name("MODEL");
  CLI::App& exporter = command("export", run_export, "Write a model as ONNX or as a C header");
  exporter.add_option("MODEL", arguments.model, "A model file")->required();
  exporter.add_option("-o,--output", arguments.output, "Its ending chooses the format")
      ->required()
      ->type_name("NAME.onnx|NAME.h");
  add_choice<NumberType>(exporter, "--precision", arguments.number_type,
                         "Default: f32. Integers are for a C header");
  exporter.add_flag("--plain", arguments.plain,
                    "ONNX with numbers only, dense weights and core operators");
  exporter.add_option("--check", arguments.test, "Score the export's arithmetic on this file")
      ->type_name("FILE");
  add_json(exporter, arguments);
  command("devices", run_devices, "List the back ends on this machine")
      .add_flag("--check", arguments.check, "Compare each with the reference");

  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
    if (fit.parsed()) choose_method(method, arguments);
  } catch (const CLI::Success& success) {
    app.exit(success);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}. See --help.", error.what()));
  }
  arguments.layout.needs_numbers = [&arguments](const std::string& name) {
    return may_need_numbers(arguments.options, name);
  };
  return chosen;
}

int run_command_line(const std::vector<std::string>& words) {
  const auto failure = attempt([&] {
    Arguments arguments;
    if (const Command command = parse_arguments(words, arguments)) command(arguments);
  });
  return failure ? failure->report() : 0;
}

}  // namespace growmlp::cli
