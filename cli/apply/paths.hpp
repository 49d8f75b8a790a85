// The lists of files that `inloop apply` is given.
#pragma once

#include <string>
#include <vector>

namespace inloop::cli {

/// The arguments, with the lines of a file LIST in place of each "@LIST". Each LIST is added to `lists`.
std::vector<std::string> expand_lists(const std::vector<std::string>& arguments, std::vector<std::string>& lists);

/// The files of one --friend.
struct FriendPaths {
  std::string name;                ///< May be empty.
  std::vector<std::string> paths;  ///< One for each input, or else one for all of them together.
};

/// From "[NAME=]PATH", where PATH is a file, a list, or a folder whose files are named as the inputs.
FriendPaths find_friend(const std::string& setting, const std::vector<std::string>& inputs,
                        std::vector<std::string>& lists);

/// For each input, the file of its name in `folder`. Throws if two have one name.
std::vector<std::string> namesakes_in(const std::string& folder, const std::vector<std::string>& inputs);

}  // namespace inloop::cli
