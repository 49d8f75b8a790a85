"""The code samples of README.md and docs/, page by page. docs/development.md says how to write one."""

import re
import shlex
import subprocess
import sys

import pytest

from doc_samples import samples
from installs import CHECKOUT, SUPPORT

FILES = """
import onnx, ROOT, small_models
model = small_models.dense(4, 1, "batch")
model.graph.output[0].name = model.graph.node[-1].output[0] = "score"
onnx.save(model, "model.onnx")
df = ROOT.RDataFrame(100).Define("nJet", "int(rdfentry_ % 5)")
for i, name in enumerate(["Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass"]):
    df = df.Define(name, f"ROOT::RVecF(nJet, rdfentry_ + {i})")
for i, name in enumerate(["MET_pt", "MET_phi", "HT"]):
    df = df.Define(name, f"float(rdfentry_ * {i + 1})")
df.Snapshot("Events", "events.root")
"""


def cases(*languages):
    for page in sorted([*CHECKOUT.glob("README.md"), *CHECKOUT.glob("docs/*.md")]):
        found = [s for s in samples(page) if (("from" if s.copied_from else s.language) in languages)]
        if found:
            yield pytest.param(found, id=page.name)


def check(*command, cwd, given=None):
    done = subprocess.run(command, cwd=cwd, input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


def python(code, folder):
    check(sys.executable, "-c", f"import sys; sys.path.append({str(SUPPORT)!r})\n{code}", cwd=folder)


@pytest.fixture(scope="module")
def files(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    python(FILES, folder)
    return folder


@pytest.mark.xdist_group("docs")
@pytest.mark.parametrize("page", list(cases("python", "console")))
def test_python_and_commands_run(page, files, tmp_path):
    for file in files.iterdir():
        (tmp_path / file.name).symlink_to(file)
    code = "import subprocess\n"
    for sample in page:
        if sample.language == "python":
            code += sample.code
            continue
        for line in re.findall(r"^\$ (inloop .*)", sample.code.replace("\\\n", ""), re.MULTILINE):
            code += f"subprocess.run({line!r}, shell=True, check=True)\n"
    python(code, tmp_path)


@pytest.mark.parametrize("page", list(cases("cpp")))
def test_cpp_compiles(page, tmp_path):
    programs = [sample.code for sample in page if "main(" in sample.code]
    parts = [sample.code for sample in page if "main(" not in sample.code]
    if parts:
        include = re.compile(r"^#include.*\n", re.MULTILINE)
        # Each part opens a scope, so that it sees the names before it and may declare them again.
        body = "".join("{\n" + include.sub("", part) for part in parts) + "}" * len(parts)
        programs.append(f"#include <inloop/model.hpp>\n{''.join(include.findall(''.join(parts)))}void page() {body}")
    flags = shlex.split(subprocess.check_output(["pkg-config", "--cflags", "inloop-narf"], text=True))
    for program in programs:
        check("c++", "-std=c++20", "-fsyntax-only", *flags, "-x", "c++", "-", cwd=tmp_path, given=program)


@pytest.mark.parametrize("page", list(cases("from")))
def test_excerpts_stand_in_their_files(page):
    for sample in page:
        lines = {line.strip() for line in (CHECKOUT / sample.copied_from).read_text().splitlines()}
        assert {line.strip() for line in sample.code.splitlines()} - {""} <= lines, sample.copied_from


def test_the_readmes_links_work_on_the_packages_page(tmp_path):
    (tmp_path / "README.md").write_text((CHECKOUT / "README.md").read_text())
    check(sys.executable, CHECKOUT / "packaging" / "absolute_links.py", "README.md", "https://host", "v1", cwd=tmp_path)
    links = re.findall(r"\]\((.*?)\)", (tmp_path / "README.md").read_text())
    assert "https://host/raw/v1/docs/speed.svg" in links
    for link in links:
        assert (CHECKOUT / re.fullmatch("https://host/(?:blob|raw)/v1/([^#]*).*", link)[1]).is_file()
