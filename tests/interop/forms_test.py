"""Every form of model gives Python's results. One process of the driver loads them all."""

import json

import numpy as np
import pytest
from form_cases import MAKERS


def describe(case, frozen, folder):
    """The case as the driver takes it, and the files of its results with what they should hold."""
    folder.mkdir()
    calls, results = [], {}
    for number, (signature, inputs, outputs) in enumerate(case.calls):
        feeds = {key: str(folder / f"in{number}_{i}.npy") for i, key in enumerate(inputs)}
        fetches = {key: str(folder / f"out{number}_{i}.npy") for i, key in enumerate(outputs)}
        for key, value in inputs.items():
            np.save(feeds[key], value)
        results.update({fetches[key]: value for key, value in outputs.items()})
        calls.append({"signature": signature, "feeds": feeds, "fetches": fetches})
    return {"path": str(case.path), "frozen": frozen, "calls": calls, **case.options}, results


@pytest.fixture(scope="module")
def outcomes(run, tmp_path_factory):
    work = tmp_path_factory.mktemp("calls")
    rows = []
    for name, make in MAKERS.items():
        for case in list(make(tmp_path_factory.mktemp(name))):
            for frozen in [False, True][: 1 + case.also_frozen]:
                rows.append((name, case, *describe(case, frozen, work / str(len(rows)))))
    (work / "cases.json").write_text(json.dumps([row[2] for row in rows]))
    reports = json.loads(run("tests/model/forms_driver", work / "cases.json").stdout)
    return [(*row, report) for row, report in zip(rows, reports, strict=True)]


@pytest.mark.parametrize("kind", MAKERS)
def test_a_model_gives_pythons_results(outcomes, kind):
    for _, case, given, results, report in (row for row in outcomes if row[0] == kind):
        context = f"{given}: {report}"
        if case.error:
            assert case.error in (report["error"] or ""), context
            continue
        assert report["error"] is None, context
        if not given["frozen"]:
            assert {key: report[key] for key in case.report} == case.report, context
        for path, expected in results.items():
            actual = np.load(path)
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), context
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, err_msg=context)
