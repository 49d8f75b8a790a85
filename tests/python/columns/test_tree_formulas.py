"""TMVA's variables, against the TTreeFormula that computes them in training."""

import random
from xml.sax.saxutils import quoteattr

import awkward as ak
import numpy as np
import pytest

import inloop

ROOT = pytest.importorskip("ROOT")

ROOT.gInterpreter.Declare("""
namespace tree_formulas {
struct Events {
  TTree tree{"t", ""};
  float x, y, E, v[4];
  int k, n;
  std::vector<float> w;
  Events() {
    tree.SetDirectory(nullptr);
    for (auto [name, value] : {std::pair{"x", &x}, {"y", &y}, {"E", &E}}) tree.Branch(name, value);
    tree.Branch("k", &k);
    tree.Branch("n", &n);
    tree.Branch("v", v, "v[n]/F");
    tree.Branch("w", &w);
  }
  void add(float x_, float y_, float E_, int k_, std::vector<float> v_, std::vector<float> w_) {
    x = x_, y = y_, E = E_, k = k_, n = v_.size(), w = w_;
    std::copy(v_.begin(), v_.end(), v);
    tree.Fill();
  }
  // No events if ROOT refuses the expression.
  std::vector<std::vector<double>> values(const char* expression) {
    const int level = std::exchange(gErrorIgnoreLevel, kFatal);
    TTreeFormula formula("f", expression, &tree);
    std::vector<std::vector<double>> all(formula.GetNdim() == 0 ? 0 : tree.GetEntries());
    for (std::size_t i = 0; i < all.size(); ++i) {
      tree.GetEntry(i);
      for (int j = 0, count = formula.GetNdata(); j < count; ++j) all[i].push_back(formula.EvalInstance(j));
    }
    gErrorIgnoreLevel = level;
    return all;
  }
};
}""")

ROWS = [
    (-2.5, 0, 1.5, -7, [], []),
    (0, 0, 2, 0, [1.5], [-1]),
    (0.5, 2, -3, 1, [-2, 3.25], [0, 4]),
    (3.5, 0, 0.25, 6, [4, 0, -0.5], [2, 2.5, -3]),
    (7, -3, 0, 13, [0.75, 9, 2, -6], [1, -1, 0.5, 8]),
]
EVENTS = ak.Array([dict(zip("xyEkvw", row, strict=True)) | {"n": len(row[4])} for row in ROWS])
EVENTS = ak.Array({name: ak.values_astype(EVENTS[name], "i4" if name in "kn" else "f4") for name in EVENTS.fields})


@pytest.fixture(scope="module")
def tree():
    events = ROOT.tree_formulas.Events()
    for row in ROWS:
        events.add(*row)
    return events


def variable(expression, version=None):
    """A regression whose score is its one variable."""
    code = ROOT.gROOT.GetVersionCode() if version is None else (version[0] << 16) + (version[1] << 8) + version[2]
    return inloop.Model(
        f"""<MethodSetup Method="MLP::MLP"><GeneralInfo><Info name="ROOT Release" value="6 [{code}]"/>
        <Info name="AnalysisType" value="Regression"/></GeneralInfo><Options/>
        <Variables NVar="1"><Variable Expression={quoteattr(expression)} Type="F"/></Variables>
        <Weights><Layout><Layer><Neuron>1</Neuron><Neuron>0</Neuron></Layer><Layer><Neuron/></Layer></Layout></Weights>
        </MethodSetup>""".encode()
    )


def difference(tree, expression):
    """None if they agree. TMVA leaves out an event for which ROOT has no value, so that may be an error."""
    model = variable(expression)
    for i, values in enumerate(tree.values(expression)):
        with np.errstate(over="ignore"):
            expected = np.array(list(values)).astype("f4")
        try:
            got = np.ravel(inloop.score(EVENTS[i : i + 1], model).tolist())
        except inloop.Error as error:
            if len(expected) == 0:
                continue
            return f"{expression}: {error}"
        if len(expected) and (got.shape != expected.shape or not np.allclose(got, expected, 1e-6, 1e-30, True)):
            return f"{expression}: {got} and not {expected} in event {i}"
    return None


KNOWN = """x/y y/y log(x) log10(y) sqrt(x) TMath::Sqrt(x) sign(y) x%2 k%4 x%1.5 fmod(x,2) acos(x) TMath::ASin(x)
    acosh(x) atanh(x) exp(400*x) TMath::Exp(400*x) int(x) -x^2 2^x^2 x**2 2*x%3 x%3*2 x%4/2 x-y-1 !x+1 x>0==y>0 0<x<1
    x+1<<2 x&2==2 k|1&x x>0?x:y>0?1:2 min(log(x),1) TMath::Min(TMath::Log(x),1) TMath::Sign(1,-y) TMath::ATan2(x,y)
    x/E-1 1e-1*x 0x10+k pi*x TMath::Pi()*x Sum$(v) Sum$(v*w>1) Sum$(v)/Length$(v) Min$(v) Max$(abs(v-x)) MinIf$(v,w>0)
    MaxIf$(v,w<0) Sum$(v*Iteration$) Sum$(v-Max$(w)) Alt$(v[1],-1) Alt$(v[0]+w[2],x) v[0] n?v[n-1]:0 v*x v[]+w
    @w.size() w@.size() Sum$(Alt$(w[1],0)*v) Length$(x) Sum$(x) TVector2::Phi_mpi_pi(x*3)"""


@pytest.mark.parametrize("expression", KNOWN.split())
def test_an_expression(tree, expression):
    assert len(tree.values(expression)) == len(ROWS)
    assert difference(tree, expression) is None


UNARY = """abs sqrt log log10 exp sin cos asin acos atan sinh tanh asinh acosh atanh sq sign int TMath::Abs TMath::Log
    TMath::Sqrt TMath::Exp TMath::ACos TMath::Floor TMath::Ceil TMath::Log10 TMath::TanH fabs floor"""
BINARY = """min max pow atan2 fmod TMath::Min TMath::Max TMath::Power TMath::ATan2 TMath::Sign TMath::Hypot"""
SIGNS = """+ - * / + - * / ^ ** < > <= >= == != && ||"""


def draw(rng, depth, names):
    """Brackets are left to chance, so that the order of operations is tested."""

    def part(names=names):
        text = draw(rng, rng.randrange(depth), names)
        return f"({text})" if rng.random() < 0.4 else text

    def whole():
        """ROOT's integer operations are undefined for what an integer cannot hold."""
        return rng.choice(["x", "k", "(k+9)", "(2*x)", "5", "n"])

    if depth == 0:
        return rng.choice([*names, *names, "2", "0.5", "0", "3", "1e1"])
    arrays = ["v", "w", "v", "x"]
    forms = [
        *[lambda: part() + rng.choice(["", " "]) + rng.choice(SIGNS.split()) + part()] * 8,
        *[lambda: f"{rng.choice(UNARY.split())}({part()})"] * 3,
        lambda: f"{rng.choice(BINARY.split())}({part()},{part()})",
        lambda: rng.choice("-!") + part(),
        lambda: f"({part()}?{part()}:{part()})",
        lambda: f"({whole()}{rng.choice(['&', '|'])}{whole()})",
        lambda: f"({whole()}{rng.choice(['%', '<<', '>>'])}{rng.choice('23')})",
        lambda: f"{rng.choice(['Sum$', 'Min$', 'Max$', 'Length$'])}({part(arrays)})",
        lambda: f"{rng.choice(['MinIf$', 'MaxIf$'])}({part(arrays)},{part(arrays)})",
        lambda: f"Alt$({rng.choice('vw')}[{rng.randrange(4)}],{part(['x', 'y'])})",
    ]
    return rng.choice(forms)()


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.deep) for seed in range(2, 12))])
def test_random_expressions(tree, seed):
    rng = random.Random(seed)
    expressions = {draw(rng, rng.randrange(1, 5), ["x", "y", "k", "E"]) for _ in range(400)}
    assert sum(len(tree.values(expression)) != 0 for expression in expressions) > 300
    assert [found for expression in sorted(expressions) if (found := difference(tree, expression))] == []


@pytest.mark.parametrize(
    ("expression", "version", "expected"),
    [
        ("sqrt(x)", (6, 40, 4), 2),
        ("sqrt(x)", (6, 40, 6), np.nan),
        ("TMath::ASin(x)", (6, 22, 8), -np.pi / 2),
        ("TMath::ASin(x)", (6, 24, 0), np.nan),
    ],
)
def test_the_release_in_the_file_decides(expression, version, expected):
    scores = inloop.score({"x": [-4.0]}, variable(expression, version))
    np.testing.assert_array_equal(scores, np.float32([expected]))


def test_what_a_user_types_keeps_its_own_meaning():
    events = {"a": np.float32([1]), "b": np.float32([0]), "y": np.float32([0])}
    assert inloop.score(events, variable("x/y"), {"x": "a"}).tolist() == [0]
    assert inloop.score(events, variable("x/y"), {"x/y": "a / b"}).tolist() == [np.inf]
    assert inloop.score(events, variable("x"), ["a / b"]).tolist() == [np.inf]
