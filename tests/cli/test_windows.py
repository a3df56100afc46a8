"""From raw samples to a header that takes them one at a time."""

import json
import re
import subprocess

import boards
import numpy as np
import onnxruntime
import pytest
from streamed_header import StreamedHeader

WINDOW = 64
QUICK = ["--window", WINDOW, "--effort", "quick"]
# Cycles a sample, and whether y follows x or opposes it. Every motion has the same samples' spread.
MOTIONS = {"walk": (0.05, 1), "run": (0.14, 1), "sway": (0.05, -1)}


def motion(draw, cycles, sign, length):
    wave = np.sin(
        2 * np.pi * (cycles * draw.uniform(0.9, 1.1) * np.arange(length) + draw.uniform())
    )
    clean = np.column_stack([wave, sign * wave, 0 * wave]) * draw.uniform(150, 250)
    return np.rint(512 + clean + draw.normal(0, 40, clean.shape)).astype(int)


def log(seed=0, each=6, length=300, motions=MOTIONS):
    draw = np.random.default_rng(seed)
    rows = [["take", "x", "y", "z", "motion"]]
    for take in range(each):
        for name, kind in motions.items():
            rows += [[f"{name}{take}", *row, name] for row in motion(draw, *kind, length)]
    return rows


def columns(sh, *arguments):
    names, *rows = sh.csv("predict", *arguments)
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def every_feature():
    """Each kind at its limits, and a linear model that shows each feature as a target."""
    kinds = [{"kind": kind} for kind in ("mean", "least", "greatest", "deviation", "crossings")]
    kinds += [{"kind": "agreement", "other_channel": 0}]
    kinds += [
        {"kind": "band", "cycles": cycles, "frame": frame, "stride": stride}
        for cycles, frame, stride in [(1, 8, 1), (4, 8, 3), (5, 32, 2), (32, 64, 1)]
    ]
    kinds += [
        {"kind": kind, "taps": taps, "stride": stride}
        for kind in ("filter_size", "filter_share")
        for taps, stride in [([1, -1], 1), ([2, 2, 2, 2, 0, 1, -1], 9)]
    ]
    features = [
        kind | {"name": f"f{k}", "channel": 1 + k % 2, "first": k % 3, "count": 70 + k}
        for k, kind in enumerate(kinds)
    ]
    count = len(features)
    return {
        "format": "growmlp-model",
        "version": 3,
        "task": "regress",
        "inputs": [
            {"name": each["name"], "offset": 0, "spread": 1, "range": [-16383, 16383]}
            for each in features
        ],
        "targets": [{"name": f"y{k}", "offset": 0, "spread": 1} for k in range(count)],
        "classes": [],
        "sharpness": 1,
        "axes": [],
        "layers": [
            {
                "activation": "linear",
                "shortcuts": False,
                "cascade": False,
                "units": np.eye(count, count + 1, 1).tolist(),
            }
        ],
        "windows": {
            "length": 90,
            "channels": [
                {"name": "a", "input_shift": 0, "centre": 500, "gain": 5},
                {"name": "b", "input_shift": 0, "centre": -7, "gain": -2},
                {"name": "c", "input_shift": 9, "centre": 1000, "gain": 0},
            ],
            "features": features,
            "known": {
                "centres": [0, 0],
                "scales": [32767, 1],
                "directions": [[127, -127]],
                "prototypes": [[0, 0]],
                "radii": [100],
            },
        },
    }


def wild_samples():
    draw = np.random.default_rng(0)
    sizes = np.repeat([0, 1, 30, 1000, 1e5, 1e12], 90)[:, None] * [1, 4, 1 / 64]
    samples = draw.normal(size=sizes.shape) * sizes + [500, 0, 2]
    samples[-90:] = np.abs(samples[-90:]) * np.resize([1, -1], 90)[:, None]
    return samples.astype(np.float32).astype(float)


FLOAT_STREAM = """#include <stdio.h>
#include "model.h"
int main(void) {
  static model_stream stream;
  double a, b, c;
  while (scanf("%lf %lf %lf", &a, &b, &c) == 3) {
    const model_real sample[] = {(model_real)a, (model_real)b, (model_real)c};
    model_real outputs[model_OUTPUTS];
    if (model_push(&stream, sample, outputs) < 0) continue;
    for (int k = 0; k < model_OUTPUTS; ++k) printf("%.9g ", (double)outputs[k]);
  }
  return model_self_test();
}
"""


def test_predict_c_and_onnx_give_every_feature_to_the_bit(sh):
    (sh.folder / "m.json").write_text(json.dumps(every_feature()))
    samples = wild_samples()
    predicted = columns(sh, "m.json", sh.write("wild.csv", [["a", "b", "c"], *samples]))
    expected = np.array([predicted[f"y{k}"] for k in range(14)], float).T
    assert predicted["first_row"].tolist() == [str(90 * k) for k in range(6)]
    # The second window's first feature, by the documented rule.
    stored = np.trunc((np.rint(samples[90:160, 1]) + 7) / 4)
    assert expected[1, 0] == np.floor(stored.mean())
    assert all(len(set(column)) > 2 for column in expected.T)

    sh.run("export", "m.json", "-o", "m.onnx")
    windows = samples.reshape(6, 90, 3).swapaxes(1, 2).astype(np.float32)
    session = onnxruntime.InferenceSession(sh.folder / "m.onnx")
    assert np.array_equal(session.run(None, {"windows": windows})[0], expected)

    sh.run("export", "m.json", "-o", "model.h")
    (sh.folder / "main.c").write_text(FLOAT_STREAM)
    build = ["cc", "-std=c99", *boards.STRICT, "-fsanitize=undefined,address", "main.c", "-lm"]
    subprocess.run([*build, "-fno-sanitize-recover=all"], cwd=sh.folder, check=True)
    text = " ".join(map(repr, samples.ravel().tolist()))
    said = sh.run(program=sh.folder / "a.out", input=text).stdout
    assert np.array_equal(np.array(said.split(), float).reshape(6, -1), expected)


AVR_STREAM = r"""#include <avr/interrupt.h>
#include <avr/sleep.h>
#include "model.h"
static const int32_t samples[] PROGMEM = {CELLS};
static void put(char c) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = c; }
static void say(uint32_t bits) {
  put('=');
  for (int shift = 28; shift >= 0; shift -= 4) put("0123456789abcdef"[bits >> shift & 15]);
  put('\n');
}
int main(void) {
  static model_stream stream;
  UCSR0B = _BV(TXEN0);
  for (unsigned first = 0; first < sizeof samples / 4; first += model_INPUTS) {
    int32_t sample[model_INPUTS], outputs[model_OUTPUTS];
    memcpy_P(sample, samples + first, sizeof sample);
    const int answer = model_push(&stream, sample, outputs);
    if (answer < 0) continue;
    say(answer), say(model_outside(&stream));
    for (int c = 0; c < model_OUTPUTS; ++c) say(outputs[c]);
  }
  cli();
  sleep_mode();
}
"""


def on_avr(sh, inputs):
    cells = ",".join(f"{value}l" for value in inputs[1:])
    (sh.folder / "avr.c").write_text(AVR_STREAM.replace("CELLS", cells))
    build = ["avr-gcc", "-mmcu=atmega328p", "-Os", "-std=c99", *boards.STRICT, "avr.c"]
    subprocess.run([*build, "-o", "avr.elf"], cwd=sh.folder, check=True)
    words = re.findall("=([0-9a-f]{8})", boards.simulate_avr(sh.folder, "avr.elf"))
    return np.array([int(word, 16) for word in words], np.uint32).view(np.int32)


@pytest.mark.parametrize("step", [None, 25, 130])
def test_every_processor_gives_the_same_bits_at_any_step(sh, step):
    model = every_feature()
    model["windows"] |= {"step": step} if step else {}
    (sh.folder / "m.json").write_text(json.dumps(model))
    header = StreamedHeader(sh.bin / "growmlp", sh.folder / "m.json", sh.folder)
    samples = wild_samples()
    inputs = header.inputs(samples)
    on_host = header.on_host(inputs)
    predicted = columns(
        sh, "m.json", sh.write("wild.csv", [["a", "b", "c"], *samples]), "--outside"
    )
    assert on_host[:, 1].tolist() == predicted["outside"].astype(int).tolist()
    assert 0 < on_host[:, 1].mean() < 1
    shift = int(re.search(r"model_OUTPUT_SHIFT_3 = (\S+),", (sh.folder / "model.h").read_text())[1])
    assert np.allclose(on_host[:, 2 + 3] / 2**shift, predicted["y3"].astype(float), atol=10)
    assert np.array_equal(header.on_board(header.firmware(flags=True), inputs), on_host)
    assert np.array_equal(on_avr(sh, inputs), on_host.ravel())
    firmware = header.firmware(flags=False)
    assert [name for name in firmware.symbols if re.match("__aeabi|__u?div|mem", name)] == []
    firmware.instructions(inputs.tobytes())
    assert firmware.flash_bytes <= header.said["flash_bytes"] <= 1.15 * firmware.flash_bytes
    assert firmware.stack_bytes <= header.said["stack_bytes"]
    assert header.said["stream_bytes"] == 4 + 3 * 90 * 2


# Stands in for Arduino's own, and shakes all three pins.
ARDUINO = """#include <stdint.h>
#include <stdio.h>
enum { A0 };
static unsigned long now;
static unsigned long micros() { return now += 5000; }
static int analogRead(int) { return now / 20000 % 2 ? 1023 : 0; }
static struct { void begin(int) {} void println(const char *text) { puts(text); } } Serial;
#include "motion.ino"
int main() { for (setup(); now < 3000000;) loop(); }
"""


def test_a_log_becomes_firmware_that_refuses_a_new_motion(sh):
    test = sh.write("test.csv", log(1, each=3))
    options = [*QUICK, "--max-flash", 3000, "--test", test, "--report", "r.html"]
    fit = sh.json("fit", sh.write("log.csv", log()), *options, "-o", "m.json")
    assert (fit["window"], fit["validation"]) == (WINDOW, "groups")
    assert fit["test_error"] < 0.06
    assert "agreement of y with x" in sh.run("show", "m.json").stdout
    assert "agreement of y with x" in (sh.folder / "r.html").read_text()

    check = ["--check", str(sh.folder / test)]
    header = StreamedHeader(sh.bin / "growmlp", sh.folder / "m.json", sh.folder, *check)
    assert (header.said["error"], header.said["changed_labels"]) == (fit["test_error"], 0)
    assert header.firmware(flags=False).flash_bytes <= header.said["flash_bytes"] <= 3000
    draw = np.random.default_rng(2)
    run = header.on_host(header.inputs(motion(draw, *MOTIONS["run"], 20 * WINDOW)))
    assert set(run[:, 0]) == {
        json.loads((sh.folder / "m.json").read_text())["classes"].index("run")
    }
    assert columns(sh, "m.json", test, "--outside")["outside"].astype(int).mean() < 0.2
    assert header.on_host(header.inputs(motion(draw, 0.35, -1, 20 * WINDOW)))[:, 1].mean() > 0.8

    (sh.folder / "sketch.cpp").write_text(ARDUINO)
    build = ["c++", *boards.STRICT, "-I.", "-I", sh.root / "examples/motion", "sketch.cpp"]
    subprocess.run(build, cwd=sh.folder, check=True)
    assert sh.run(program=sh.folder / "a.out").stdout == "none of these\n" * 2


def test_no_window_crosses_a_recording_and_a_short_rest_is_left_out(sh):
    sh.run("fit", sh.write("log.csv", log()), *QUICK, "--max-units", 0, "-o", "m.json")
    table = sh.write("two.csv", log(each=1, length=140)[:281])
    assert columns(sh, "m.json", table)["first_row"].tolist() == ["0", "64", "140", "204"]
    starts = columns(sh, "m.json", table, "--step", 70)["first_row"]
    assert starts.tolist() == ["0", "70", "140", "210"]
    assert sh.json("score", "m.json", table, "--step", 1)["rows"] == 2 * 77
    assert "no recording has the 64 rows" in sh.refusal(
        "predict", "m.json", sh.write("short.csv", log(length=60))
    )


@pytest.mark.parametrize("place", ["{name}/{take}.csv", "{name}.{take}.txt"])
def test_a_folder_has_a_file_or_a_folder_for_each_class(sh, place):
    draw = np.random.default_rng(0)
    for name, kind in MOTIONS.items():
        for take in range(4):
            path = sh.folder / "logs" / place.format(name=name, take=take)
            path.parent.mkdir(parents=True, exist_ok=True)
            timed = np.column_stack([20 * np.arange(200), motion(draw, *kind, 200)])
            sh.write(path, [["ms", "x", "y", "z"], *timed])
    (sh.folder / "logs/.DS_Store").write_bytes(b"\0\1")
    said = sh.run("fit", "logs", *QUICK, "--max-units", 0, "-o", "m.json")
    assert '"ms" is left out, since it only counts the time' in said.stderr
    score = sh.json("score", "m.json", "logs")
    assert (score["rows"], score["error"], score["classes"]) == (36, 0, sorted(MOTIONS))


def test_choosing_among_many_features_does_not_flatter_the_estimate(sh):
    draw = np.random.default_rng(0)
    rows = [
        [take, *draw.normal(size=3), "ab"[take % 2]] for take in range(80) for _ in range(WINDOW)
    ]
    table = sh.write("noise.csv", [["take", "x", "y", "z", "label"], *rows])
    assert sh.json("fit", table, *QUICK, "--recording", "take")["estimated_error"] > 0.33


def test_a_lone_recording_is_held_out_in_stretches_that_share_no_sample(sh):
    rows = [row[1:] for row in log(each=1, length=1000)]
    fit = sh.json("fit", sh.write("log.csv", rows), *QUICK, "--max-units", 0)
    assert "share no sample" in fit["validation_reason"]
    # Of each class's 59 or more windows, three go at each of its four cuts.
    assert 130 < fit["rows"] <= 3 * (62 - 12)
    assert fit["estimated_error"] < 0.05


def test_a_number_is_learned_from_small_fractions_with_gaps(sh):
    def table(name, seed):
        draw = np.random.default_rng(seed)
        rows = [["take", "g", "speed"]]
        for take in range(60):
            speed = draw.uniform(0.05, 0.3)
            wave = 9.81 + 1e-3 * np.sin(2 * np.pi * speed * np.arange(128) + take)
            rows += [[take, "" if draw.uniform() < 0.003 else g, speed] for g in wave]
        return sh.write(name, rows)

    said = sh.run(
        "fit", table("a.csv", 0), *QUICK, "--test", table("b.csv", 1), "--json", "-o", "m"
    )
    assert "repeat the one before" in said.stderr
    assert json.loads(said.stdout)["test_error"] < 0.005
    check = sh.json("export", "m", "-o", "m.h", "--precision", "i16", "--check", "b.csv")
    assert check["error"] == pytest.approx(check["model_error"], rel=0.05)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--window", 2], "from 4 to 8192"),
        (["--window", 400, "--recording", "take"], "0 labelled window(s)"),
        (["--window", 64, "--step", 0], "--step"),
        (["--step", 8], "only with --window"),
        (["--window", 64, "--cv", 3], "cannot go with --cv"),
        (["--window", 64, "--method", "iro"], "needs --method auto"),
        (["--window", 64, "--recording", "nothing"], '"nothing"'),
        (["--window", 64, "--ignore", "x,y,z"], "columns of samples"),
    ],
)
def test_what_cannot_be_cut_is_refused(sh, options, cause):
    assert cause in sh.refusal("fit", sh.write("log.csv", log(each=2)), *options)


@pytest.mark.parametrize(
    ("index", "key", "value"),
    [(0, "first", 21), (0, "channel", 3), (9, "count", 64), (11, "stride", 14), (11, "taps", [3])],
)
def test_a_saved_feature_cannot_read_past_its_window(sh, index, key, value):
    model = every_feature()
    model["windows"]["features"][index][key] = value
    (sh.folder / "m.json").write_text(json.dumps(model))
    assert f"/windows/features/{index}" in sh.refusal("show", "m.json")
