import re
from html.parser import HTMLParser

import generated

QUICK = ["--method", "iro", "--max-units", 4, "--evaluations", 50]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.html = path.read_text()
        self.feed(self.html)
        self.headings = re.findall("<h2>(.*?)</h2>", self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_a_regression_report_ranks_the_inputs(sh):
    rows = [[i % 17, i % 5, i % 11, (i % 5) ** 2 + 0.2 * (i % 11)] for i in range(300)]
    table = sh.write("t.csv", [["idle", "strong", "weak", "y"], *rows])
    sh.run("fit", table, "--report", "r.html", *QUICK)
    page = Page(sh.folder / "r.html")
    assert page.headings == [
        "Size and error",
        "Network",
        "Predicted against actual",
        "Input importance",
        "Residuals in row order",
        "Effects",
    ]
    importance = page.html.split("Input importance")[1].split("</section>")[0]
    assert re.findall("strong|weak|idle", importance) == ["strong", "weak", "idle"]


def test_a_class_report_has_the_test_rows_confusion_and_a_boundary(sh):
    train, test = (
        sh.wave(f"{seed}.csv", seed=seed, label=lambda y: "up" if y > 0.5 else "down")
        for seed in (0, 1)
    )
    sh.run("fit", train, "--test", test, "--report", "r.html", "-o", "m.json", *QUICK)
    page = Page(sh.folder / "r.html")
    assert "Decision boundary" in page.headings
    matrix = page.html.split("Confusion matrix")[1].split("</table>")[0]
    counts = [int(count or 0) for count in re.findall(r"<td[^>]*>(\d*)", matrix)][-4:]
    confusion = sh.json("score", "m.json", test)["confusion"]
    assert counts == [count for row in confusion for count in row]


def test_a_report_draws_each_curve_and_only_the_weights_that_exist(sh):
    model = generated.write_model(sh.folder / "m.json", hidden=[8], kept=0.3)
    table = sh.write("t.csv", generated.rows())
    options = ["--method", "backprop", "--from", "m.json", "--epochs", 2]
    sh.run("fit", table, "--report", "r.html", *options)
    html = Page(sh.folder / "r.html").html
    assert html.split("Input curves")[1].count("<polyline") == 8
    links = html.split("<h2>Network")[1].split("</section>")[0].count("<path")
    assert links == sum(len(reads) for layer in model["layers"] for reads in layer["reads"])


def test_the_page_escapes_users_text_and_fetches_nothing(sh):
    names = ["<script>", '"><img>', "&lt;</title>"]
    labels = ["<iframe>", "</svg><b>"]
    rows = [[i, i % 7, labels[i // 20]] for i in range(40)]
    sh.run("fit", sh.write("<a>.csv", [names, *rows]), "--report", "r.html", *QUICK)
    page = Page(sh.folder / "r.html")
    assert not page.tags & {"script", "img", "iframe", "b", "a", "link"}
    assert not page.attributes & {"src", "href"}
    assert "url(" not in page.html
    assert {*names[:2], *labels} <= set(page.texts)


def test_a_report_never_replaces_the_table_or_the_model(sh):
    assert "overwrite" in sh.refusal("fit", sh.wave(), "--report", "wave.csv")
    assert "overwrite" in sh.refusal("fit", "wave.csv", "--report", "m", "-o", "m")
