"""Writes four tables that the scikit-learn package ships as CSV files, whole and split 70/30.

- iris: R. A. Fisher (1936), from measurements by E. Anderson.
- breast_cancer: W. H. Wolberg, W. N. Street and O. L. Mangasarian, University of Wisconsin.
- diabetes: B. Efron, T. Hastie, I. Johnstone and R. Tibshirani (2004).
- digits: E. Alpaydin and C. Kaynak, Optical Recognition of Handwritten Digits.
"""

import csv
import sys
from pathlib import Path

from sklearn import datasets
from sklearn.model_selection import train_test_split


def write_table(folder: Path, name: str) -> None:
    data = getattr(datasets, f"load_{name}")()
    targets = data.target_names[data.target] if "target_names" in data else data.target
    rows = [[*x, y] for x, y in zip(data.data.tolist(), targets.tolist(), strict=True)]
    train, test = train_test_split(rows, test_size=0.3, random_state=0)
    for suffix, part in [("", rows), (".train", train), (".test", test)]:
        with (folder / f"{name}{suffix}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(
                [[*data.feature_names, "target"], *part]
            )


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name in ["iris", "breast_cancer", "diabetes", "digits"]:
        write_table(folder, name)


if __name__ == "__main__":
    main()
