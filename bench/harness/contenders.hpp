// The contenders that are always there.
#pragma once

#include <memory>
#include <string>

#include "contender.hpp"
#include "inloop/options.hpp"

namespace bench {

/// Copies into a context, runs it, and copies out.
std::unique_ptr<Contender> inloop_context(const Case& subject, const inloop::Options& options);
/// What the tuple call does, for a signature known only at run time.
std::unique_ptr<Contender> inloop_call(const Case& subject);

/// Persistent buffers bound through Ort::IoBinding, and bound again only when their shape changes.
std::unique_ptr<Contender> ort_bound(const Case& subject);
/// Session::Run on tensors that wrap the caller's inputs.
std::unique_ptr<Contender> ort_plain(const Case& subject);
void create_ort_session(const std::string& model);

}  // namespace bench
