"""Trains the reader of prose, measures it on repositories that it leaves out, and writes its weights.

    python training/train.py FOLDER...

Each FOLDER is a collection of ordinary skills, with one repository in each of its subfolders.
`docs/reader.md` says what to install.
"""

import argparse
import tempfile
from pathlib import Path

import blend
import folds
import trainee
import weights
from blend import Blend, Scored
from figures import Figures
from folds import Material, Trained

BUILT_IN = trainee.PROJECT / "crates/reader/weights.safetensors"


def write(path: Path, material: Material, trained: Trained, fitted: Blend) -> None:
    weights.write(path, material.index, material.vocabulary, trained.word_filter, trained.network, fitted)


def measure(material: Material, models: list[Trained], repositories: list[Path]) -> tuple[Figures, Scored]:
    """Audits each repository with weights and thresholds that owe nothing to it."""
    groups = material.groups()
    scored = [folds.score(material, model, group) for model, group in zip(models, groups, strict=True)]

    figures = Figures()
    for fold, group in enumerate(groups):
        fitted = blend.fit(Scored.joined(scored[:fold] + scored[fold + 1 :]))
        figures.add_written(scored[fold], fitted)
        with tempfile.NamedTemporaryFile() as file:
            write(Path(file.name), material, models[fold], fitted)
            for repository in repositories:
                if repository.name in group:
                    figures.add_audit(repository, trainee.check(repository, Path(file.name)))
    return figures, Scored.joined(scored)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--output", type=Path, default=BUILT_IN, help="the default is the built-in weights")
    arguments = parser.parse_args()
    repositories = sorted(path for folder in arguments.folders for path in folder.glob("*/"))
    if len(repositories) < folds.FOLDS:
        parser.error(f"at least {folds.FOLDS} repositories are needed, and there are {len(repositories)}")

    trainee.build()
    material = Material(repositories)
    whole, *models = folds.train_each(material, [set(), *material.groups()])
    figures, scored = measure(material, models, repositories)
    print(figures)
    write(arguments.output, material, whole, blend.fit(scored))


if __name__ == "__main__":
    main()
