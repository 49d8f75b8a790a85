// The files that `inloop apply` writes, and the record in each of how it was made.
#pragma once

#include <string>
#include <vector>

#include "apply/survey.hpp"

namespace inloop::cli {

struct Target {
  std::string path;
  std::size_t first_source;
  std::size_t end_source;
  std::string record;
  bool is_finished = false;  ///< An earlier run has written just what this one would.
};

bool names_a_folder(const std::string& output);

/// One file for all the inputs, or one for each in a folder. Throws if one has the ending of another format.
std::vector<Target> name_targets(const std::string& output, const std::vector<std::string>& inputs);

// Both throw if a target is a file that is read, under whatever name.
void spare_named_files(const std::vector<std::string>& paths, const std::vector<Target>& targets);
/// After the survey, which opens each ROOT file that will be read.
void spare_opened_files(const RootFiles& root, const std::vector<Target>& targets);

void add_records(const Request& request, const Survey& survey, std::vector<Target>& targets);

/// Throws if a target exists, but was made in another way or from other files.
void find_finished(const RootFiles& root, const Request& request, const std::string& tree,
                   std::vector<Target>& targets);

}  // namespace inloop::cli
