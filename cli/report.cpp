// Printing as text or as JSON.
#include "report.hpp"

#include <iostream>

namespace inloop::cli {

void report(const Arguments& arguments, const Json& json, const std::string& for_people) {
  // A model's names need not be UTF-8, which JSON must be.
  std::cout << (arguments.json ? json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n' : for_people);
}

void note(const std::string& message) { std::cerr << "inloop: " << message << '\n'; }

}  // namespace inloop::cli
