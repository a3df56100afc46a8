"""Every name in the public headers has its line in docs/cpp-reference.md."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A declaration at namespace level starts in the first column.
DECLARATION = re.compile(
    r"^(?:(?:struct|class|enum class|using) (\w+)(?: final)? [{:=]"
    r"|inline constexpr .*?(\w+) ="
    r"|\w[^=(\n]* (\w+)\()",
    re.MULTILINE,
)


def test_the_reference_has_every_public_name():
    headers = "".join(path.read_text() for path in (ROOT / "core/include").rglob("*.hpp"))
    names = {"".join(groups) for groups in DECLARATION.findall(headers)}
    assert {"Model", "MemoryRows", "Loss", "Teacher", "kAllParts", "fit"} <= names
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs/cpp-reference.md").read_text(), re.MULTILINE)
    assert sorted(names - set(re.findall(r"`(\w+)`", "".join(rows)))) == []
