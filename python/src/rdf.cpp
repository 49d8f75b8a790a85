// A PyROOT frame, as the library's booking sees it.
#include "rdf.hpp"

#include "arrays.hpp"
#include "inloop/rdf/frame.hpp"
#include "recipe/spec.hpp"

namespace inloop::python {
namespace {

/// Calls the methods of inloop.rdf._Frame.
class PyFrame final : public rdf::detail::Frame {
 public:
  explicit PyFrame(nb::handle frame) : frame_(frame) {
    node = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(frame.attr("address")));
    plain_errors = true;
    is_distributed = nb::cast<bool>(frame.attr("is_distributed"));
  }
  bool has_column(const std::string& column) const override {
    return nb::cast<bool>(frame_.attr("has_column")(to_str(column)));
  }
  std::vector<std::string> column_names() const override { return texts_of(frame_.attr("column_names")()); }
  std::string column_type(const std::string& column, std::string& why) const override {
    const nb::object answer = frame_.attr("column_type")(to_str(column));
    why = utf8(answer[1]);
    return utf8(answer[0]);
  }
  bool has_variations() const override { return nb::cast<bool>(frame_.attr("has_variations")()); }
  unsigned slots() const override { return nb::cast<unsigned>(frame_.attr("slots")()); }
  std::uintptr_t interpret(const std::string& code, const std::string& expression) const override {
    return nb::cast<std::uintptr_t>(frame_.attr("interpret")(to_str(code), to_str(expression)));
  }

 private:
  nb::handle frame_;
};

}  // namespace

void bind_rdf(nb::module_& module) {
  using detail::recipe::Spec;
  module.def("_define", [](nb::handle frame, const Spec& spec) { rdf::detail::define(PyFrame(frame), spec); });
  module.def("_histogram",
             [](nb::handle frame, std::uintptr_t model, nb::handle axes, nb::handle weight, std::uintptr_t result) {
               return rdf::detail::histogram(PyFrame(frame), reinterpret_cast<const void*>(model), texts_of(axes),
                                             utf8(weight), reinterpret_cast<void*>(result));
             });
  module.def("_explain",
             [](nb::handle frame, const Spec& spec) { return to_str(rdf::detail::explain(PyFrame(frame), spec)); });
}

}  // namespace inloop::python
