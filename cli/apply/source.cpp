// Finding a column in an input or in one of its friends.
#include "apply/source.hpp"

#include <algorithm>

#include "apply/friend_columns.hpp"

namespace inloop::cli {
namespace {

/// A friend's column, with the input's entry numbers.
class ShiftedColumn final : public Column {
 public:
  ShiftedColumn(const RootFiles& root, const FilePart& part, std::unique_ptr<Column> column)
      : Column(column->type), root_(root), part_(part), column_(std::move(column)) {}

  void read(std::int64_t first, std::int64_t end, Values& values) override {
    about(part_.path, root_, [&] { column_->read(part_.first + first, part_.first + end, values); });
  }

 private:
  const RootFiles& root_;
  const FilePart& part_;
  std::unique_ptr<Column> column_;
};

std::shared_ptr<Dataset> reopen(const RootFiles& root, const FilePart& part) {
  std::shared_ptr<Dataset> dataset = root.open(part.path, {part.tree});
  if (!dataset || dataset->origin().uuid != part.origin.uuid) fail("the file was replaced while it was being read");
  return dataset;
}

}  // namespace

OpenSource::OpenSource(const RootFiles& root, const Source& source)
    : OpenSource(root, source, {reopen(root, source.file)}) {
  for (const FilePart& part : source.friends) {
    datasets_.push_back(about(part.path, root, [&] { return reopen(root, part); }));
  }
}

OpenSource::OpenSource(const RootFiles& root, const Source& source, std::vector<std::shared_ptr<Dataset>> datasets)
    : root_(root), source_(source), datasets_(std::move(datasets)) {}

std::unique_ptr<Column> OpenSource::column(const std::string& name) {
  if (std::unique_ptr<Column> own = datasets_[0]->column(name)) return own;
  return column_of_one(source_.friends, name, [&](const FilePart& part) -> std::unique_ptr<Column> {
    Dataset& dataset = *datasets_[1 + (&part - source_.friends.data())];
    std::unique_ptr<Column> found = about(part.path, root_, [&] { return friend_column(dataset, part.name, name); });
    return found ? std::make_unique<ShiftedColumn>(root_, part, std::move(found)) : nullptr;
  });
}

void OpenSource::begin_range(std::int64_t first, std::int64_t end) {
  for (std::size_t i = 0; i < datasets_.size(); ++i) {
    const std::int64_t shift = i == 0 ? 0 : source_.friends[i - 1].first;
    datasets_[i]->begin_range(first + shift, end + shift);
  }
}

std::vector<std::string> OpenSource::column_names() {
  std::vector<std::string> names;
  for (const std::shared_ptr<Dataset>& dataset : datasets_) {
    std::ranges::move(dataset->column_names(), std::back_inserter(names));
  }
  return names;
}

std::string OpenSource::no_column(const std::string& name) {
  for (const std::shared_ptr<Dataset>& dataset : datasets_) {
    if (const std::string cause = dataset->blind_spot(); !cause.empty()) {
      return text(quote(name), " is not in ", quote(dataset->name()), " itself, and ", cause);
    }
  }
  std::vector<std::string> names = column_names();
  // A file can have a thousand columns, so those that start as this one does come first.
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& other) {
    return std::ranges::mismatch(name, other).in1 - name.begin();
  });
  return text("there is no column ", quote(name), " in ", quote(source_.file.tree), "; there are ", listed(names));
}

}  // namespace inloop::cli
