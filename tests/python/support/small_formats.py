"""One small forest in each format: 1 if a < 0.5, else 2 if b < 1.5, else 4."""

import json
import struct

import numpy as np

from xgboost_binary import old_binary

ROWS = np.array([[0, 0], [1, 1], [1, 2]], "f4")
SCORES = [[1], [2], [4]]

TMVA = """<?xml version="1.0"?>
<MethodSetup Method="BDT::small">
  <GeneralInfo><Info name="AnalysisType" value="Regression"/></GeneralInfo>
  <Options><Option name="BoostType" modified="Yes">Grad</Option></Options>
  <Variables NVar="2"><Variable Expression="a" Label="a"/><Variable Expression="b" Label="b"/></Variables>
  <Weights NTrees="1" AnalysisType="1">
    <BinaryTree boostWeight="0.0">
      <Node pos="s" IVar="0" Cut="5.0e-01" cType="1" nType="0">
        <Node pos="l" res="1.0" nType="-99"/>
        <Node pos="r" IVar="1" Cut="1.5" cType="0" nType="0">
          <Node pos="l" res="4.0" nType="-99"/>
          <Node pos="r" res="2.0" nType="-99"/>
        </Node>
      </Node>
    </BinaryTree>
  </Weights>
</MethodSetup>
"""

LIGHTGBM = """tree
version=v4
num_class=1
num_tree_per_iteration=1
max_feature_idx=1
objective=regression
feature_names=a b
feature_infos=[0:1] 0:1:2

Tree=0
num_leaves=3
num_cat=1
split_feature=0 1
threshold=0.5 0
decision_type=6 1
left_child=-1 -2
right_child=1 -3
leaf_value=1 2 4
cat_boundaries=0 1
cat_threshold=3

end of trees

pandas_categorical:[[0, 1, 2]]
"""

TREE = {
    "left_children": [1, -1, 3, -1, -1],
    "right_children": [2, -1, 4, -1, -1],
    "split_indices": [0, 0, 1, 0, 0],
    "split_conditions": [0.5, 0.5, 1.5, 1.5, 3.5],
    "default_left": [1, 0, 0, 0, 0],
    "tree_param": {"size_leaf_vector": "1"},
}
XGBOOST = {
    "learner": {
        "attributes": {"best_iteration": "0"},
        "feature_names": ["a", "b"],
        "gradient_booster": {"name": "gbtree", "model": {"trees": [TREE], "tree_info": [0]}},
        "learner_model_param": {"base_score": "5E-1", "num_class": "0", "num_feature": "2"},
        "objective": {"name": "reg:squarederror"},
    },
}


def ubjson(value):
    if isinstance(value, dict):
        return b"{" + b"".join(ubjson(key)[1:] + ubjson(item) for key, item in value.items()) + b"}"
    if isinstance(value, str):
        return b"SU" + bytes([len(value)]) + value.encode()
    if isinstance(value[0], dict | str):
        return b"[" + b"".join(map(ubjson, value)) + b"]"
    return b"[$d#U" + struct.pack(f">B{len(value)}f", len(value), *value)


TEXTS = {"tmva.xml": TMVA, "lightgbm.txt": LIGHTGBM, "xgboost.json": json.dumps(XGBOOST, indent=1)}
FILES = {name: text.encode() for name, text in TEXTS.items()}
FILES |= {"xgboost.ubj": ubjson(XGBOOST), "xgboost.model": old_binary(XGBOOST, 0.5, 0)}
