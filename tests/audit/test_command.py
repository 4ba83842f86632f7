"""The command: its inputs, its outputs and its decoder."""

import json
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import msgspec
import numpy as np
import pytest

import dtype_reference as reference
import dtypeproof
from audit_models import as_llama_cpp, faults, llama, plant_in_ggml, save, weights
from in_process_cli import invoke

NAME = "blk.1.ffn_up.weight"


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("source/model.safetensors"), llama())
    save(Path("model.gguf"), as_llama_cpp(llama()), "ggml_q4_0")


def test_each_output():
    plant_in_ggml(Path("model.gguf"), NAME, "swapped-nibbles")
    before = Path("model.gguf").read_bytes()
    outputs = "--json", "a.json", "--junit", "a.xml", "--html", "a.html", "--markdown", "a.md"
    done = invoke("audit", "model.gguf", "--source", "source", "-v", *outputs)
    assert done.exit_code == 1
    assert done.stdout.startswith("model.gguf fails its audit against source, with 1 fault\n")
    [finding] = json.loads(Path("a.json").read_text())["findings"]
    assert (finding["severity"], finding["tensors"]) == ("wrong", [NAME])
    for text in done.stdout, *(Path(f"a.{end}").read_text() for end in ("xml", "html", "md")):
        assert finding["title"] in text
    failed = ElementTree.parse("a.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == [NAME]
    assert Path("a.html").read_text().count('<rect class="failed"') == 1
    assert Path("model.gguf").read_bytes() == before


def test_a_stored_report_still_opens():
    sample = Path(__file__).parents[1] / "fixtures" / "formats" / "audit-1.json"
    report = msgspec.json.decode(sample.read_bytes(), type=dtypeproof.AuditReport)
    assert faults(report) == {"swapped-nibbles": ["b"]}


def test_a_tensors_name_stays_text():
    name = "<img src=x>\x1b[2J|`"
    save(Path("odd.gguf"), {name: np.full(4, np.nan, np.float32)})
    done = invoke("audit", "odd.gguf", "--html", "a.html", "--junit", "a.xml", "--markdown", "a.md")
    assert "\x1b" not in done.output
    assert "<img" not in Path("a.html").read_text()
    assert "\\<img" in Path("a.md").read_text()
    assert ElementTree.parse("a.xml").getroot().get("failures") == "1"


@pytest.mark.parametrize(
    ("words", "sentence"),
    [
        ("notes.txt", "notes.txt is neither a GGUF nor a safetensors file"),
        ("zeros.bin", "zeros.bin is neither a GGUF nor a safetensors file"),
        ("array.npy", "array.npy is neither a GGUF nor a safetensors file"),
        ("absent.gguf", "absent.gguf: no such file"),
        ("empty", "empty holds no model"),
        (".", ". holds several models"),
        ("pointer.gguf", "Git LFS pointer"),
        ("model.gguf --source pointer.gguf", "Git LFS pointer"),
        ("model.gguf --source other.safetensors", "does not look like the source of model.gguf"),
        ("source --source other.safetensors", "does not look like the source of source"),
        ("model.gguf --source cut.gguf", "the source cut.gguf is damaged"),
        ("model.gguf --source source --json source/model.safetensors", "would overwrite the input"),
        ("model.gguf --json other.safetensors", "looks like a model"),
        (
            "model.gguf --decoder numpy",
            "numpy decoded nothing of model.gguf: it lacks `ggml_decode`",
        ),
        ("model.gguf --timeout 3", "need --decoder"),
    ],
)
def test_one_clear_sentence(words, sentence):
    Path("notes.txt").write_text("These are not the weights that you are looking for.\n")
    Path("zeros.bin").write_bytes(bytes(100))
    np.save("array.npy", np.ones(3))
    Path("empty").mkdir()
    Path("pointer.gguf").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\n")
    Path("cut.gguf").write_bytes(Path("model.gguf").read_bytes()[:-100])
    save(Path("other.safetensors"), llama(seed=5))
    done = invoke("audit", *words.split())
    assert done.exit_code == 2
    [line] = done.output.splitlines()
    assert sentence in line


def test_a_conversion_may_lie_in_the_folder_of_its_source():
    file = Path("model.gguf").rename("source/model.gguf")
    assert dtypeproof.audit(file, "source").summary["passed"] == len(llama())


def test_damage_is_a_fault():
    whole = Path("source/model.safetensors").read_bytes()
    Path("cut.safetensors").write_bytes(whole[:-100])
    assert faults(dtypeproof.audit("cut.safetensors", "source")) == {"damage": []}
    Path("size.safetensors").write_bytes(whole.replace(b"[200,128]", b"[201,128]"))
    report = dtypeproof.audit("size.safetensors")
    assert faults(report) == {"wrong-size": ["model.embed_tokens.weight"]}


def test_a_type_that_we_lack_is_counted():
    save(Path("odd.gguf"), {"a": weights(4, 32), "zz": weights(4, 32)})
    data = bytearray(Path("odd.gguf").read_bytes())
    data[data.index(b"zz") + 22] = 200
    Path("odd.gguf").write_bytes(data)
    assert dtypeproof.audit("odd.gguf").headline.endswith("1 tensor could not be decoded")


@pytest.mark.parametrize("has_index", [False, True])
def test_shards(has_index):
    model = llama()
    shards = {name: f"m-0000{n % 2 + 1}-of-00002.safetensors" for n, name in enumerate(model)}
    for shard in set(shards.values()):
        save(Path("shards", shard), {name: model[name] for name in model if shards[name] == shard})
    if has_index:
        index = json.dumps({"weight_map": shards})
        Path("shards/model.safetensors.index.json").write_text(index, "utf-8-sig")
    second = Path("shards/m-00002-of-00002.safetensors")
    for path in "shards", second:
        assert dtypeproof.audit("model.gguf", path).summary["passed"] == len(model)
    second.unlink()
    assert faults(dtypeproof.audit("shards")) == {"damage": []}


def test_a_decoder_tells_a_bad_file_from_a_bad_reader():
    def swapping(dtype, data, count):
        return reference.ggml_decode(dtype, data, count).reshape(-1, 2, 16)[:, ::-1].ravel()

    def rounding(dtype, data, count):
        return reference.ggml_decode(dtype, data, count).astype(np.float16).astype(np.float32)

    def with_decoder(function):
        return dtypeproof.audit("model.gguf", "source", SimpleNamespace(ggml_decode=function))

    report = with_decoder(swapping)
    assert [(f.fault, len(f.tensors)) for f in report.findings] == [("decoder-wrong", 13)]
    assert report.headline.endswith("and none of the file")
    assert [f.severity for f in with_decoder(rounding).findings] == ["rounding"]
    assert [*faults(with_decoder(lambda dtype, data, count: np.zeros(3, "f4")))] == [
        "decoder-wrong"
    ]
    plant_in_ggml(Path("model.gguf"), NAME, "not-finite")
    assert faults(dtypeproof.audit("model.gguf", "source", "reference")) == {"not-finite": [NAME]}


def test_a_decoder_that_crashes():
    Path("crash.py").write_text("import os\ndef ggml_decode(dtype, data, count): os.abort()\n")
    save(Path("one.gguf"), {"a": weights(4, 32)}, "ggml_q8_0")
    [finding] = dtypeproof.audit("one.gguf", decoder="crash.py").findings
    assert (finding.severity, finding.tensors) == ("crash", ["a"])
