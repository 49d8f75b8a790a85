// The part of an output's record that says what was computed.
#pragma once

#include "apply/request.hpp"

namespace inloop::cli {

/// All but "inputs".
Json record_of(const Request& request);

/// Why a stored record, of this release or an earlier one, is not that of the request; empty if it is.
/// `wanted` is the request's own.
std::string difference(const Json& stored, const Json& wanted, const Request& request);

}  // namespace inloop::cli
