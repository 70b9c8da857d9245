"""Rewrites of an exported graph that leave its answers as they are, and that ONNX Runtime runs faster on a CPU."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from onnx import GraphProto, NodeProto, helper, numpy_helper

CHANNEL_BLOCK = 16  # the runtime keeps channels in blocks of this many, and has to unpack them to split a map


def streamline(graph: GraphProto) -> None:
    _convolve_parts_apart(graph)
    _replace_nodes(graph, [step for node in graph.node for step in _spelled_out(node)])


def _spelled_out(node: NodeProto) -> Iterator[NodeProto]:
    """The runtime's softmax goes value by value unless it runs along the last axis. Its steps go row by row."""
    if node.op_type != "Softmax" or (axis := _attribute(node, "axis", -1)) == -1:
        yield node
        return
    (logits,), (shares,) = node.input, node.output
    axes, top, lowered, odds, total = (f"{shares}/{name}" for name in ("axes", "top", "lowered", "odds", "total"))
    yield helper.make_node("Constant", [], [axes], value_ints=[axis])
    yield helper.make_node("ReduceMax", [logits], [top], axes=[axis])
    yield helper.make_node("Sub", [logits, top], [lowered])
    yield helper.make_node("Exp", [lowered], [odds])
    yield helper.make_node("ReduceSum", [odds, axes], [total])
    yield helper.make_node("Div", [odds, total], [shares])


def _convolve_parts_apart(graph: GraphProto) -> None:
    """Where a convolution's channels are split, with or without a SiLU between, each part gets one of its own."""
    makers = {name: node for node in graph.node for name in node.output}
    readers = Counter(name for node in graph.node for name in node.input)
    weights = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
    constants = {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    replaced: dict[str, list[NodeProto]] = {}
    for split in graph.node:
        if split.op_type != "Split" or _attribute(split, "axis", 0) != 1 or split.input[-1] not in constants:
            continue
        chain = _from_convolution(makers.get(split.input[0], NodeProto()), makers, readers)
        sizes = numpy_helper.to_array(constants[split.input[-1]])
        if not chain or (sizes % CHANNEL_BLOCK).any() or not all(name in weights for name in chain[0].input[1:]):
            continue
        replaced |= {node.output[0]: [] for node in (*chain, split)}
        for part, stop, size in zip(split.output, np.cumsum(sizes), sizes, strict=True):
            names = {name: f"{part}/{name}" for name in (*chain[0].input[1:], *(node.output[0] for node in chain))}
            names[split.input[0]] = part
            for name in chain[0].input[1:]:
                graph.initializer.append(numpy_helper.from_array(weights[name][stop - size : stop], names[name]))
            replaced[split.output[0]] += [_renamed(node, names) for node in chain]
    _replace_nodes(graph, [step for node in graph.node for step in replaced.get(node.output[0], [node])])


def _from_convolution(last: NodeProto, makers: dict[str, NodeProto], readers: Counter[str]) -> list[NodeProto]:
    """The plain convolution that `last` is, or that it ends the SiLU of, if nothing else reads them."""
    chain = [*(makers.get(name, NodeProto()) for name in last.input), last] if last.op_type == "Mul" else [last]
    shape = [(node.op_type, *(readers[name] for name in node.output)) for node in chain]
    is_silu = shape == [("Conv", 2), ("Sigmoid", 1), ("Mul", 1)] and chain[1].input == chain[0].output
    return chain if (is_silu or shape == [("Conv", 1)]) and _attribute(chain[0], "group", 1) == 1 else []


def _renamed(node: NodeProto, names: dict[str, str]) -> NodeProto:
    inputs, outputs = ([names.get(name, name) for name in side] for side in (node.input, node.output))
    twin = helper.make_node(node.op_type, inputs, outputs)
    twin.attribute.extend(node.attribute)
    return twin


def _replace_nodes(graph: GraphProto, nodes: list[NodeProto]) -> None:
    read = {name for node in nodes for name in node.input}
    nodes = [node for node in nodes if node.op_type != "Constant" or node.output[0] in read]
    weights = [weight for weight in graph.initializer if weight.name in read]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, weights))


def _attribute(node: NodeProto, name: str, default: int) -> int:
    return next((attribute.i for attribute in node.attribute if attribute.name == name), default)
