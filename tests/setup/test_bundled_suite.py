"""What the README says of the bundled suite. `pytest designs/` simulates it."""

import hashlib
from collections import Counter

import simbench
from simbench.core.model import CANARY
from simbench.scoring.selection import select
from support import REPO

SUITE = simbench.load_suite(REPO)
REAL = [instance for instance in SUITE.values() if not instance.manifest.example]


def test_the_suite_is_broad():
    manifests = [instance.manifest for instance in REAL]
    assert len(manifests) >= 180
    projects = {each.project for each in manifests}
    assert len(projects) >= 15 and {"ibex", "opentitan", "cva6"} <= projects
    assert len(select(SUITE, "since=2025")) >= 25
    assert sum(each.fix_size.lines >= 10 or each.fix_size.files > 1 for each in manifests) >= 50
    assert sum(each.effort != "low" for each in manifests) >= 20
    assert sum(each.fix_size.files > 1 for each in manifests) >= 8
    assert sum(each.whole_core for each in manifests) >= 6
    assert sum(len(each.simulators) == 2 for each in manifests) >= 3


def test_the_first_subset_never_changes():
    names = sorted(select(SUITE, "subset=first-66"))
    assert (len(names), hashlib.sha256(" ".join(names).encode()).hexdigest()[:16]) == (66, "5d2994ae53ca835e")


def test_each_instance_has_its_facts_and_evidence_and_no_rtl():
    for instance in REAL:
        manifest = instance.manifest
        assert manifest.fixed_on and manifest.bug_kind and manifest.upstream.licence, instance
        assert manifest.contract or any(each.pass_to_pass for each in (manifest, *manifest.builds)), instance
        assert Counter(fix.kind for fix in instance.evidence.fix) >= Counter(
            ["incomplete", "breaking", "alternative"]
        )
        assert manifest.report_author == "model-written"
        assert CANARY in (instance.folder / "instance.toml").read_text()
        assert {fix.author for fix in instance.evidence.fix} == {"model-written"}
        paths = (each.relative_to(instance.folder) for each in instance.folder.rglob("*.*"))
        files = set(map(str, paths)) - {*manifest.support, *manifest.data}
        assert instance.origin == "wheel" and {each.rpartition(".")[2] for each in files} == {"toml", "md"}


def test_a_reference_of_our_own_is_labelled_and_confirmed():
    for instance in (each for each in REAL if each.written_fix):
        agrees = any(fix.independent and fix.kind == "alternative" for fix in instance.evidence.fix)
        assert instance.reference_author == "model-written"
        assert instance.testbench or agrees, instance
