"""Includes run one way: down the layers of docs/architecture.md, and without a cycle among the entries of any folder."""
import graphlib
import re
import unittest
from collections import defaultdict
from pathlib import Path

from harness import ROOT


def includes():
    """Pairs of paths from the root."""
    for top in ("src", "scheduler", "shim"):
        for source in sorted((ROOT / top).rglob("*")):
            if source.suffix not in (".c", ".h", ".cpp", ".hpp"):
                continue
            for name in re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE):
                found = [path for path in (source.parent / name, ROOT / "src" / name, ROOT / name) if path.exists()]
                if found:
                    yield source.relative_to(ROOT), found[0].resolve().relative_to(ROOT)


def parts(path):
    return path.parts[1:] if path.parts[0] == "src" else path.parts


def read_layers():
    """Each layer, with all that it may use. The table lists a layer after those that it names."""
    table = (ROOT / "docs/architecture.md").read_text().split("| Folder | Holds | May use |\n|---|---|---|\n")[1].split("\n\n")[0]
    layers = {}
    for row in table.splitlines():
        _, folder, _, uses, _ = row.split("|")
        name = parts(Path(folder.strip(" `")))[0]
        layers[name] = {name}.union(*(layers[used] for used in re.findall(r"`(\w+)`", uses)))
    return layers


def layer_faults(pairs):
    layers = read_layers()
    return [f"{source} includes {header}" for source, header in pairs if parts(header)[0] not in layers[parts(source)[0]]]


def find_cycle(pairs):
    """An include joins the two entries, files or folders, at which the paths part."""
    graph = defaultdict(set)
    for source, header in pairs:
        ends = parts(source), parts(header)
        depth = 1 + next(index for index, (one, other) in enumerate(zip(*ends)) if one != other)
        graph["/".join(ends[0][:depth])].add("/".join(ends[1][:depth]))
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


class Layers(unittest.TestCase):
    def test_includes_go_down(self):
        self.assertEqual(layer_faults(includes()), [])

    def test_no_folders_include_each_other(self):
        self.assertIsNone(find_cycle(includes()))

    def test_wrong_includes_are_found(self):
        self.assertTrue(layer_faults([(Path("src/cfg/cfg.c"), Path("scheduler/tuning.h"))]))
        self.assertTrue(find_cycle([*includes(), (Path("scheduler/region/flatten.c"), Path("scheduler/place/place.h"))]))


if __name__ == "__main__":
    unittest.main()
