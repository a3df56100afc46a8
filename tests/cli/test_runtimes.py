"""The ONNX files in three runtimes."""

import json
import sys

import cv2
import generated
import numpy as np
import onnx
import onnxruntime
import pytest

# Without this, importing OpenVINO reports the use to its makers.
sys.modules["openvino_telemetry"] = None
import openvino  # noqa: E402

# Those of onnx2c's operators that a plain file may use.
CORE = {
    *("Abs", "Add", "And", "Asinh", "Cast", "Concat", "Div", "Equal", "Exp", "Gather", "Gemm"),
    *("Greater", "Identity", "Less", "Max", "Min", "Mul", "ReduceMax", "ReduceMin", "Softmax"),
    *("Squeeze", "Sub", "Tanh", "Where"),
}
TASKS = {"regression": [], "binary": ["3", "7"], "many": ["1", "2", "5"], "named": ["a", "b", "c"]}


def in_onnx_runtime(path, inputs, names):
    return onnxruntime.InferenceSession(path).run(names, {"inputs": inputs})


def in_openvino(path, inputs, names):
    # It would take bfloat16 on a processor that has that.
    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    results = model(inputs)
    return [results[name] for name in names]


def in_opencv(path, inputs, names):
    network = cv2.dnn.readNetFromONNX(str(path))
    network.setInput(inputs)
    return network.forward(names)


RUNTIMES = [in_onnx_runtime, in_openvino, in_opencv]


def check(sh, runtime, classes, *options):
    sh.run("export", "m.json", "-o", "m.onnx", *options)
    onnx.checker.check_model(sh.folder / "m.onnx", full_check=True)
    file = onnx.load(sh.folder / "m.onnx")
    notes = {each.key: json.loads(each.value) for each in file.metadata_props}
    header, *rows = table = generated.rows()

    def number(name, cell):
        levels = notes.get("levels", {}).get(name)
        if cell in ("", "NA"):
            return np.nan
        return cell if levels is None else levels.index(cell) if cell in levels else -1

    inputs = [[number(name, row[header.index(name)]) for name in notes["inputs"]] for row in rows]
    names = ["label", "probabilities"] if classes else ["predictions"]
    *labels, values = runtime(sh.folder / "m.onnx", np.array(inputs, "float32"), names)
    asked = ["--probabilities"] if classes else []
    _, *lines = sh.csv("predict", "m.json", sh.write("new.csv", table), *asked)
    expected = np.array([line[bool(classes) :] for line in lines], float)
    assert np.ptp(expected) > 0.1
    assert np.abs(values - expected).max() < 2e-4
    if classes:
        own = np.ravel(labels[0])
        own = np.array(classes)[own] if "--plain" in options else own.astype(str)
        assert own.tolist() == [line[0] for line in lines]
    return file


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("task", ["regression", "binary", "many"])
def test_a_model_of_numbers_opens_as_it_is(sh, task, runtime):
    inputs = generated.every_kind_of_input(np.random.default_rng(0), curves=True)
    inputs = [each for each in inputs if each["name"] not in ("colour", "on")]
    generated.write_model(
        sh.folder / "m.json", inputs=inputs, kept=0.3, classes=TASKS[task], activation="smooth-relu"
    )
    check(sh, runtime, TASKS[task])


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("task", ["regression", "binary", "named"])
def test_a_plain_file_has_only_numbers_and_core_operators(sh, task, runtime):
    model = generated.write_model(sh.folder / "m.json", kept=0.3, classes=TASKS[task], shops=True)
    if task == "binary":
        (sh.folder / "m.json").write_text(json.dumps(model | {"threshold": 0.4}))
    file = check(sh, runtime, TASKS[task], "--plain")
    assert {node.op_type for node in file.graph.node} <= CORE
    assert onnx.TensorProto.STRING not in {each.data_type for each in file.graph.initializer}


def test_a_header_cannot_be_plain(sh):
    generated.write_model(sh.folder / "m.json")
    assert "only for ONNX" in sh.refusal("export", "m.json", "-o", "m.h", "--plain")
