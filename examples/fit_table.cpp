// Fits a table whose last column is the target, scores the model, and exports it as C.
//
// Usage: growmlp-fit-table TRAIN.csv TEST.csv MODEL.h
#include <growmlp/export.hpp>
#include <growmlp/table_file.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: growmlp-fit-table TRAIN.csv TEST.csv MODEL.h");
  const growmlp::Model model = growmlp::fit(growmlp::read_table(argv[1])).model;
  std::cout << model.parameters() << " parameters, test error "
            << growmlp::score(model, growmlp::read_table(argv[2])).error << '\n';
  growmlp::export_model(model, argv[3]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
