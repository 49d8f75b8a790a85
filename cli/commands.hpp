// The subcommands, and what the command line gives them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "inloop/model.hpp"
#include "recipe/json.hpp"

namespace inloop::cli {

namespace recipe = detail::recipe;
using recipe::Json;

/// Each subcommand reads only the fields that it has options for.
struct Arguments {
  bool json = false;
  std::string model;
  Json named_options = Json::object();  ///< Of the model.
  Options options;                      ///< The same.
  std::vector<std::string> inputs;
  Sampling sampling;
  std::string output;
  unsigned threads = 0;
  bool plan = false;

  // inspect
  bool dot = false;
  // run
  std::vector<std::string> only;
  bool rows = false;
  // bench
  double seconds = 1;
  bool profile = false;
  // config
  bool cflags = false;
  bool libs = false;
  bool cmake = false;
  // apply
  std::string tree;
  std::string output_tree;
  std::vector<std::string> columns;
  std::vector<std::string> masks;
  std::vector<std::string> pad_to;
  std::vector<std::string> pad_values;
  std::vector<std::string> truncate_to;
  std::vector<std::string> keep_members;
  std::vector<std::string> sort_by;
  std::vector<std::string> means;
  std::vector<std::string> deviations;
  std::vector<std::string> objects;
  std::vector<std::string> scan;
  std::string features;
  std::vector<std::string> scores;
  std::vector<std::string> more_models;
  Json plain_settings = Json::object();  ///< Each as it was typed.
  std::vector<std::string> groups;
  std::string preprocess;
  std::vector<std::string> variables;
  std::vector<std::string> friends;
  std::vector<std::string> keep;
  bool from_python = false;  ///< `model` is then the request that inloop.apply has written.
  bool force = false;
};

enum class Status : std::uint8_t { success = 0, failed_check = 1, bad_input = 2 };

// They throw on bad input.
Status inspect(const Arguments& arguments);
Status run(const Arguments& arguments);
Status verify(const Arguments& arguments);
Status bench(const Arguments& arguments);
Status apply(const Arguments& arguments);
Status convert(const Arguments& arguments);
Status config(const Arguments& arguments);
Status doctor(const Arguments& arguments);

}  // namespace inloop::cli
