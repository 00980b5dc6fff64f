import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.data.cells import Dialect
from harness.data.numbers import parse_numbers
from harness.errors import DataError

COMMAS = Dialect(stores_numbers=False)
SEMICOLONS = Dialect(stores_numbers=False, points_may_group=True)


def parse(cells, dialect=COMMAS):
    return parse_numbers(cells, dialect, lambda row: f"row {row + 1}").tolist()


@pytest.mark.parametrize(
    ("cells", "dialect", "values"),
    [
        (["1.250", "1e3", "-.5"], COMMAS, [1.25, 1000, -0.5]),
        (["$1,250,000", "$980", "($5)", "-$5"], COMMAS, [1250000, 980, -5, -5]),
        (["$1,250"], COMMAS, [1250]),
        (["1,250", "1,250,000"], COMMAS, [1250, 1250000]),
        (["1,250", "0,5"], SEMICOLONS, [1.25, 0.5]),
        (["1.250", "1.250,5 €"], SEMICOLONS, [1250, 1250.5]),
        (["1.250", "2.5"], SEMICOLONS, [1.25, 2.5]),
        (["1\u202f250,5", "\u22122"], SEMICOLONS, [1250.5, -2]),
        (["CHF 1'250.50"], COMMAS, [1250.5]),
        (["₹12,50,000"], COMMAS, [1250000]),
        (["50%", "2.5 %"], COMMAS, [0.5, 0.025]),
        (["1,250"], Dialect(decimal=","), [1.25]),
        (["1.250"], Dialect(stores_numbers=False, decimal=","), [1250]),
        (["4.5"], Dialect(decimal=","), [4.5]),
    ],
)
def test_as_people_write_them(cells, dialect, values):
    assert parse(cells, dialect) == values


@pytest.mark.parametrize(
    ("cells", "dialect", "message"),
    [
        (["3", "1,250"], COMMAS, "row 2 is '1,250', which may be 1250 or 1.25; set `decimal"),
        (["1.250"], SEMICOLONS, "may be 1.25 or 1250"),
        (["€1.250", "€300"], COMMAS, "may be 1.25 or 1250"),
        (["1.5", "2,5"], COMMAS, "use one decimal mark"),
        (["1.125", "2,5"], Dialect(), "store the whole column as numbers"),
        (["$5", "€5"], COMMAS, "use one unit"),
        (["50%", "0.5"], COMMAS, "use one unit"),
        *(([bad], COMMAS, "not a number") for bad in ["nan", "inf", "1e999", "1_0", "1,2,3", ""]),
    ],
)
def test_refusals(cells, dialect, message):
    with pytest.raises(DataError, match=message):
        parse(cells, dialect)


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.booleans())
def test_cents_survive_either_convention(cents, german):
    marks = str.maketrans(",.", ".," if german else ",.")
    cells = [f"{amount / 100:,.2f}".translate(marks) for amount in cents]
    assert parse(cells, SEMICOLONS) == [amount / 100 for amount in cents]


@given(st.lists(st.text("0123456789.,' -+e$%()n", max_size=9), min_size=1, max_size=3))
def test_any_cells_give_finite_numbers_or_a_message(cells):
    try:
        outcome = all(abs(value) < float("inf") for value in parse(cells))
    except DataError as error:
        outcome = str(error).startswith("row ")
    assert outcome
