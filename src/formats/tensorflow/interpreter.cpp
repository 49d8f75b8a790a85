// Goes through a TensorFlow graph as a session would, and describes what it computes to an Emitter.
#include "formats/tensorflow/interpreter.hpp"

#include <algorithm>
#include <unordered_set>

#include "formats/limits.hpp"

namespace inloop::formats::tensorflow {
namespace {

std::string_view string_of(const NodeDef& node, std::string_view attribute) {
  const auto found = node.attributes.find(attribute);
  return found == node.attributes.end() || found->second.strings.empty() ? "" : found->second.strings[0];
}

const NodeDef& source_of(const NodeDef& node, std::size_t input, std::string_view op) {
  if (input >= node.inputs.size() || node.inputs[input].node->op != op) {
    fail("node ", quote(node.name), " is part of a loop, and needs an input from a ", op);
  }
  return *node.inputs[input].node;
}

/// A loop's Merge has one input from before the loop, and one from the last iteration, in either order.
const NodeDef& merged(const NodeDef& merge, std::string_view op) {
  return source_of(merge, !merge.inputs.empty() && merge.inputs[0].node->op == op ? 0 : 1, op);
}

bool changes_a_variable(std::string_view op) {
  return op.starts_with("Assign") || (op.starts_with("Resource") && !op.starts_with("ResourceGather")) ||
         op.starts_with("Apply") || op.starts_with("ScatterAdd") || op.starts_with("ScatterUpdate");
}

bool calls(std::string_view op) {
  return op.ends_with("PartitionedCall") || op.ends_with("While") || op.ends_with("If");
}

}  // namespace

void Interpreter::restore(const Edge& operation, ReadEntry read) {
  read_entry_ = std::move(read);
  is_restoring_ = true;
  run({operation}, {});
  is_restoring_ = false;
}

Items Interpreter::run(const std::vector<Edge>& wanted, Outcomes fed) { return evaluate(program_.main, wanted, fed); }

void Interpreter::check_variables(const std::vector<graph::Emitter::Port>& outputs) const {
  const std::set<onnx::Value> needed = graph_.needed_by(outputs);
  for (const auto& [name, value] : variables_) {
    if (!changed_.contains(name) || !needed.contains(value.name)) continue;
    fail("the outputs depend on the variable ", quote(name),
         ", which each call changes; export the model without that state");
  }
}

/// Its own stack lets a graph be of any depth.
Items Interpreter::evaluate(const GraphDef& body, const std::vector<Edge>& wanted, Outcomes& known) {
  const auto level = graph_.nest();
  std::vector<const NodeDef*> pending;
  std::unordered_set<const NodeDef*> started;
  for (const Edge& edge : wanted) pending.push_back(edge.node);
  while (!pending.empty()) {
    const NodeDef* const node = pending.back();
    graph_.spend();
    if (!known.contains(node) && started.insert(node).second) {
      for (const Edge& source : sources_of(body, *node)) {
        if (known.contains(source.node)) continue;
        if (started.contains(source.node)) fail("the graph has a cycle through ", quote(node->name));
        pending.push_back(source.node);
      }
      continue;
    }
    if (!known.contains(node)) settle(body, *node, known);
    pending.pop_back();
  }
  Items items;
  for (const Edge& edge : wanted) items.push_back(input_of(edge, known).items[0]);
  return items;
}

std::vector<Edge> Interpreter::sources_of(const GraphDef& body, const NodeDef& node) {
  if (node.op != "Exit") return node.inputs;
  std::vector<Edge> sources;
  for (const NodeDef* const enter : frame_of(body, node).enters) {
    std::ranges::copy(enter->inputs, std::back_inserter(sources));
  }
  return sources;
}

/// With one item.
Interpreter::Outcome Interpreter::input_of(const Edge& edge, const Outcomes& known) const {
  const Outcome& all = known.at(edge.node);
  Outcome one{Items(1), all.is_dead, all.guards};
  if (all.is_dead || edge.port < 0) return one;
  if (edge.node->op == "Switch" && all.items.size() == 3 && all.items[2].tensor) {
    const Tensor& condition = all.items[2].tensor;
    one.is_dead = condition.is_known() && (condition.integer("a condition") != 0) != (edge.port == 1);
    if (one.is_dead) return one;
    if (!condition.is_known()) one.guards[condition.name] = edge.port == 1;
  }
  const bool has_failed = all.items.size() == 1 && !all.items[0].failure.empty();
  one.items[0] =
      has_failed || edge.port < std::ssize(all.items)
          ? all.items[has_failed ? 0 : edge.port]
          : Item{.failure = text("output ", edge.port, " of node ", quote(edge.node->name), " is not supported")};
  return one;
}

void Interpreter::settle(const GraphDef& body, const NodeDef& node, Outcomes& known) {
  Outcome outcome;
  try {
    Items inputs;
    for (const Edge& edge : node.op == "Merge" ? std::vector<Edge>() : sources_of(body, node)) {
      Outcome input = input_of(edge, known);
      outcome.is_dead = outcome.is_dead || input.is_dead;
      outcome.guards.merge(input.guards);
      if (edge.port >= 0) inputs.push_back(std::move(input.items[0]));
    }
    graph_.spend(outcome.guards.size());
    if (node.op == "Merge") {
      outcome = merge(node, known);
    } else if (node.op == "Exit" && !outcome.is_dead) {
      run_frame(body, node, known);
      outcome.items = known.at(&node).items;
    } else if (!outcome.is_dead) {
      outcome.items = compute(node, inputs);
    }
  } catch (const graph::LimitError&) {
    throw;
  } catch (const Failed& earlier) {
    outcome.items = {{.failure = earlier.what()}};
  } catch (const Error& error) {
    outcome.items = {{.failure = text("node ", quote(node.name), " (", printable(node.op), "): ", error.what())}};
  }
  known[&node] = std::move(outcome);
}

Interpreter::Outcome Interpreter::merge(const NodeDef& node, const Outcomes& known) const {
  std::vector<Outcome> live;
  for (const Edge& edge : node.inputs) {
    if (Outcome input = input_of(edge, known); edge.port >= 0 && !input.is_dead) live.push_back(std::move(input));
  }
  if (live.size() < 2) return live.empty() ? Outcome{.is_dead = true} : live[0];
  for (const auto& [name, value] : live[0].guards) {
    const auto other = live[1].guards.find(name);
    if (live.size() > 2 || other == live[1].guards.end() || other->second == value) continue;
    Outcome both{{choose(conditions_.at(name), live[value ? 0 : 1].items[0], live[value ? 1 : 0].items[0])},
                 false,
                 live[1].guards};
    both.guards.erase(name);
    return both;
  }
  for (const Outcome& input : live) input.items[0].as_tensor();
  fail("its inputs are not the two branches of one condition");
}

Interpreter::Frame Interpreter::frame_of(const GraphDef& body, const NodeDef& exit) {
  const auto [place, is_new] = frames_.try_emplace(&body);
  Frames& frames = place->second;
  for (std::size_t i = 0; is_new && i < body.nodes.size(); ++i) {
    const NodeDef& node = body.nodes[i];
    if (node.op == "Enter") frames.enters[string_of(node, "frame_name")].push_back(&node);
    if (node.op == "Switch" && node.inputs.size() > 1 && node.inputs[0].node->op == "Merge") {
      frames.switches[node.inputs[1].node].push_back(&node);
    }
  }
  const NodeDef& own = source_of(exit, 0, "Switch");
  Frame frame{frames.enters[string_of(merged(source_of(own, 0, "Merge"), "Enter"), "frame_name")],
              frames.switches[&source_of(own, 1, "LoopCond")]};
  graph_.spend(frame.enters.size());
  return frame;
}

void Interpreter::run_frame(const GraphDef& body, const NodeDef& exit, Outcomes& known) {
  const Frame frame = frame_of(body, exit);
  const NodeDef* const condition = &source_of(*exit.inputs[0].node, 1, "LoopCond");
  // The states at the end are kept under the condition's node, for the loop's other exits.
  if (!known.contains(condition)) {
    Outcomes entered;
    for (const NodeDef* const enter : frame.enters) {
      if (enter->inputs.empty()) fail("node ", quote(enter->name), " has no input");
      entered[enter].items = input_of(enter->inputs[0], known).items;
    }
    Items states;
    std::vector<Edge> nexts;
    for (const NodeDef* const each : frame.switches) {
      const auto first = entered.find(&merged(*each->inputs[0].node, "Enter"));
      if (first == entered.end()) fail("node ", quote(each->name), " belongs to two loops");
      states.push_back(first->second.items[0]);
      nexts.push_back({&merged(*each->inputs[0].node, "NextIteration"), 0});
    }
    const auto within = [&](const std::vector<Edge>& wanted, const Items& now) {
      Outcomes inside = entered;
      graph_.spend(entered.size());
      for (std::size_t i = 0; i < now.size(); ++i) {
        inside[frame.switches[i]->inputs[0].node].items = {now[i]};
        inside[frame.switches[i]].items = {now[i], now[i]};
      }
      return evaluate(body, wanted, inside);
    };
    const Items last = repeat(
        graph_, states, [&](const Items& now) { return within({{condition, 0}}, now); },
        [&](const Items& now) { return within(nexts, now); });
    known[condition].items = last;
  }
  const std::size_t position = std::ranges::find(frame.switches, exit.inputs[0].node) - frame.switches.begin();
  const Items& last = known[condition].items;
  if (position >= last.size()) fail("it leaves a loop that has no such value");
  known[&exit].items = {last[position]};
}

Items Interpreter::call(const NodeDef& node, std::string_view attribute, const Items& arguments) {
  const std::string_view name = attribute.empty() ? node.op : string_of(node, attribute);
  const auto found = program_.functions.find(name);
  if (found == program_.functions.end()) fail("the file has no function ", quote(name));
  const GraphDef& body = found->second;
  if (arguments.size() != body.arguments.size()) fail("the function ", quote(name), " has other arguments");
  graph_.spend(body.nodes.size());
  Outcomes known;
  for (std::size_t i = 0; i < arguments.size(); ++i) known[body.arguments[i]].items = {arguments[i]};
  std::vector<Edge> wanted = body.results;
  for (const NodeDef& each : body.nodes) {
    if (changes_a_variable(each.op) || calls(each.op)) wanted.push_back({&each, -1});
  }
  Items results = evaluate(body, wanted, known);
  results.resize(body.results.size());
  return results;
}

Item Interpreter::read_variable(const Item& handle) {
  // In a frozen graph, it has become a constant.
  if (handle.variable.empty()) return handle;
  if (is_restoring_) fail("a variable is read while it is restored");
  if (!variables_.contains(handle.variable)) {
    if (!entries_.contains(handle.variable)) {
      fail("the variable ", quote(handle.variable),
           " has no value in the file; freeze the graph, or give its SavedModel");
    }
    variables_[handle.variable] = read_entry_(entries_[handle.variable]);
  }
  Tensor value = variables_[handle.variable];
  // What was computed from it here would not show that the outputs depend on it.
  value.entries.reset();
  return {value};
}

Items Interpreter::compute(const NodeDef& node, const Items& inputs) {
  const std::string_view op = node.op;
  if (op == "VarHandleOp" || op == "VariableV2" || op == "Variable") {
    return {
        {.variable = std::string(string_of(node, "shared_name").empty() ? node.name : string_of(node, "shared_name"))}};
  }
  if (op == "Const") {
    const auto place = constants_.try_emplace(&node).first;
    constexpr std::int64_t string_type = 7;
    Operation constant(graph_, op, node.attributes, {});
    if (constant.attribute("dtype").types == Dims{string_type}) {
      return {{.strings = read_strings(constant.attribute("value").message)}};
    }
    if (!place->second.tensor) place->second.tensor = constant.run()[0];
    return {place->second};
  }
  if (op == "NoOp" || op == "Assert") return {};
  if (op == "Identity" || op == "IdentityN" || op == "NextIteration" || op == "LoopCond") return inputs;
  if (op == "PlaceholderWithDefault" && !inputs.empty()) return inputs;
  if (op.starts_with("Placeholder")) fail("it is an input that the signature does not have");
  if (op.ends_with("PartitionedCall")) return call(node, "f", inputs);
  if (program_.functions.contains(op)) return call(node, {}, inputs);
  if (op == "While" || op == "StatelessWhile") {
    return repeat(
        graph_, inputs, [&](const Items& now) { return call(node, "cond", now); },
        [&](const Items& now) { return call(node, "body", now); });
  }
  if (inputs.empty()) fail("the TensorFlow operator ", quote(op), " is not supported");
  if (op == "If" || op == "StatelessIf") {
    return branch(
        inputs, [&](const Items& given) { return call(node, "then_branch", given); },
        [&](const Items& given) { return call(node, "else_branch", given); });
  }
  if (op == "Switch" && inputs.size() == 2) {
    conditions_[inputs[1].as_tensor().name] = inputs[1].tensor;
    return {inputs[0], inputs[0], inputs[1]};
  }
  if (op == "RestoreV2" && inputs.size() == 3) {
    Items restored;
    const bool is_whole = std::ranges::all_of(inputs[2].strings, &std::string::empty);
    for (const std::string& name : inputs[1].strings) restored.push_back(is_whole ? Item{.strings = {name}} : Item());
    return restored;
  }
  if (changes_a_variable(op)) {
    if (!is_restoring_) changed_.insert(inputs[0].variable);
    if (is_restoring_ && inputs.size() == 2 && inputs[1].strings.size() == 1) {
      entries_[inputs[0].variable] = inputs[1].strings[0];
    }
    fail("the outputs depend on a change of a variable");
  }
  if (op == "ReadVariableOp") return {read_variable(inputs[0])};
  if (std::optional<Items> results = list_operation(op, inputs)) return std::move(*results);
  Tensors tensors;
  for (const Item& input : inputs) tensors.push_back(read_variable(input).as_tensor());
  Items results;
  for (Tensor& result : Operation(graph_, op, node.attributes, tensors).run()) results.push_back({std::move(result)});
  return results;
}

}  // namespace inloop::formats::tensorflow
