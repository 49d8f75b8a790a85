"""Writes an XGBoost model's JSON in the binary format of versions up to 2.1, which later ones cannot write."""

import struct


def old_binary(model, base_score, major_version):
    learner = model["learner"]
    booster = learner["gradient_booster"]
    forest = booster.get("gbtree", booster)["model"]
    weights = booster.get("weight_drop") or forest.get("weight_drop")
    sizes = {key: int(learner["learner_model_param"][key]) for key in ("num_feature", "num_class")}

    def string(text):
        return struct.pack("<Q", len(text)) + text.encode()

    out = b"binf" if major_version else b""
    out += struct.pack("<f5i112x", base_score, *sizes.values(), 1, 0, major_version)
    out += string(learner["objective"]["name"]) + string("dart" if weights else "gbtree")
    out += struct.pack("<2i152x", len(forest["trees"]), 1)
    for tree in forest["trees"]:
        keys = ("left_children", "right_children", "split_indices", "default_left", "split_conditions")
        nodes = list(zip(*map(tree.get, keys), strict=True))
        out += struct.pack("<2i140x", 1, len(nodes))
        for left, right, feature, default_left, value in nodes:
            out += struct.pack("<3iIf", 0, left, right, feature | default_left << 31, value)
        out += bytes(16 * len(nodes))
    out += struct.pack(f"<{len(forest['trees'])}i", *forest["tree_info"])
    if weights:
        out += struct.pack(f"<Q{len(weights)}f", len(weights), *weights)
    attributes = learner["attributes"]
    return out + struct.pack("<Q", len(attributes)) + b"".join(string(k) + string(v) for k, v in attributes.items())
