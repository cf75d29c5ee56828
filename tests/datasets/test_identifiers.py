import numpy as np
import pandas as pd
import pytest
from data_support import loaded, read, roles, table

ROWS = 400
RANDOM = np.random.default_rng(0)
SUBJECT = np.arange(ROWS) // 5
NUMBERS = RANDOM.integers(10_000, 999_999, 80)[SUBJECT]
BASE = {"x": RANDOM.normal(size=ROWS), "y": RANDOM.integers(0, 2, ROWS)}
# A column's name, its values, its role, and whether it is taken for a subject id.
CASES = [
    ("income", np.sort(RANDOM.choice(np.arange(12_000, 150_000), ROWS, replace=False)), "number", False),
    ("amount_paid", RANDOM.choice(np.arange(10_000, 99_000), ROWS, replace=False), "number", False),
    ("seconds", RANDOM.integers(1_600_000_000, 1_700_000_000, ROWS), "number", False),
    ("price", (RANDOM.integers(1, 9000, 80) * 100 + 99)[SUBJECT], "number", False),
    ("population", RANDOM.lognormal(12, 1.3, 80).astype(int)[SUBJECT], "number", False),
    ("age", RANDOM.integers(18, 80, ROWS), "number", False),
    ("session", RANDOM.integers(1, 4, ROWS), "number", False),
    ("has_id", RANDOM.integers(0, 2, ROWS), "number", False),
    ("valid_id", RANDOM.choice(["yes", "no"], ROWS), "category", False),
    ("merchant_category_id", RANDOM.integers(1, 8, ROWS), "category", False),
    ("merchant_category_id", RANDOM.integers(1000, 9999, 80)[SUBJECT], "category", False),
    ("n", np.arange(ROWS) + 892, "identifier", False),
    ("n", RANDOM.choice(3 * ROWS, ROWS, replace=False), "identifier", False),
    ("CLIENTNUM", RANDOM.integers(7e8, 8e8, ROWS), "identifier", False),
    ("ref", RANDOM.integers(7e8, 8e8, ROWS), "identifier", False),
    ("order_id", RANDOM.integers(0, 5000, ROWS), "identifier", False),
    *((name, NUMBERS, "identifier", True) for name in ("mrn", "account_no", "USUBJID", "wafer")),
    ("patient", SUBJECT, "identifier", True),
    ("subject_id", SUBJECT % 6, "identifier", True),
    ("USUBJID", [f"A-{subject:03}" for subject in SUBJECT], "identifier", True),
    ("speaker", np.array(list("abcdefghij"))[SUBJECT % 10], "category", True),
]


@pytest.mark.parametrize(("name", "values", "role", "is_subject"), CASES, ids=[case[0] for case in CASES])
def test_a_role_follows_the_values_in_any_order(name, values, role, is_subject):
    frame = pd.DataFrame({name: values, **BASE})
    for rows in (frame.sort_values(name), frame.sample(frac=1, random_state=0)):
        dataset = loaded(rows)
        assert (roles(dataset)[name], len(dataset.subjects)) == (role, is_subject)


def test_a_plain_number_is_a_subject_by_what_is_constant_within_it():
    trait = np.random.default_rng(1).integers(0, 2, 80)[SUBJECT]

    def found(**columns):
        dataset = loaded(pd.DataFrame({"unit": SUBJECT, **BASE} | columns), target="y")
        return roles(dataset)["unit"], len(dataset.subjects)

    assert found() == ("number", 0)
    assert found(y=trait) == ("identifier", 1)
    assert found(sex=trait) == ("number", 1)
    assert found(band=SUBJECT // 10, alias=SUBJECT * 0.37) == ("number", 0)
    assert found(y=SUBJECT > 40) == ("number", 0)


def test_a_given_role_settles_a_doubt():
    frame = pd.DataFrame({"wafer": NUMBERS, **BASE})
    dataset = loaded(frame, roles={"number": "wafer"})
    assert dataset.subjects == () and dataset.inputs.numbers[:, 0].tolist() == NUMBERS.tolist()
    assert roles(loaded(frame, roles={"category": "wafer"}, group="wafer"))["wafer"] == "group"


def test_a_sample_of_words_does_not_follow_the_order_of_rows():
    notes = [f"n{row}" for row in range(1000)] + [f"{'a long remark ' * 5}{row}" for row in range(3000)]
    codes = ["other" if row % 2 else str(row % 8) for row in range(4000)]
    frame = pd.DataFrame({"note": notes, "code": codes, "y": np.arange(4000) % 3})
    expected = {"note": "free text", "code": "category", "y": "target"}
    assert roles(loaded(frame)) == roles(loaded(frame[::-1])) == expected


def test_spelt_roles_give_the_digest_that_format_1_recorded(tmp_path):
    rows = range(60)
    path = table(
        tmp_path / "data.csv",
        income=[1000 + row * row for row in rows],
        mrn=[100_003 + 7919 * (row // 3) for row in rows],
        has_id=[row % 2 for row in rows],
        colour=[["red", "?", "007"][row % 3] for row in rows],
        start=[f"{row % 28 + 1}/01/2020" for row in rows],
        end=[f"{row % 28 + 1} Mar 2020" for row in rows],
        y=["a", "b", "b", "a"] * 15,
    )
    spelt = {
        "number": "mrn",
        "category": "colour",
        "date": ["start", "end"],
        "identifier": ["income", "has_id"],
    }
    assert read(path, roles=spelt, date_format="%d/%m/%Y").digest == "6e5be9bb247330b86e3fcb122c6c152f"
